// Narrow elements (see word.h) on AArch64 NEON. 8-bit ones need its dot product.
#ifndef KERNELS_NARROW_NEON_H
#define KERNELS_NARROW_NEON_H

#include "kernels/narrow_piecewise.h"
#include "kernels/vec_neon.h"

#if IS_INTEGER
#define WIDENS 0
#define HAS_DOT 1
#define DOT_TAKES(a_is_signed, b_is_signed) ((a_is_signed) == (b_is_signed))
#define GROUP 4

INLINE vec vec_load_words(const element *p, bool is_signed) {
  (void)is_signed;
  return (vec)vld1q_u8(p);
}

INLINE vec vec_load_extended(const element *p, bool is_signed) {
  (void)is_signed;
  return (vec)vmovl_u16(vget_low_u16(vmovl_u8((uint8x8_t)vdup_n_u32(*(const word *)p))));
}

INLINE vec vec_dot(vec a, bool a_is_signed, vec b, bool b_is_signed, vec c) {
  (void)b_is_signed;
  return a_is_signed ? (vec)vdotq_s32((int32x4_t)c, (int8x16_t)a, (int8x16_t)b)
                     : (vec)vdotq_u32((uint32x4_t)c, (uint8x16_t)a, (uint8x16_t)b);
}
#else
#define WIDENS 1
#define GROUP 1

INLINE vec vec_load_words(const element *p, bool is_signed) {
  (void)is_signed;
#ifdef KERNELS_FOR_F16
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p)));
#else
  return (vec)vshll_n_u16(vld1_u16(p), 16);
#endif
}
#endif

#endif
