// The cost model: what each kind of strategy packs, and its cycles on one core. Pure functions.
#ifndef BLOCKMAP_COSTS_H
#define BLOCKMAP_COSTS_H

#include "blockmap/strategy.h"

// Given its kind, slab depth and staging, fills in a strategy's access and cycles, and chooses an
// outer-product tile if it has no kernel.
void costs_estimate(const struct product *product, const struct kernel_list *kernels,
                    const struct cache_costs *cache, struct strategy *strategy);

#endif
