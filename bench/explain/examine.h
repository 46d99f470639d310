// Explains one library at one shape under bench, from its trace or by sampling it.
#ifndef BENCH_EXPLAIN_EXAMINE_H
#define BENCH_EXPLAIN_EXAMINE_H

#include "bench/explain/explain.h"

struct examination {
  struct patient patient;
  const struct call_group *traced;  // null if it is to be sampled
  struct unit unit;
  bool was_unstable;  // the timing
  bool seeks_causes;
  double allowance_s;   // for trying remedies
  const char *options;  // that time this library again, in the same way
};

// The caller frees it with explanation_free.
struct explanation *examine(const struct examination *examination);

#endif
