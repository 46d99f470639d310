// Packing, for a source that is contiguous along either axis. Part of template.h.
//
// Stores are always whole vectors. Where a tile's width is not a multiple of LANES they spill into
// the next depth step, which is written later, or into the spare vector after the tile.
#ifndef KERNELS_TEMPLATE_PACK_H
#define KERNELS_TEMPLATE_PACK_H

#include "kernels/template_places.h"

// Source lines copied side by side: few enough for the hardware prefetcher and for L1's ways.
enum { COPY_STREAMS = 8 };

#define SHORT_LINE 4

INLINE void transpose_block(word *out, struct lines lines, int64_t depth, int64_t width) {
  const bool spills = width > LANES && width % LANES != 0;
  vec v[TRANSPOSE_DEPTH];
  vec_load_transposed(lines, depth, v);
  UNROLLED (d, depth, TRANSPOSE_DEPTH) {
    if (spills && lines.count < LANES) {
      vec_store_edge(out + d * width, v[d], vec_edge_of(lines.count));  // the next step is there
    } else {
      vec_store(out + d * width, v[d]);
    }
  }
}

// Transposes up to LANES lines.
INLINE void transpose_lines(word *out, struct lines lines, int64_t depth, int64_t width) {
  for (; depth >= TRANSPOSE_DEPTH; depth -= TRANSPOSE_DEPTH) {
    transpose_block(out, lines, TRANSPOSE_DEPTH, width);
    lines.next += TRANSPOSE_DEPTH;
    out += TRANSPOSE_DEPTH * width;
  }
  if (depth > 0) transpose_block(out, lines, depth, width);
}

INLINE void describe_strips(const struct packing *packing, int64_t width, struct operand *operand) {
  *operand = (struct operand){.data = packing->packed,
                              .outer_stride = 1,
                              .depth_stride = width,
                              .tile_stride = packing->strip_stride};
}

#if IS_NARROW
#include "kernels/template_pack_narrow.h"
#else
INLINE void copy_lines(word *out, const word *in, int64_t in_stride, int64_t lines, int64_t count,
                       int64_t width, bool spares_l2) {
  const int64_t whole = count / LANES * LANES;
  const vec_edge edge = vec_edge_of(count > whole ? count - whole : LANES);
  for (int64_t line = 0; line < lines; line++, in += in_stride, out += width) {
    for (int64_t i = 0; i < count; i += LINE_WORDS) {
      if (spares_l2) __builtin_prefetch(in + COPY_STREAMS * in_stride + i, 0, 0);
      if (!spares_l2) __builtin_prefetch(in + COPY_STREAMS * in_stride + i);
    }
    for (int64_t i = 0; i < whole; i += LANES) vec_store(out + i, vec_load(in + i));
    if (count > whole) vec_store(out + whole, vec_load_edge(in + whole, edge, 0));
  }
}

INLINE void pack_by_copying(const struct packing *packing, const struct operand *source,
                            int64_t width, bool spares_l2) {
  const int64_t stride = source->depth_stride;
  const int64_t outer = packing->outer;
  const int64_t tile_stride = packing->strip_stride;
  for (int64_t d = 0; d < packing->depth; d += COPY_STREAMS) {
    const int64_t lines = at_most(packing->depth - d, COPY_STREAMS);
    const word *in = (const word *)source->data + d * stride;
    word *out = (word *)packing->packed + d * width;
    int64_t o = 0;
    for (; o + width <= outer; o += width, out += tile_stride) {
      copy_lines(out, in + o, stride, lines, width, width, spares_l2);
    }
    if (o < outer) copy_lines(out, in + o, stride, lines, outer - o, width, spares_l2);
  }
}

