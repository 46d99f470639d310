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
  // distance from one tile's elements to the next's.
  int64_t tile_stride;
};

// What a kernel asks the cache for while it works.
enum prefetch {
  PREFETCH_NONE,
  PREFETCH_RHS,          // the next strip of the rhs, and each dst tile
  PREFETCH_DST,          // a later dst tile, a column at each step
  PREFETCH_LHS,          // the lhs further on
  PREFETCH_LHS_INTO_L2,  // the same, sparing L1
  PREFETCH_NEXT_LHS,     // the tile of the lhs that will be packed next, and the dst below
};

// Up to here, a tile takes less time than a miss.
enum { SHALLOW_DEPTH = 64 };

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

// dst' = rhs' lhs'
static inline void product_transpose(struct product *product) {
  const int64_t rows = product->rows;
  const int64_t dst_row_stride = product->dst_row_stride;
  const struct operand lhs = product->lhs;
  product->rows = product->cols;
  product->cols = rows;
  product->dst_row_stride = product->dst_col_stride;
  product->dst_col_stride = dst_row_stride;
  product->lhs = product->rhs;
  product->rhs = lhs;
}

// Gives dst_row_stride = 1, so a row-major call comes out transposed. Fields are set one by one and
// never copied: clearing or moving a whole struct takes a quarter of the time of a 4x4x4 call.
static inline __attribute__((always_inline)) void product_of_call(const struct call *call,
                                                                  const void *lhs, const void *rhs,
                                                                  void *dst,
                                                                  struct product *product) {
  const bool flipped = call->row_major;
  product->rows = flipped ? call->cols : call->rows;
  product->cols = flipped ? call->rows : call->cols;
  product->depth = call->depth;
  operand_of_call(call, LHS, lhs, flipped ? &product->rhs : &product->lhs);
  operand_of_call(call, RHS, rhs, flipped ? &product->lhs : &product->rhs);
  product->dst = dst;
  product->dst_row_stride = 1;
  product->dst_col_stride = call->leading[DST];
  product->alpha = call->alpha;
  product->beta = call->beta;
  product->prefetch = PREFETCH_NONE;
}

#endif
