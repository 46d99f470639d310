// The vocabulary that is the same at every x86 vector width. The including header supplies OP, and
// half_vec, load_half and join_halves, or for complex words join_pieces.
#ifndef KERNELS_VEC_X86_H
#define KERNELS_VEC_X86_H

INLINE vec vec_fma(vec a, vec b, vec c) { return OP(fmadd)(a, b, c); }

// Or gcc loads it again for each of up to three multiply-adds.
INLINE vec vec_held(vec v) {
  __asm__("" : "+v"(v));
  return v;
}

// Given the intrinsic, gcc 12 shuffles a dot tile's multiply-adds until its sums spill, which
// halves its speed.
INLINE vec vec_fma_in_order(vec a, vec b, vec c) {
  __asm__ volatile(BY_REAL("vfmadd231ps", "vfmadd231pd") " %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
}

#if IS_COMPLEX
#if BY_REAL(1, 0)
#define PICK(v, first, second) OP(permute)(v, ((first) | (second) << 2) * 0x11 | 0xa0)
#else
#define PICK(v, first, second) \
  OP(permute)(v, ((first) | (second) << 1) * (sizeof(vec) == 64 ? 0x55 : 0x5))
#endif

INLINE vec vec_pick(vec v, int first, int second) {
  return first == 0 ? PICK(v, 0, 0) : second == 0 ? PICK(v, 1, 0) : PICK(v, 1, 1);
}

// A line supplies 128 bits at a time.
enum { TRANSPOSE_DEPTH = 16 / sizeof(word), PIECES = sizeof(vec) / 16 };

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  __m128 pieces[TRANSPOSE_DEPTH][PIECES];
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    const void *line = take_line(&lines);
    pieces[lane % TRANSPOSE_DEPTH][lane / TRANSPOSE_DEPTH] =
        depth == TRANSPOSE_DEPTH ? _mm_loadu_ps(line) : (__m128)_mm_loadu_si64(line);
  }
  v[0] = join_pieces(pieces[0]);
#if BY_REAL(1, 0)
  const vec odd = join_pieces(pieces[1]);
  v[1] = OP(shuffle)(v[0], odd, 0xee);
  v[0] = OP(shuffle)(v[0], odd, 0x44);
#endif
}
#else
// A line supplies half a vector at a time: joining two halves costs no shuffle.
enum { TRANSPOSE_DEPTH = LANES / 2, PIECE_LANES = 16 / sizeof(real) };

// Transposes PIECE_LANES vectors within each 128 bits.
INLINE void transpose_pieces(vec v[PIECE_LANES]) {
  const vec ab_low = OP(unpacklo)(v[0], v[1]);
  const vec ab_high = OP(unpackhi)(v[0], v[1]);
#if BY_REAL(1, 0)
  const vec cd_low = OP(unpacklo)(v[2], v[3]);
  const vec cd_high = OP(unpackhi)(v[2], v[3]);
  v[0] = OP(shuffle)(ab_low, cd_low, 0x44);
  v[1] = OP(shuffle)(ab_low, cd_low, 0xee);
  v[2] = OP(shuffle)(ab_high, cd_high, 0x44);
  v[3] = OP(shuffle)(ab_high, cd_high, 0xee);
#else
  v[0] = ab_low;
  v[1] = ab_high;
#endif
}

// The halves of v[i] come from lines i and PIECE_LANES + i, and then each 128 bits are transposed.
INLINE void load_transposed_pieces(struct lines *lines, int64_t depth, vec v[PIECE_LANES]) {
  half_vec low[PIECE_LANES];
  UNROLL
  for (int i = 0; i < PIECE_LANES; i++) low[i] = load_half(take_line(lines), depth);
  if (lines->count > 0) {
    UNROLL
    for (int i = 0; i < PIECE_LANES; i++)
      v[i] = join_halves(low[i], load_half(take_line(lines), depth));
  } else {
    UNROLL
    for (int i = 0; i < PIECE_LANES; i++) v[i] = join_halves(low[i], low[i]);
  }
  transpose_pieces(v);
}
#endif

#endif
