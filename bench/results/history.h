// Commits in order of date, each with its run or its comparison or both, and each shape's course
// over them. Texts are kept.
#ifndef BENCH_RESULTS_HISTORY_H
#define BENCH_RESULTS_HISTORY_H

#include "bench/results/comparison.h"

struct step {
  struct run run;  // with shards merged; without has_run, it only names the commit and machine
  struct comparison comparison;  // as stored, or else with the step before; or empty
  bool has_run, has_comparison;  // from files
  size_t base;                   // the step that the comparison is against
  size_t regressions;            // of trends that step up here
};

// A shape's, or the whole's. Changes are logarithms of ratios of times.
struct trend {
  const char *label;
  struct {
    struct trend_point {
      size_t step;
      double level;      // since the first point
      double change;     // since the last point; 0 if it is in doubt
      double low, high;  // the level's bounds
      double reach;      // half the width of this comparison's own interval
      double passed_on;  // the like for the errors that a later level inherits from this one
      bool is_chained;   // timed beside the last point's commit, so that errors add up
      bool in_doubt, is_regression;
      enum verdict verdict;
    } * items;
    size_t count;
  } points;
  struct drift {
    size_t from, to;  // steps
    double change;    // 0 if there is no drift
  } drift;
};

// All zeros is an empty one.
struct history {
  struct step *items;
  size_t count;
  struct trends {
    struct trend *items;
    size_t count;
  } trends;
  struct texts findings;  // steps and drifts, a sentence each
};

// Takes the step.
void history_add(struct history *history, struct step *step);

// Call after the last step is added. Says if any run lacks a shard.
void history_finish(struct history *history, double threshold);

// The last step that has a run, or if none has, the last.
const struct step *history_latest(const struct history *history);

// Its commit, or its number.
const char *history_step_name(const struct history *history, size_t step);

void step_free(struct step *step);
void history_free(struct history *history);

#endif
