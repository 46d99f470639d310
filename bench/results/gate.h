// Whether a comparison passes, and what a reader should see first. Pure but for kept texts.
#ifndef BENCH_RESULTS_GATE_H
#define BENCH_RESULTS_GATE_H

#include "bench/results/comparison.h"

enum { WORST_SHOWN = 5 };

// 0 for a pass, or else EXIT_FINDING or EXIT_TROUBLE.
int gate_status(const struct comparison *comparison);

// One sentence, which starts with PASS or FAIL.
const char *gate_headline(const struct comparison *comparison);

// The shapes that failed the gate, or if none did, those that grew most. Returns how many there
// are.
size_t gate_worst(const struct comparison *comparison, const struct change *worst[WORST_SHOWN]);

#endif