// For LANES lines of a few words, `stride` apart, which so many whole vectors hold between them.
INLINE void pack_short_lines(const struct packing *packing, const word *in, int64_t lines,
                             int64_t stride, int64_t width) {
  const int64_t depth = packing->depth;
  const vec_places firsts = lane_numbers(LANES) * (int32_t)stride;
  word *out = packing->packed;
  for (int64_t o = 0; o < lines; o += width, out += packing->strip_stride) {
    for (int64_t i = 0; i < at_most(lines - o, width); i += LANES, in += stride * LANES) {
      UNROLLED (d, at_most(depth, stride), SHORT_LINE) {
        const vec_places wanted = firsts + (int32_t)d;
        vec_places column = {0};
        UNROLLED (v, stride, SHORT_LINE) {
          const vec taken = vec_permute(vec_load(in + v * LANES), places_of(wanted & (LANES - 1)));
          const vec_places is_here = wanted >= (int32_t)(v * LANES);
          column = (column & ~is_here) | ((vec_places)taken & is_here);
        }
        vec_store(out + i + d * width, (vec)column);
      }
    }
  }
}

// Returns how many it packed: whole strips, and not one whose last vector would leave the matrix.
INLINE int64_t pack_if_short(const struct packing *packing, const struct operand *source,
                             int64_t width) {
  const int64_t stride = source->outer_stride;
  if (stride < 2 || stride > at_most(SHORT_LINE, LANES / 2) || width % LANES) return 0;
  const int64_t lines = (packing->outer - (stride != packing->depth)) / width * width;
  UNROLLED (s, SHORT_LINE + 1, SHORT_LINE + 1) {
    if (s == stride) pack_short_lines(packing, source->data, lines, s, width);
  }
  return lines;
}

INLINE void pack_by_transposing(const struct packing *packing, const struct operand *source,
                                int64_t width) {
  const int64_t stride = source->outer_stride;
  const int64_t depth = packing->depth;
  const int64_t done =
      packing->outer < width || IS_COMPLEX ? 0 : pack_if_short(packing, source, width);
  word *out = (word *)packing->packed + (done ? done / width * packing->strip_stride : 0);
  for (int64_t o = done; o < packing->outer; o += width, out += packing->strip_stride) {
    const word *in = (const word *)source->data + o * stride;
    const int64_t count = at_most(packing->outer - o, width);
    int64_t i = 0;
    for (; depth == 1 && i + LANES <= count;
         i += LANES) {  // a word at a time is quicker than shuffling
      const word *line = in + i * stride;
      UNROLLED (j, LANES, LANES) {
        out[i + j] = *line;
        line = step_on(line, stride);
      }
    }
    for (; i + LANES <= count; i += LANES)
      transpose_lines(out + i, (struct lines){in + i * stride, stride, LANES}, depth, width);
    if (i < count)
      transpose_lines(out + i, (struct lines){in + i * stride, stride, count - i}, depth, width);
  }
}

// Copies source(o, d) to packed[o / width * strip_stride + d * width + o % width].
INLINE void pack_strips(enum side side, const struct packing *packing, struct operand *operand,
                        int64_t width) {
  (void)side;
  if (operand->outer_stride != 1) {
    pack_by_transposing(packing, operand, width);
  } else if (packing->spares_l2) {
    pack_by_copying(packing, operand, width, true);
  } else {
    pack_by_copying(packing, operand, width, false);
  }
  describe_strips(packing, width, operand);
}

// Contiguous along the depth: that is one strip, with the two axes exchanged.
static void pack_lines(const struct packing *packing, struct operand *operand) {
  struct operand exchanged = {.data = operand->data,
                              .outer_stride = operand->depth_stride,
                              .depth_stride = operand->outer_stride};
  pack_strips(RHS,
              &(struct packing){.outer = packing->depth,
                                .depth = packing->outer,
                                .packed = packing->packed,
                                .spares_l2 = packing->spares_l2},
              &exchanged, packing->strip_stride);
  *operand = (struct operand){
      .data = packing->packed, .outer_stride = packing->strip_stride, .depth_stride = 1};
}
#endif

#endif
