// A comparison of two builds, and how two stored runs are compared. Texts are kept.
#ifndef BENCH_RESULTS_COMPARISON_H
#define BENCH_RESULTS_COMPARISON_H

#include "bench/results/run.h"
#include "bench/results/verdict.h"

// One shape, or the whole.
struct change {
  const char *label, *detail;
  enum verdict verdict;
  struct estimate time_ratio;  // head's time over base's; 0 if there is none
  double base_ns, head_ns;     // of a call; 0 if there is none
  int64_t processes;
  bool in_doubt;  // the ratio may not be the subject's doing
};

struct comparison {
  const char *date, *base_commit, *head_commit;
  double threshold;  // a fraction
  bool is_strict;    // an inconclusive shape fails it
  struct texts notes, only_in_base, only_in_head;
  struct {
    struct change *items;
    size_t count;
  } shapes;
  struct change overall;   // with no label if there is none
  struct machine machine;  // with no CPU unless they were timed now
};

// Whether both sides were timed together.
static inline bool comparison_is_paired(const struct comparison *comparison) {
  FOR_EACH (change, comparison->shapes) {
    if (change->time_ratio.value > 0) return change->processes > 0;
  }
  return false;
}

void comparison_free(struct comparison *comparison);

// The runs were timed at different moments, maybe on different machines, so only their ratios to a
// common peer can support a verdict. With nothing in common, there are no shapes.
struct comparison compare_runs(const struct run *base, const struct run *head, double threshold);

#endif
