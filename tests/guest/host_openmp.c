#include <omp.h>

#include "tests/guest/host.h"
#include "tests/support/child.h"

static void on_each_thread(int threads, void (*body)(void)) {
#pragma omp parallel num_threads(threads)
  body();
}

const char host_provider[] = "openmp";
void (*const host_set_limit)(int threads) = omp_set_num_threads;
void (*const host_on_each_thread)(int threads, void (*body)(void)) = on_each_thread;

void host_work(void) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= 1000; i++) sum += i;
  REQUIRE(sum == 500500);
}
