// Narrow elements (see word.h) in the compiler's generic vectors: each is widened to a whole word.
#ifndef KERNELS_NARROW_PORTABLE_H
#define KERNELS_NARROW_PORTABLE_H

#include "kernels/narrow_piecewise.h"
#include "kernels/vec_portable.h"

#define WIDENS 1
#define GROUP 1

typedef uint32_t widened __attribute__((vector_size(sizeof(vec))));
typedef element unwidened
    __attribute__((vector_size(LANES * sizeof(element)), aligned(sizeof(element)), may_alias));

// Subnormals are converted as integers, so that a host's flush-to-zero mode cannot lose them.
INLINE vec from_f16(widened bits) {
  enum { SIGN = 0x8000, EXPONENT = 0x7c00, FRACTION_SHIFT = 13, REBIAS = (127 - 15) << 23 };
  const widened size = bits & (SIGN - 1);
  const widened is_special = (widened)((bits & EXPONENT) == EXPONENT);
  const widened is_subnormal = (widened)((bits & EXPONENT) == 0);
  const widened normal = (size << FRACTION_SHIFT) + REBIAS + (is_special & REBIAS);
  const widened subnormal = (widened)(__builtin_convertvector((vec_places)size, vec) * 0x1p-24F);
  return (vec)((bits & SIGN) << 16 | (is_subnormal & subnormal) | (~is_subnormal & normal));
}

INLINE vec vec_load_words(const element *p, bool is_signed) {
  const widened bits = __builtin_convertvector(*(const unwidened *)p, widened);
#ifdef KERNELS_FOR_F16
  (void)is_signed;
  return from_f16(bits);
#else
  return (vec)(!IS_INTEGER ? bits << 16 : is_signed ? (bits ^ 0x80) - 0x80 : bits);
#endif
}

#if IS_INTEGER
#define HAS_DOT 1
#define DOT_TAKES(a_is_signed, b_is_signed) true

INLINE vec vec_dot(vec a, bool a_is_signed, vec b, bool b_is_signed, vec c) {
  (void)a_is_signed, (void)b_is_signed;
  return (vec)((widened)a * (widened)b + (widened)c);
}
#endif

#endif
