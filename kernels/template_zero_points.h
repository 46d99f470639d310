// Zero points, taken off after the plain product:
//   sum (a - za)(b - zb) = sum ab - zb sum a - za sum b + depth za zb
// Part of template.h.
#ifndef KERNELS_TEMPLATE_ZERO_POINTS_H
#define KERNELS_TEMPLATE_ZERO_POINTS_H

INLINE vec add_elements(enum side side, vec sum, vec words) {
  const bool ones_are_signed = is_signed(side) == DOT_TAKES(is_signed(side), is_signed(side));
  return vec_dot(words, is_signed(side), vec_of_bits(UINT32_MAX / FIELD), ones_are_signed, sum);
}

INLINE vec load_line(enum side side, const void *line, int64_t at, int64_t count, bool are_words) {
  if (!are_words) return load_along_depth(side, (const element *)line + at, count);
  return vec_load_edge((const word *)line + at, vec_edge_of(count), 0);
}

// Of up to four lines that lie along the depth, as words or as elements.
INLINE void sum_lines(enum side side, const char *first, int64_t stride_bytes, int64_t lines,
                      int64_t length, bool are_words, word *totals) {
  const int64_t step = are_words ? LANES : STEP_ELEMENTS;
  const char *starts[4];
  UNROLLED (i, 4, 4) starts[i] = first + at_most(i, lines - 1) * stride_bytes;
  vec sum[4];
  UNROLL
  for (int i = 0; i < 4; i++) sum[i] = vec_of_bits(0);
  int64_t at = 0;
  for (; at + step <= length; at += step) {
    UNROLLED (i, 4, 4)
      sum[i] = add_elements(side, sum[i], load_line(side, starts[i], at, step, are_words));
  }
  UNROLLED (i, at < length ? 4 : 0, 4)
    sum[i] = add_elements(side, sum[i],
                          load_line(side, starts[i], at, (length - at) & (step - 1), are_words));
  vec_sum4(sum, (quad *)totals);
}

// Of up to LANES lines that lie side by side in a packed strip.
INLINE vec sum_strip(enum side side, const word *strip, int64_t stride, int64_t lines,
                     int64_t steps) {
  const vec_edge edge = vec_edge_of(lines);
  vec sum[4];
  UNROLL
  for (int i = 0; i < 4; i++) sum[i] = vec_of_bits(0);
  for (int64_t step = 0; step < steps; step += 4) {
    UNROLLED (i, steps - step, 4)
      sum[i] = add_elements(side, sum[i], vec_load_edge(strip + (step + i) * stride, edge, 0));
  }
  return PLUS(PLUS(sum[0], sum[1]), PLUS(sum[2], sum[3]));
}

// `first` starts a strip, if the operand is packed. `totals` has a vector of room to spare.
INLINE void sum_operand(enum side side, const struct product *product, int64_t first, int64_t lines,
                        int64_t width, word *totals) {
  const struct operand *operand = &product->operands[side];
  const int64_t stride = operand->outer_stride;
  const int64_t steps = steps_of(product->depth);
  const word *strip = (const word *)operand->data + first / width * operand->tile_stride;
  for (int64_t i = 0; i < lines; i += operand->depth_stride == 1 ? 4 : LANES) {
    if (!operand->tile_stride) {
      sum_lines(side, (const char *)operand->data + (first + i) * stride, stride, lines - i,
                product->depth, false, totals + i);
    } else if (operand->depth_stride == 1) {
      sum_lines(side, (const char *)(strip + i * stride), stride * (int64_t)sizeof(word), lines - i,
                steps, true, totals + i);
    } else {
      vec_store(totals + i, sum_strip(side, strip + i, operand->depth_stride,
                                      at_most(lines - i, LANES), steps));
    }
  }
}

