// What a kernel says of itself, so that the planner can choose one and the driver can run it
// without asking which it is. Kernels keep no state, never allocate and cannot fail.
//
// A word is what one lane of a vector holds: an element of dst, or a step in depth of a packed
// operand. A step is one element, or a group of 2 or 4 narrow ones that an instruction sums.
#ifndef CALL_KERNEL_H
#define CALL_KERNEL_H

#include "call/product.h"

// A family fixes the order of sums. Its kernels all give the same bits.
enum kernel_family {
  // Outer products: needs lhs.outer_stride = dst_row_stride = 1. Each element is one chain of
  // multiply-adds in depth order, wherever it falls in a tile.
  FAMILY_OUTER,
  // Dot products: needs depth_stride = 1 on both sides. The order of sums depends on depth alone.
  FAMILY_DOT,
  // Outer products, for a product of one small tile. Each element is four interleaved chains.
  FAMILY_CHAINS,
  // Outer products with FAMILY_OUTER's bits, for a dst whose columns share vectors.
  FAMILY_FOLDED,
  // Outer products with FAMILY_OUTER's bits, for a whole batch of small, evenly spaced items.
  FAMILY_BATCH,
  FAMILY_COUNT,
};

// Dividing a number of lanes by up to 16, without the wait for a division.
enum { KERNEL_RECIPROCAL_BITS = 8 };

static inline int32_t kernel_reciprocal(int64_t divisor) {
#define OF(n) (((1 << KERNEL_RECIPROCAL_BITS) + (n)-1) / (n))
  static const int16_t reciprocals[] = {0,      OF(1),  OF(2),  OF(3),  OF(4),  OF(5),
                                        OF(6),  OF(7),  OF(8),  OF(9),  OF(10), OF(11),
                                        OF(12), OF(13), OF(14), OF(15), OF(16)};
#undef OF
  return reciprocals[divisor];
}

// How many whole columns one vector holds, of a contiguous dst and of a step of the rhs alike.
static inline int64_t product_fold(const struct product *product, int lanes) {
  const int64_t stride = product->rhs.outer_stride;
  if (product->dst_col_stride != product->rows || 2 * product->rows > lanes || stride >= lanes)
    return 1;
  const int64_t in_dst = lanes * kernel_reciprocal(product->rows) >> KERNEL_RECIPROCAL_BITS;
  const int64_t in_rhs = ((lanes - 1) * kernel_reciprocal(stride) >> KERNEL_RECIPROCAL_BITS) + 1;
  return in_dst < in_rhs ? in_dst : in_rhs;
}

// FAMILY_BATCH transposes items of the lhs on the stack, each with its rows in whole vectors.
enum { KERNEL_BATCH_PACKED_BYTES = 8 << 10 };

// Copies a part of an operand into strips, `strip_stride` words apart. Each strip needs room for
// one vector past its last word.
struct packing {
  int64_t outer, depth;
  void *packed;
  int64_t strip_stride;
  bool spares_l2;  // prefetches the source past L2, since it is read once
};

struct kernel {
  enum kernel_family family;
  int tile[SIDES];         // rows and cols
  int depth_group;         // steps in depth that it takes at once
  int strip_width[SIDES];  // lines of the operand in one packed strip
  int lanes;
  int most_sums;  // only for chains: the product has at most so many vectors of sums
  // Turns the operand into its copy, as `multiply` takes it.
  void (*pack[SIDES])(const struct packing *packing, struct operand *operand);
  void (*multiply)(const struct product *product);  // null if the type has no such family
  // For one tile of rows, and more than one of columns: computes the first strip while it copies
  // the lhs, and leaves the rest of the product, on that copy. Null if the family cannot.
  void (*multiply_and_pack)(struct product *product, void *packed);
};

// dst = alpha (sum of `count` column-major parts, in order) + beta dst. The parts are overwritten.
// With no parts, dst = beta dst.
struct reduction {
  int64_t rows, cols;
  void *parts;
  int64_t count, part_stride, part_col_stride;
  void *dst;
  int64_t dst_row_stride, dst_col_stride;
  double alpha, beta, alpha_imaginary, beta_imaginary;
};

// The kernels of one instruction set for one type.
struct kernel_list {
  const char *isa;
  enum element_type type;
  int lanes, slab_depth;  // in words
  int word_bytes, element_bytes;
  int group;                           // elements of an operand in one word
  bool widens;                         // a word has them wider than the caller's matrix does
  double step_cost;                    // of one vector's step, in multiply-adds
  double broadcast_cost;               // of one word of the rhs, in loads
  const struct kernel_list *mirrored;  // for the operands exchanged
  // Each family's usual kernel is at that family's index, and any others follow.
  const struct kernel *kernels;
  int count;
  void (*reduce)(const struct reduction *reduction);
  // Real types only. One of the kernels multiplies a part of a product, whose element (0, 0) is
  // `below` rows under the diagonal, as far as it is inside product->triangle.
  void (*multiply_triangle)(const struct kernel *kernel, const struct product *product,
                            int64_t below);
  // Runs multiply-adds on registers only, and returns how many operations that was.
  double (*saturate_fma)(int64_t iterations);
};

#endif
