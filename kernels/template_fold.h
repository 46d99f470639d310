// Outer products for so few rows that one vector holds several whole columns of a contiguous dst.
// Part of template.h.
#ifndef KERNELS_TEMPLATE_FOLD_H
#define KERNELS_TEMPLATE_FOLD_H

#include "kernels/template_places.h"
#include "kernels/template_tile.h"

#define FOLDED_VECTORS 8

// How some columns lie in a vector. The lanes past them repeat the first element, which raises no
// flag of its own.
struct folding {
  vec_places rows, cols;  // for each lane, where its row and its column are in what is loaded
  vec_edge lhs_edge, rhs_edge, dst_edge;
  int64_t rhs_step, dst_step;  // from one vector to the next
};

INLINE struct folding folding_of(const struct product *product, int64_t cols) {
  const int32_t rows = (int32_t)product->rows;
  const int32_t stride = (int32_t)product->rhs.outer_stride;
  const vec_places lane = lane_numbers((int32_t)cols * rows);
  const vec_places col = lanes_divided(lane, rows);
  return (struct folding){.rows = places_of(lane - col * rows),
                          .cols = places_of(col * stride),
                          .lhs_edge = vec_edge_of(rows),
                          .rhs_edge = vec_edge_of((cols - 1) * stride + 1),
                          .dst_edge = vec_edge_of(cols * rows),
                          .rhs_step = cols * stride,
                          .dst_step = cols * rows};
}

INLINE void multiply_folded_tile(int vectors, const struct product *product,
                                 const struct folding *folding, const word *rhs, word *dst) {
  const struct tile_shape shape = {.vectors = 1, .cols = vectors, .ragged = true};
  const word *lhs = product->lhs.data;
  sums sum[MOST_COLS][MOST_VECTORS];
  clear_tile(shape, sum);
  for (int64_t left = product->depth; left > 0; left--) {
    const vec column = vec_permute(vec_load_edge(lhs, folding->lhs_edge, 0), folding->rows);
    UNROLLED (v, vectors, FOLDED_VECTORS) {
      const vec loaded = vec_load_edge(rhs + v * folding->rhs_step, folding->rhs_edge, 0);
      sum[v][0] = vec_fma(column, vec_permute(loaded, folding->cols), sum[v][0]);
    }
    lhs += product->lhs.depth_stride;
    rhs += product->rhs.depth_stride;
  }
  store_tile(shape, sum, product, dst, folding->dst_step, folding->dst_edge);
}

static void multiply_folded(const struct product *product) {
  const int64_t fold = product_fold(product, LANES);
  const word *rhs = product->rhs.data;
  word *dst = product->dst;
  int64_t left = product->cols;
  struct folding folding = folding_of(product, fold);
  UNROLL
  for (int vectors = FOLDED_VECTORS; vectors > 0; vectors /= 2) {
    for (; left >= vectors * fold; left -= vectors * fold) {
      multiply_folded_tile(vectors, product, &folding, rhs, dst);
      rhs += vectors * folding.rhs_step;
      dst += vectors * folding.dst_step;
    }
  }
  if (left == 0) return;
  folding = folding_of(product, left);
  multiply_folded_tile(1, product, &folding, rhs, dst);
}

#endif
