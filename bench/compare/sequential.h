// Decides how many samples each shape of a comparison gets, and what they show. It only calls back
// for samples, so tests can feed it any distribution.
#ifndef BENCH_COMPARE_SEQUENTIAL_H
#define BENCH_COMPARE_SEQUENTIAL_H

#include <stdbool.h>

#include "bench/results/verdict.h"

struct evidence {
  struct samples changes;  // one for each pair of fresh processes
  double workload_ns;      // base's time in a workload; 0 if it has no count of calls
  bool failed;
  struct estimate change;
  enum verdict verdict;
};

struct experiment {
  struct evidence *trials;
  size_t count;
  double threshold;
  // Adds one sample to a trial, or marks it failed. False stops the experiment.
  bool (*sample)(size_t index, void *context);
  bool (*budget_left)(void *context);
  void *context;
  struct evidence overall;  // failed if every trial did
};

// After a few samples of each, more go only to what is undecided. The first look that can find a
// change is always completed.
bool experiment_run(struct experiment *experiment);

void experiment_free(struct experiment *experiment);

#endif
