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
  const bool line_a_vector = kernels->lanes * kernels->word_bytes == CACHE_LINE_BYTES;
  const bool two_strips = product->cols <= 2 * (int64_t)kernels->kernels[FAMILY_DOT].tile[RHS];
  return two_strips && !line_a_vector ? LONG_DOT_SLAB_BYTES : DOT_SLAB_BYTES;
}

// The columns of a streamed lhs that are read side by side. More of them revisit the sums less
// often, and fewer suit the prefetchers, the more so the further away the lhs is.
static int64_t stream_slab_depth(const struct product *product, const struct kernel_list *kernels) {
  enum { IN_L2_BYTES = 512 << 10, IN_L3_BYTES = 4 << 20, LEAST_SLAB_BYTES = 96 << 10 };
  const int64_t column_bytes = product->lhs.depth_stride * kernels->element_bytes;
  const double bytes = (double)column_bytes * (double)product->depth;
  const bool shares_sets = column_bytes % PAGE_BYTES == 0;  // of L1, which has a dozen ways at most
  if (kernels_are_narrow(kernels)) return shares_sets && product->cols == 1 ? 4 : 16;  // is packed
  if (bytes <= IN_L3_BYTES && product->cols > 1) return 128;
  if (bytes <= IN_L2_BYTES) return 64;
  if (bytes <= IN_L3_BYTES && !shares_sets) return 32;
  int64_t depth = product->cols == 1 ? 8 : product->cols <= 6 ? 16 : 32;
  while (bytes > IN_L3_BYTES && depth < 64 && depth * column_bytes < LEAST_SLAB_BYTES) depth *= 2;
  return depth;
}

// One strip of the rhs meets a prepacked lhs only once, which is then best read straight through.
// Two narrow ones outrun L2, and need each tile to stay in L1.
static int64_t tiles_slab_depth(const struct product *product, const struct kernel_list *kernels) {
  const int64_t usual = kernels->slab_depth;
  const int64_t strip = kernels->kernels->tile[RHS];
  if (is_prepacked(&product->lhs))
    return product->cols <= strip ? usual * 4 : product->cols < 2 * strip - 1 ? usual / 4 : usual;
  const bool is_chained = product->lhs.outer_stride == 1 &&
                          product_needs_chains(product, &kernels->kernels[FAMILY_CHAINS]);
  return is_chained ? usual * 4 : usual;
}

int64_t slabs_depth(enum strategy_kind kind, const struct product *product,
                    const struct kernel_list *kernels) {
  const int64_t steps = divide_up(product->depth, kernels->group);
  const int64_t step_bytes = (int64_t)kernels->element_bytes * kernels->group;
  if (kind == STRATEGY_BATCH) return steps;
  return slabs_even_depth(steps, kind == STRATEGY_TILES ? tiles_slab_depth(product, kernels)
                                 : kind == STRATEGY_DOT
                                     ? dot_slab_bytes(product, kernels) / step_bytes
                                     : stream_slab_depth(product, kernels));
}
