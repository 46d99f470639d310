// Packing narrow elements into words. A step that the depth does not fill ends in zeros. Part of
// template_pack.h.
#ifndef KERNELS_TEMPLATE_PACK_NARROW_H
#define KERNELS_TEMPLATE_PACK_NARROW_H

INLINE int64_t steps_of(int64_t depth) { return (int64_t)((uint64_t)(depth + GROUP - 1) / GROUP); }

INLINE void convert_line(enum side side, word *out, const element *in, int64_t depth) {
  int64_t d = 0;
  for (; d + STEP_ELEMENTS <= depth; d += STEP_ELEMENTS, out += LANES)
    vec_store(out, load_along_depth(side, in + d, STEP_ELEMENTS));
  if (d < depth) vec_store(out, load_along_depth(side, in + d, (depth - d) & (STEP_ELEMENTS - 1)));
}

// Up to LANES lines. What is not words already becomes so on the stack, a piece at a time.
INLINE void convert_and_transpose(enum side side, word *out, const element *in, int64_t stride,
                                  int64_t lines, int64_t depth, int64_t width) {
  enum { PIECE_STEPS = 64, PIECE = PIECE_STEPS * GROUP };
  int64_t d = 0;
  if (!WIDENS && stride % GROUP == 0) {
    transpose_lines(out, (struct lines){(const word *)in, stride / GROUP, lines}, depth / GROUP,
                    width);
    d = depth / GROUP * GROUP;
  }
  for (; d < depth; d += PIECE) {
    _Alignas(vec) word piece[LANES * PIECE_STEPS];
    const int64_t count = at_most(depth - d, PIECE);
    for (int64_t line = 0; line < lines; line++)
      convert_line(side, piece + line * PIECE_STEPS, in + line * stride + d, count);
    transpose_lines(out + d / GROUP * width, (struct lines){piece, PIECE_STEPS, lines},
                    steps_of(count), width);
  }
}

INLINE void pack_by_transposing(const struct packing *packing, const struct operand *source,
                                int64_t width) {
  const int64_t stride = source->outer_stride;
  word *out = packing->packed;
  for (int64_t o = 0; o < packing->outer; o += width, out += packing->strip_stride) {
    const int64_t count = at_most(packing->outer - o, width);
    for (int64_t i = 0; i < count; i += LANES) {
      const element *in = (const element *)source->data + (o + i) * stride;
      if (count - i >= LANES) {
        convert_and_transpose(LHS, out + i, in, stride, LANES, packing->depth, width);
      } else {
        convert_and_transpose(LHS, out + i, in, stride, count - i, packing->depth, width);
      }
    }
  }
}

INLINE void interleave_step(enum side side, word *out, const element *in, int64_t stride,
                            int64_t count, int64_t depth) {
  UNROLLED (d, depth, GROUP) {
    for (int64_t i = 0; i < count; i += LINE_ELEMENTS)
      __builtin_prefetch(in + (COPY_STREAMS + d) * stride + i);
  }
  int64_t i = 0;
#ifdef HAS_INTERLEAVING
  for (; depth >= GROUP && i + STEP_ELEMENTS <= count; i += STEP_ELEMENTS) {
    vec words[GROUP];
    vec_load_interleaved(in + i, stride, words);
    UNROLLED (v, GROUP, GROUP) vec_store(out + i + v * LANES, words[v]);
  }
#endif
  for (; i + LANES <= count; i += LANES)
    vec_store(out + i, load_across(side, in + i, LANES, stride, depth));
  if (i < count)
    vec_store(out + i, load_across(side, in + i, (count - i) & (LANES - 1), stride, depth));
}

INLINE void pack_by_interleaving(enum side side, const struct packing *packing,
                                 const struct operand *source, int64_t width) {
  const int64_t stride = source->depth_stride;
  const struct packing to = *packing;  // which no store can then change
  const element *data = source->data;
  for (int64_t first = 0; first < to.depth; first += COPY_STREAMS) {
    const int64_t lines = at_most(to.depth - first, COPY_STREAMS);
    const element *in = data + first * stride;
    word *out = (word *)to.packed + steps_of(first) * width;
    int64_t o = 0;
    for (; lines == COPY_STREAMS && o + width <= to.outer; o += width, out += to.strip_stride) {
      UNROLLED (step, COPY_STREAMS / GROUP, COPY_STREAMS / GROUP)
        interleave_step(side, out + step * width, in + step * GROUP * stride + o, stride, width,
                        GROUP);
    }
    for (; o < to.outer; o += width, out += to.strip_stride) {
      for (int64_t d = 0; d < lines; d += GROUP) {
        interleave_step(side, out + d / GROUP * width, in + d * stride + o, stride,
                        at_most(to.outer - o, width), lines - d);
      }
    }
  }
}

// Broadcasts read any layout, so an rhs that lies along the depth stays so, line after line.
INLINE void pack_along_depth(const struct packing *packing, struct operand *operand,
                             int64_t width) {
  const int64_t steps = steps_of(packing->depth);
  for (int64_t o = 0; o < packing->outer; o++) {
    convert_line(RHS,
                 (word *)packing->packed + o / width * packing->strip_stride + o % width * steps,
                 (const element *)operand->data + o * operand->outer_stride, packing->depth);
  }
  *operand = (struct operand){.data = packing->packed,
                              .outer_stride = steps,
                              .depth_stride = 1,
                              .tile_stride = packing->strip_stride};
}

INLINE void pack_strips(enum side side, const struct packing *packing, struct operand *operand,
                        int64_t width) {
  if (operand->depth_stride != 1 || (operand->outer_stride == 1 && packing->outer > 1)) {
    pack_by_interleaving(side, packing, operand, width);
  } else if (side == LHS) {
    pack_by_transposing(packing, operand, width);
  } else {
    pack_along_depth(packing, operand, width);
    return;
  }
  describe_strips(packing, width, operand);
}

// For dot products: elements as they are, along the depth.
static void pack_lines(const struct packing *packing, struct operand *operand) {
  const int64_t stride = packing->strip_stride * (int64_t)(sizeof(word) / sizeof(element));
  const int64_t piece = operand->depth_stride == 1 ? packing->depth : LINE_ELEMENTS;
  for (int64_t first = 0; first < packing->depth; first += piece) {
    const int64_t count = at_most(packing->depth - first, piece);
    for (int64_t o = 0; o < packing->outer; o++) {
      element *out = (element *)packing->packed + o * stride + first;
      const element *in = (const element *)operand->data + o * operand->outer_stride +
                          first * operand->depth_stride;
      if (operand->depth_stride == 1) {
        memcpy(out, in, (size_t)count * sizeof(element));
      } else {
        for (int64_t d = 0, step = operand->depth_stride; d < count; d++) out[d] = in[d * step];
      }
    }
  }
  *operand = (struct operand){.data = packing->packed, .outer_stride = stride, .depth_stride = 1};
}

#endif
