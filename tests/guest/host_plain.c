#include <stddef.h>

#include "tests/guest/host.h"

const char host_provider[] = "own";
void (*const host_set_limit)(int threads) = NULL;
void (*const host_on_each_thread)(int threads, void (*body)(void)) = NULL;

void host_work(void) {}
