// The names of another process's functions, where its files have them, and what they suggest.
#ifndef BENCH_SCOPE_SYMBOLS_H
#define BENCH_SCOPE_SYMBOLS_H

#include <sys/types.h>

#include "bench/scope/phases.h"

struct symbols;

// The process must stay alive until they are closed.
struct symbols *symbols_open(pid_t process);
void symbols_close(struct symbols *symbols);

// Kept, and empty if there is none. A search can take milliseconds, so after some only the
// functions that have been found already are named: ask for the hottest addresses first.
const char *symbols_name_at(struct symbols *symbols, uint64_t address);

// `decoded` is what the instructions say, or PHASE_COUNT if they could not be decoded. It stands,
// but for a few functions whose instructions mislead.
enum phase phase_of_name(const char *name, enum phase decoded);

// Whether a signal that arrives in this function was being held back.
bool name_unblocks_signals(const char *name);

#endif
