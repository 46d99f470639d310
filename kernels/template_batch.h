// A batch of small, evenly spaced products. A run of tiles goes from item to item, and the smallest
// items share a vector. Part of template.h.
#ifndef KERNELS_TEMPLATE_BATCH_H
#define KERNELS_TEMPLATE_BATCH_H

#include "kernels/template_loops.h"
#include "kernels/template_pack.h"

#if IS_REAL
#define SHARED_VECTORS 4

INLINE int64_t item_span(const struct product *product, enum side side) {
  const struct operand *operand = &product->operands[side];
  return (product->outer[side] - 1) * operand->outer_stride +
         (product->depth - 1) * operand->depth_stride + 1;
}

// How many whole items of each matrix one vector holds. 0 if not even one, or if dst has gaps.
INLINE int64_t items_a_vector(const struct product *product) {
  const int64_t *strides = product->batch.strides;
  const int64_t size = product->rows * product->cols;
  if (product->cols > 1 && product->dst_col_stride != product->rows) return 0;
  int64_t items = strides[DST] == size ? LANES / size : size <= LANES;
  for (enum side side = LHS; side < SIDES; side++) {
    const int64_t room = LANES - item_span(product, side);
    if (room < 0) return 0;
    if (strides[side]) items = at_most(items, strides[side] < 0 ? 1 : room / strides[side] + 1);
  }
  return items;
}

// For each lane of dst, where the first step of its row and of its column are in what is loaded.
struct sharing {
  vec_places places[SIDES];
  vec_edge edges[MATRICES];
  int64_t items;
};

INLINE struct sharing sharing_of(const struct product *product, int64_t items) {
  const int32_t size = (int32_t)(product->rows * product->cols);
  const vec_places lane = lane_numbers((int32_t)items * size);
  const vec_places item = lanes_divided(lane, size);
  const vec_places col = lanes_divided(lane - item * size, product->rows);
  const vec_places outer[SIDES] = {lane - item * size - col * (int32_t)product->rows, col};
  struct sharing sharing = {.edges[DST] = vec_edge_of(items * size), .items = items};
  UNROLL
  for (enum side side = LHS; side < SIDES; side++) {
    const int64_t stride = items > 1 ? product->batch.strides[side] : 0;
    sharing.places[side] = places_of(item * (int32_t)stride +
                                     outer[side] * (int32_t)product->operands[side].outer_stride);
    sharing.edges[side] = vec_edge_of((items - 1) * stride + item_span(product, side));
  }
  return sharing;
}

INLINE void multiply_shared_vectors(int vectors, const struct product *product,
                                    const struct sharing *sharing, int64_t first) {
  const struct tile_shape shape = {.vectors = 1, .cols = vectors, .ragged = true};
  const int64_t *strides = product->batch.strides;
  vec loaded[SIDES][SHARED_VECTORS];
  UNROLLED (i, (int64_t)SIDES * vectors, (int64_t)SIDES * SHARED_VECTORS) {
    const word *data = product->operands[i % SIDES].data;
    loaded[i % SIDES][i / SIDES] =
        vec_load_edge(data + (first + i / SIDES * sharing->items) * strides[i % SIDES],
                      sharing->edges[i % SIDES], 0);
  }
  vec_places rows = sharing->places[LHS];
  vec_places cols = sharing->places[RHS];
  sums sum[MOST_COLS][MOST_VECTORS];
  clear_tile(shape, sum);
  for (int64_t left = product->depth; left > 0; left--) {
    UNROLLED (v, vectors, SHARED_VECTORS) {
      sum[v][0] =
          vec_fma(vec_permute(loaded[LHS][v], rows), vec_permute(loaded[RHS][v], cols), sum[v][0]);
    }
    rows += (int32_t)product->lhs.depth_stride * PLACES_A_LANE;
    cols += (int32_t)product->rhs.depth_stride * PLACES_A_LANE;
  }
  store_tile(shape, sum, product, (word *)product->dst + first * strides[DST],
             sharing->items * strides[DST], sharing->edges[DST]);
}

static void multiply_sharing_vectors(const struct product *whole, int64_t at_once) {
  const struct product product = *whole;  // which no store can then change
  const int64_t items = product.batch.items;
  struct sharing sharing = sharing_of(&product, at_once);
  int64_t first = 0;
  for (; first + SHARED_VECTORS * at_once <= items; first += SHARED_VECTORS * at_once)
    multiply_shared_vectors(SHARED_VECTORS, &product, &sharing, first);
  for (; first < items; first += at_once) {
    if (items - first < at_once) sharing = sharing_of(&product, items - first);
    multiply_shared_vectors(1, &product, &sharing, first);
  }
}
#endif

