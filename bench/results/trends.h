// Follows each shape through a history, and finds its steps and slow drift.
#ifndef BENCH_RESULTS_TRENDS_H
#define BENCH_RESULTS_TRENDS_H

#include "bench/results/history.h"

// Fills in the history's trends, findings and counts of regressions, from its comparisons.
void trends_find(struct history *history, double threshold);

#endif
