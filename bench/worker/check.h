// The check of one product, against sums in higher precision.
#ifndef BENCH_WORKER_CHECK_H
#define BENCH_WORKER_CHECK_H

#include "bench/worker/operands.h"

// Call these two around the product. The second says what is wrong, or gives an empty label.
void check_reset_dst(const struct operands *operands);
struct label check_dst(const struct operands *operands);

#endif
