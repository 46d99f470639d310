// How much of the depth each kind of strategy takes at a time, in steps. That fixes the order of
// sums, so no tuning has a say in it. Pure functions.
#ifndef BLOCKMAP_SLABS_H
#define BLOCKMAP_SLABS_H

#include "blockmap/strategy.h"

int64_t slabs_depth(enum strategy_kind kind, const struct product *product,
                    const struct kernel_list *kernels);

// Evens out slabs of at most about `largest`.
int64_t slabs_even_depth(int64_t depth, int64_t largest);

#endif