// dst[i along + j across] += terms[i], for i < count and j < other_count.
static void add_terms(word *dst, int64_t along, int64_t across, const word *terms, int64_t count,
                      int64_t other_count) {
  for (int64_t i = 0; along == 1 && i < count; i += LANES) {
    const vec_edge edge = vec_edge_of(at_most(count - i, LANES));
    const vec term = vec_load(terms + i);
    for (int64_t j = 0; j < other_count; j++) {
      word *at = dst + i + j * across;
      vec_store_edge(at, PLUS(vec_load_edge(at, edge, 0), term), edge);
    }
  }
  for (int64_t i = 0; along != 1 && i < count; i++) {
    word *line = dst + i * along;
    int64_t j = 0;
    for (; across == 1 && j + LANES <= other_count; j += LANES)
      vec_store(line + j, PLUS(vec_load(line + j), vec_of_bits(terms[i])));
    for (; j < other_count; j++) line[j * across] += terms[i];
  }
}

// Adds constant - factor x (the sum of each of that side's lines).
INLINE void correct_side(enum side side, const struct product *product, int64_t strip_width,
                         uint32_t factor, uint32_t constant) {
  enum { MOST_LINES = MOST_VECTORS * LANES };
  const int64_t width = product->operands[side].tile_stride ? strip_width : MOST_LINES;
  const int64_t strides[SIDES] = {product->dst_row_stride, product->dst_col_stride};
  for (int64_t first = 0; factor && first < product->outer[side]; first += width) {
    const int64_t lines = at_most(product->outer[side] - first, width);
    word terms[MOST_LINES + LANES];
    const struct refinements *refinements = &product->refinements;
    if (side == LHS && refinements->sums[LHS]) {
      for (int64_t i = 0; i < lines; i++)
        terms[i] = refinements->sums_are_taken ? 0 : refinements->sums[LHS][first + i];
    } else {
      sum_operand(side, product, first, lines, width, terms);
    }
    for (int64_t i = 0; i < lines; i++) terms[i] = constant - factor * terms[i];
    add_terms((word *)product->dst + first * strides[side], strides[side], strides[!side], terms,
              lines, product->outer[!side]);
  }
}

// `in_place` is the side whose sign the kernel may flip. It goes a piece at a time, so that its
// lines are still in cache for their sums, and so is dst.
static void multiply_with_zero_points(void (*multiply_plainly)(const struct product *),
                                      const struct product *product, enum side in_place,
                                      int64_t lhs_width, int64_t rhs_width) {
  enum { PIECE_BYTES = 32 << 10, GRANULE = 24 };  // whole strips and dot tiles
  const int32_t *zero_points = product->refinements.zero_points;
  uint32_t offsets[SIDES] = {(uint32_t)zero_points[LHS], (uint32_t)zero_points[RHS]};
  if (FLIPS) offsets[in_place] += is_signed(in_place) ? 128U : -128U;
  if (!offsets[LHS] && !offsets[RHS]) {
    multiply_plainly(product);
    return;
  }
  const uint32_t constant =
      (uint32_t)product->depth * (uint32_t)zero_points[LHS] * (uint32_t)zero_points[RHS];
  const struct operand *operand = &product->operands[in_place];
  const int64_t outer = product->outer[in_place];
  const int64_t line_bytes =
      product->outer[!in_place] * (int64_t)sizeof(word) + (offsets[!in_place] ? product->depth : 0);
  const int64_t lines =
      at_least(PIECE_BYTES / GRANULE / line_bytes, in_place == LHS ? 1 : 4) * GRANULE;
  const int64_t strip_stride = operand->tile_stride * (int64_t)sizeof(word);
  const int64_t dst_stride = in_place == LHS ? product->dst_row_stride : product->dst_col_stride;
  struct product piece = *product;
  for (int64_t first = 0; first < outer; first += lines) {
    piece.outer[in_place] = at_most(outer - first, lines);
    piece.operands[in_place].data =
        (const element *)operand->data +
        (strip_stride ? first / rhs_width * strip_stride : first * operand->outer_stride);
    piece.dst = (word *)product->dst + first * dst_stride;
    multiply_plainly(&piece);
    correct_side(LHS, &piece, lhs_width, offsets[RHS], constant);
    correct_side(RHS, &piece, rhs_width, offsets[LHS], offsets[RHS] ? 0 : constant);
  }
}

#endif
