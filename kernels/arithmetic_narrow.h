// Words of narrow elements (see arithmetic.h).
#ifndef KERNELS_ARITHMETIC_NARROW_H
#define KERNELS_ARITHMETIC_NARROW_H

typedef uint32_t vec_bits __attribute__((vector_size(sizeof(vec))));

#if defined(KERNELS_FOR_I8) || defined(KERNELS_FOR_I8U8)
#define LHS_IS_SIGNED 1
#else
#define LHS_IS_SIGNED 0
#endif

#if defined(KERNELS_FOR_I8) || defined(KERNELS_FOR_U8I8)
#define RHS_IS_SIGNED 1
#else
#define RHS_IS_SIGNED 0
#endif

INLINE bool is_signed(enum side side) { return (const bool[]){LHS_IS_SIGNED, RHS_IS_SIGNED}[side]; }

INLINE vec vec_of_bits(uint32_t bits) { return (vec)((vec_bits){0} + bits); }

// The elements themselves if there are `whole` of them, and otherwise a copy that zeros follow.
INLINE const element *padded(const element *p, int64_t count, int64_t whole, vec *buffer) {
  if (count == whole) return p;
  copy_padded(buffer, p, count * (int64_t)sizeof(element));
  return (const element *)buffer;
}

INLINE vec load_along_depth(enum side side, const element *p, int64_t count) {
  vec buffer;
  return vec_load_words(padded(p, count, STEP_ELEMENTS, &buffer), is_signed(side));
}

// The bits of one element in a word.
#define FIELD (UINT32_MAX >> (32 - 32 / GROUP))

// One step of `count` <= LANES neighbouring lines, which has `depth` <= GROUP elements.
INLINE vec load_across(enum side side, const element *p, int64_t count, int64_t depth_stride,
                       int64_t depth) {
#if GROUP == 1
  (void)depth_stride, (void)depth;
  return load_along_depth(side, p, count);
#else
  vec_bits words = {0};
  UNROLLED (d, depth, GROUP) {
    vec buffer;
    const vec_bits extended = (vec_bits)vec_load_extended(
        padded(p + d * depth_stride, count, LANES, &buffer), is_signed(side));
    words |= (WIDENS ? extended & FIELD : extended) << d * (32 / GROUP);
  }
  return (vec)words;
#endif
}

#ifdef HAS_DOT
// Where the instruction lacks this pairing of signs, one operand takes the other sign, which moves
// its zero point by 128. That is the operand that is read in place, since the correction needs the
// sums of the other one.
#define FLIPS (!DOT_TAKES(LHS_IS_SIGNED, RHS_IS_SIGNED))

INLINE vec flipped(vec v) { return FLIPS ? (vec)((vec_bits)v ^ 0x80808080) : v; }

INLINE factors factors_at(const word *p) {
  uint32_t bits;
  memcpy(&bits, p, sizeof bits);
  return flipped(vec_of_bits(bits));
}

INLINE sums tile_step_sums(sums sum, vec column, factors factor) {
  return (sums)vec_dot(column, is_signed(LHS), factor, is_signed(RHS) != FLIPS, (vec)sum);
}

INLINE sums dot_step_sums(sums sum, vec row, factors factor) {
#ifdef HAS_DOT_IN_ORDER
  return vec_dot_in_order(row, factor, sum);
#else
  return (sums)vec_dot(flipped(row), is_signed(LHS) != FLIPS, factor, is_signed(RHS), (vec)sum);
#endif
}

typedef sums peak_sums;

INLINE sums peak_step(sums sum, vec v) { return tile_step_sums(sum, (vec)sum, v); }
#else
#define FLIPS false
#endif

#endif