// Transposes up to so many items of the lhs, and returns how many fitted. Items that follow one
// another closely are one tall matrix, whose rows fill the vectors.
INLINE int64_t pack_items(const struct product *whole, int64_t items, word *packed,
                          struct product *part, struct run *run) {
  const int64_t rows = whole->rows;
  const int64_t stride = whole->lhs.outer_stride;
  const int64_t item_stride = whole->batch.strides[LHS];
  const int64_t room = KERNEL_BATCH_PACKED_BYTES / (int64_t)sizeof(vec) / whole->depth * LANES;
  const bool is_tall = item_stride == rows * stride;
  run->lhs_step = !item_stride ? 0 : is_tall ? rows : (rows + LANES - 1) / LANES * LANES;
  if (item_stride) items = at_most(items, room / run->lhs_step);
  const int64_t lines = is_tall ? items * rows : rows;
  const int64_t width = (at_least(items * run->lhs_step, rows) + LANES - 1) / LANES * LANES;
  for (int64_t item = 0; item < (is_tall || !item_stride ? 1 : items); item++) {
    pack_by_transposing(
        &(struct packing){
            .outer = lines, .depth = whole->depth, .packed = packed + item * run->lhs_step},
        &(struct operand){.data = (const word *)part->lhs.data + item * item_stride,
                          .outer_stride = stride},
        width);
  }
  part->lhs = (struct operand){.data = packed, .outer_stride = 1, .depth_stride = width};
  return items;
}

INLINE struct strips item_strips(const struct product *item, int64_t rows) {
  if (rows <= LANES) return strips_of(item, widest_for(1));
  return rows <= 2 * (int64_t)LANES ? strips_of(item, widest_for(2)) : strips_of(item, USUAL_COLS);
}

// Each tile of the first item, and the same tile of the others.
INLINE void run_through_items(const struct product *part, struct run *run, int64_t items) {
  const struct tile_size tile = {USUAL_ROWS, USUAL_COLS};
  for (int64_t row = 0; row < part->rows; row += tile.rows) {
    const int64_t rows = at_most(part->rows - row, tile.rows);
    const struct strips strips = item_strips(part, rows);
    struct place at = {(const word *)part->lhs.data + row, part->rhs.data, (word *)part->dst + row};
    for (int64_t strip = 0; strip < strips.count[0] + strips.count[1]; strip++) {
      const int64_t cols = strips.width[strip >= strips.count[0]];
      function_for(FETCH_NOTHING, run, rows, cols)(part, run, at.lhs, at.rhs, at.dst, items);
      at.rhs += cols * part->rhs.outer_stride;
      at.dst += cols * part->dst_col_stride;
    }
  }
}

static void multiply_batch(const struct product *product) {
#if IS_REAL
  const int64_t sharing = items_a_vector(product);
  if (sharing) {
    multiply_sharing_vectors(product, sharing);
    return;
  }
#endif
  enum { IN_L1 = (20 << 10) / sizeof(word) };
  _Alignas(vec) word packed[KERNEL_BATCH_PACKED_BYTES / sizeof(word)];
  const int64_t *strides = product->batch.strides;
  const int64_t item_words =
      (product->rows + product->cols) * product->depth + product->rows * product->cols;
  const struct strips strips = item_strips(product, product->rows);
  const bool is_one_tile = product->rows <= USUAL_ROWS && strips.count[0] + strips.count[1] == 1;
  const int64_t at_once = is_one_tile ? product->batch.items : IN_L1 / item_words + 1;
  struct product part = *product;
  struct run run = {.lhs_step = strides[LHS],
                    .rhs_step = strides[RHS],
                    .dst_step = strides[DST],
                    .edge_lanes = edge_lanes_of(product)};
  for (int64_t first = 0, items; first < product->batch.items; first += items) {
    items = at_most(product->batch.items - first, at_once);
    part.lhs.data = (const word *)product->lhs.data + first * strides[LHS];
    part.rhs.data = (const word *)product->rhs.data + first * strides[RHS];
    part.dst = (word *)product->dst + first * strides[DST];
    if (product->lhs.outer_stride != 1) items = pack_items(product, items, packed, &part, &run);
    run_through_items(&part, &run, items);
  }
}

#endif
