// A call, or a part of one, as strided views of its data. Layout and transposes are gone: this is
// what the planner sizes up and what a kernel computes.
#ifndef CALL_PRODUCT_H
#define CALL_PRODUCT_H

#include "call/call.h"

// An operand indexed by (outer, depth): outer is the lhs's rows or the rhs's cols. Strides count
// elements, and at least one of the two is 1.
struct operand {
  const void *data;
  int64_t outer_stride;
  int64_t depth_stride;
  // Zero for a plain matrix. Otherwise the operand is packed, one tile wide, and this is the
  // distance from one tile's elements to the next's. All three strides then count a kernel's words.
  int64_t tile_stride;
};

// Structs on a hot path are filled in field by field. Copying one that was just written takes loads
// wider than its stores, which wait until every earlier store has landed, the last tile's included.
static inline __attribute__((always_inline)) void operand_point(struct operand *operand,
                                                                const void *data,
                                                                const struct operand *layout) {
  operand->data = data;
  operand->outer_stride = layout->outer_stride;
  operand->depth_stride = layout->depth_stride;
  operand->tile_stride = layout->tile_stride;
}

// What a kernel asks the cache for while it works.
enum prefetch {
  PREFETCH_NONE,
  PREFETCH_RHS,          // the next strip of the rhs, and each dst tile
  PREFETCH_DST,          // a later dst tile, a column at each step
  PREFETCH_LHS,          // the lhs further on
  PREFETCH_LHS_INTO_L2,  // the same, sparing L1
  PREFETCH_NEXT_LHS,  // the tile of the lhs that comes next, and if that is to be packed, the dst
                      // below
};

// Up to here, a tile takes less time than a miss.
enum { SHALLOW_DEPTH = 64 };

// What only complex and 8-bit kernels read.
struct refinements {
  double alpha_imaginary, beta_imaginary;
  int32_t zero_points[SIDES];
  bool conjugated[SIDES];
  // A prepacked operand's lines, each summed over the whole depth; else null. Only the part of a
  // product that starts at depth 0 takes them.
  bool sums_are_taken;
  const uint32_t *sums[SIDES];
};

// The items' matrices are evenly spaced from the first's, or else listed.
struct batch {
  int64_t items;
  int64_t strides[MATRICES];
  const void *const *lists[MATRICES];  // all null if they are evenly spaced
};

// dst = alpha lhs rhs + beta dst. With beta = 0, dst is not read. All sizes are at least 1.
struct product {
  union {
    struct {
      int64_t rows, cols;
    };
    int64_t outer[SIDES];
  };
  int64_t depth;
  union {
    struct {
      struct operand lhs, rhs;
    };
    struct operand operands[SIDES];
  };
  void *dst;
  int64_t dst_row_stride, dst_col_stride;
  double alpha, beta;
  enum prefetch prefetch;
  const void *next_lhs;  // these two only with PREFETCH_NEXT_LHS
  int64_t next_lhs_stride;

  // A tiny product of real numbers is multiplied without these.
  struct refinements refinements;
  struct batch batch;
  enum triangle triangle;  // of dst, outside which nothing is touched
};

// The stride along an axis of length 1 is never used. Calling it 1 opens up the faster kernels.
static inline __attribute__((always_inline)) void operand_of_call(const struct call *call,
                                                                  enum side side, const void *data,
                                                                  struct operand *operand) {
  const int64_t outer = side == LHS ? call->rows : call->cols;
  const bool along_outer = call_storage(call, side).lines_are_rows == (side == RHS);
  operand->data = data;
  operand->outer_stride = along_outer || outer == 1 ? 1 : call->leading[side];
  operand->depth_stride = !along_outer || call->depth == 1 ? 1 : call->leading[side];
  operand->tile_stride = 0;
}

#define EXCHANGE(a, b)             \
  do {                             \
    const __typeof__(a) was = (a); \
    (a) = (b);                     \
    (b) = was;                     \
  } while (0)

// dst' = rhs' lhs'
static inline void product_transpose(struct product *product) {
  EXCHANGE(product->rows, product->cols);
  EXCHANGE(product->dst_row_stride, product->dst_col_stride);
  EXCHANGE(product->lhs, product->rhs);
  EXCHANGE(product->refinements.zero_points[LHS], product->refinements.zero_points[RHS]);
  EXCHANGE(product->refinements.conjugated[LHS], product->refinements.conjugated[RHS]);
  EXCHANGE(product->refinements.sums[LHS], product->refinements.sums[RHS]);
  EXCHANGE(product->batch.strides[LHS], product->batch.strides[RHS]);
  EXCHANGE(product->batch.lists[LHS], product->batch.lists[RHS]);
  product->triangle = triangle_transposed(product->triangle);
}

static inline void *batch_item(const struct batch *batch, enum side matrix, const void *first,
                               int64_t item, int64_t bytes) {
  if (batch->lists[matrix]) return (void *)batch->lists[matrix][item];
  return (char *)first + item * batch->strides[matrix] * bytes;
}

static inline void product_point_at_item(const struct product *all, int64_t item,
                                         int64_t operand_bytes, int64_t dst_bytes,
                                         struct product *one) {
  one->lhs.data = batch_item(&all->batch, LHS, all->lhs.data, item, operand_bytes);
  one->rhs.data = batch_item(&all->batch, RHS, all->rhs.data, item, operand_bytes);
  one->dst = batch_item(&all->batch, DST, all->dst, item, dst_bytes);
}

// A product needs dst_row_stride = 1, and so is the transpose of a call whose dst lies by rows.
static inline bool call_is_flipped(const struct call *call) {
  return call->routine == ROUTINE_GEMV ? call->leading[DST] != 1 : call->row_major;
}

// Sets all but the last three fields. They are set one by one and never copied: clearing or moving
// a whole struct takes a quarter of the time of a 4x4x4 call.
static inline __attribute__((always_inline)) void product_of_call(const struct call *call,
                                                                  const void *lhs, const void *rhs,
                                                                  void *dst,
                                                                  struct product *product) {
  const bool flipped = call_is_flipped(call);
  product->rows = flipped ? call->cols : call->rows;
  product->cols = flipped ? call->rows : call->cols;
  product->depth = call->depth;
  operand_of_call(call, LHS, lhs, flipped ? &product->rhs : &product->lhs);
  operand_of_call(call, RHS, rhs, flipped ? &product->lhs : &product->rhs);
  product->dst = dst;
  product->dst_row_stride = 1;
  product->dst_col_stride =
      call->routine == ROUTINE_GEMV && !flipped ? call->rows : call->leading[DST];
  product->alpha = call->alpha;
  product->beta = call->beta;
  product->prefetch = PREFETCH_NONE;
}

#endif
