// Runs in order of date, with shards merged, and what changed from each to the next.
#ifndef BENCH_RESULTS_HISTORY_H
#define BENCH_RESULTS_HISTORY_H

#include "bench/results/comparison.h"

// All zeros is an empty one.
struct history {
  struct step {
    struct run run;
    struct comparison since_previous;  // empty for the first
  } * items;
  size_t count;
};

// Takes the run.
void history_add(struct history *history, struct run *run);

// Call after the last run is added. Says if any lacks a shard.
void history_finish(struct history *history, double threshold);

static inline const struct run *history_latest(const struct history *history) {
  return &history->items[history->count - 1].run;
}

void history_free(struct history *history);

#endif
