// The vocabulary that is the same at every x86 vector width. The including header supplies OP and
// vec_load_pieces, which joins 128 bits from every TRANSPOSE_DEPTH-th row.
#ifndef KERNELS_VEC_X86_H
#define KERNELS_VEC_X86_H

INLINE vec vec_fma(vec a, vec b, vec c) { return OP(fmadd)(a, b, c); }

// Given the intrinsic, gcc 12 shuffles a dot tile's multiply-adds until its sums spill, which
// halves its speed.
INLINE vec vec_fma_in_order(vec a, vec b, vec c) {
  __asm__ volatile(BY_TYPE("vfmadd231ps", "vfmadd231pd") " %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
}

INLINE void vec_load_transposed(const real *const row[LANES], vec v[TRANSPOSE_DEPTH]) {
  const vec a = vec_load_pieces(row);
  const vec b = vec_load_pieces(row + 1);
#ifdef KERNELS_FOR_F32
  const vec c = vec_load_pieces(row + 2);
  const vec d = vec_load_pieces(row + 3);
  const vec ab_low = OP(unpacklo)(a, b);
  const vec ab_high = OP(unpackhi)(a, b);
  const vec cd_low = OP(unpacklo)(c, d);
  const vec cd_high = OP(unpackhi)(c, d);
  v[0] = OP(shuffle)(ab_low, cd_low, 0x44);
  v[1] = OP(shuffle)(ab_low, cd_low, 0xee);
  v[2] = OP(shuffle)(ab_high, cd_high, 0x44);
  v[3] = OP(shuffle)(ab_high, cd_high, 0xee);
#else
  v[0] = OP(unpacklo)(a, b);
  v[1] = OP(unpackhi)(a, b);
#endif
}

#endif
