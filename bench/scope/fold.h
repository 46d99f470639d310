// Folds samples whose phases are known onto one call. A pure function.
#ifndef BENCH_SCOPE_FOLD_H
#define BENCH_SCOPE_FOLD_H

#include "bench/scope/scope.h"

struct seen {
  struct sample sample;
  enum phase phase;
};

// Reorders them, and fills in the scope's shares, threads, `on_one_cpu` and timeline, or its
// problem. Needs its `in_order`.
void fold_samples(struct seen *seen, size_t count, struct scope *scope);

#endif
