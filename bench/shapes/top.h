// --top: which shapes of a long list are worth timing.
#ifndef BENCH_SHAPES_TOP_H
#define BENCH_SHAPES_TOP_H

#include "bench/shapes/workload.h"

// `text` is the option's value, or null. Without it, only a recording that is to be timed is cut.
bool top_apply(const char *text, bool is_list, struct workload *workload);

#endif
