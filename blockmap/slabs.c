#include "blockmap/slabs.h"

#include "blockmap/blockmap.h"
#include "blockmap/tuning.h"

enum {
  // A dot tile's four rows fill half of L1. With few strips little is reused from there, and a
  // longer slab lengthens the streams.
  DOT_SLAB_BYTES = 4096,
  LONG_DOT_SLAB_BYTES = 16384,
  LONGEST_DOT_SLAB_BYTES = 65536,
};

int64_t slabs_even_depth(int64_t depth, int64_t largest) {
  if (depth <= largest + largest / 4) return depth;
  return round_up(divide_up(depth, divide_up(depth, largest)), smaller(largest, 16));
}

// A long slab leaves the rhs in L2, which feeds only two cache lines of it for each step.
static int64_t dot_slab_bytes(const struct product *product, const struct kernel_list *kernels) {
  if (product->lhs.depth_stride != 1) return DOT_SLAB_BYTES;
  if (product->cols <= 2) return LONGEST_DOT_SLAB_BYTES;
  const bool line_a_vector = kernels->lanes * elements[kernels->type].bytes == CACHE_LINE_BYTES;
  const bool two_strips = product->cols <= 2 * (int64_t)kernels->kernels[FAMILY_DOT].tile[RHS];
  return two_strips && !line_a_vector ? LONG_DOT_SLAB_BYTES : DOT_SLAB_BYTES;
}

// The columns of a streamed lhs that are read side by side. More of them revisit the sums less
// often, and fewer suit the prefetchers, the more so the further away the lhs is.
static int64_t stream_slab_depth(const struct product *product, const struct kernel_list *kernels) {
  enum { IN_L2_BYTES = 512 << 10, IN_L3_BYTES = 4 << 20, LEAST_SLAB_BYTES = 96 << 10 };
  const int64_t column_bytes = product->lhs.depth_stride * elements[kernels->type].bytes;
  const double bytes = (double)column_bytes * (double)product->depth;
  if (bytes <= IN_L3_BYTES && product->cols > 1) return 128;
  if (bytes <= IN_L2_BYTES) return 64;
  const bool shares_sets = column_bytes % PAGE_BYTES == 0;  // of L1, which has a dozen ways at most
  if (bytes <= IN_L3_BYTES && !shares_sets) return 32;
  int64_t depth = product->cols == 1 ? 8 : product->cols <= 6 ? 16 : 32;
  while (bytes > IN_L3_BYTES && depth < 64 && depth * column_bytes < LEAST_SLAB_BYTES) depth *= 2;
  return depth;
}

int64_t slabs_depth(enum strategy_kind kind, const struct product *product,
                    const struct kernel_list *kernels) {
  const bool chained = product->lhs.outer_stride == 1 &&
                       product_needs_chains(product, &kernels->kernels[FAMILY_CHAINS]);
  const int64_t largest = kind == STRATEGY_TILES ? (int64_t)kernels->slab_depth * (chained ? 4 : 1)
                          : kind == STRATEGY_DOT
                              ? dot_slab_bytes(product, kernels) / elements[kernels->type].bytes
                              : stream_slab_depth(product, kernels);
  return slabs_even_depth(product->depth, largest);
}
