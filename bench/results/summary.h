// Totals over a run's results, for each thread count and peer.
#ifndef BENCH_RESULTS_SUMMARY_H
#define BENCH_RESULTS_SUMMARY_H

#include "bench/results/run.h"

#define BEST_PEER_NAME "the best peer"

enum { DIFFERENCES_SHOWN = 3 };

struct total {
  int threads;
  const char *library;  // a peer, BEST_PEER_NAME, or the subject if it ran alone
  int64_t shapes, declined, unstable, failed;
  double log_ratios;
  const struct result *worst;
  double worst_ratio;
  int most_threads_used;
  // Where shapes have counts of calls: the workload's time, and the shapes that differ most.
  double subject_total_ns, total_ns;
  struct difference {
    const struct result *result;
    double saved_ns;
  } differences[DIFFERENCES_SHOWN];
};

// It points into the run. The caller frees `items`.
struct summary {
  struct total *items;
  size_t count;
};

struct summary summary_of(const struct run *run);

// 0 if it has no ratio.
static inline double total_geomean(const struct total *total) {
  return total->worst ? exp(total->log_ratios / (double)total->shapes) : 0;
}

// What holds a peer back, and so must go with any headline.
void summary_add_caveats(const struct run *run, struct texts *sentences);

// The totals, and all that a reader must know to trust them, with any footnotes to a table. What a
// replay means for its program comes last. The caller frees `items`.
struct texts summary_sentences(const struct run *run, const struct texts *footnotes);

#endif
