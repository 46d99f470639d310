// The way into the engine from BLAS's arguments. It is inline in every entry point, since a tiny
// product takes no longer than passing its arguments on would.
#ifndef GEMM_ENTRY_H
#define GEMM_ENTRY_H

#include "gemm/job.h"
#include "gemm/settings.h"
#include "gemmscope.h"

#define INLINE static inline __attribute__((always_inline))

#define RARELY(condition) __builtin_expect(!!(condition), 0)

INLINE gemmscope_status check_flags(int layout, int trans_a, int trans_b) {
  if (RARELY(layout != GEMMSCOPE_ROW_MAJOR && layout != GEMMSCOPE_COL_MAJOR))
    return GEMMSCOPE_BAD_LAYOUT;
  if (RARELY(trans_a < GEMMSCOPE_NO_TRANS || trans_a > GEMMSCOPE_CONJ_TRANS))
    return GEMMSCOPE_BAD_TRANS_A;
  if (RARELY(trans_b < GEMMSCOPE_NO_TRANS || trans_b > GEMMSCOPE_CONJ_TRANS))
    return GEMMSCOPE_BAD_TRANS_B;
  return GEMMSCOPE_OK;
}

INLINE void set_transposes(struct call *call, int trans_a, int trans_b) {
  call->transposed[LHS] = trans_a != GEMMSCOPE_NO_TRANS;
  call->transposed[RHS] = trans_b != GEMMSCOPE_NO_TRANS;
}

INLINE bool leading_is_short(const struct call *call, enum side matrix) {
  return RARELY(call->leading[matrix] < call_storage(call, matrix).length);
}

struct gemm_data {
  const void *lhs, *rhs;
  void *dst;
};

// For a call with a bad size, a null pointer or nothing to multiply.
gemmscope_status gemm_without_product(const struct call *call, const struct gemm_data *data);

INLINE bool has_product(const struct call *call, struct gemm_data data) {
  if (RARELY(call->rows <= 0) || RARELY(call->depth <= 0) || RARELY(call->cols <= 0)) return false;
  if (leading_is_short(call, LHS) || leading_is_short(call, RHS) || leading_is_short(call, DST))
    return false;
  return !RARELY(call->alpha == 0) && !RARELY(!data.lhs) && !RARELY(!data.rhs) &&
         !RARELY(!data.dst);
}

// What job_perform would do for a tiny product that it need not trace. False for any other.
INLINE bool multiply_at_once(enum element_type type, struct product *product) {
  const bool by_dots = product_is_tiny_for_dots(product);
  if (!by_dots && !product_is_tiny_for_tiles(product)) return false;
  const bool packs = !by_dots && product->lhs.outer_stride != 1;
  const struct kernel *kernels = settings_kernels_at_once(type);
  if (RARELY(!kernels) || RARELY(atomic_load_explicit(&trace_running, memory_order_relaxed)))
    return false;
  const struct kernel *kernel = kernel_for_tiny(product, kernels, by_dots);
  if (packs) {
    tiny_pack_and_multiply(kernel, product, NULL);
  } else {
    kernel->multiply(product);
  }
  return true;
}

// Only the paths that pass a call on then have to store it.
#define COPY_OF(original) ((const struct call[]){*(original)})

INLINE gemmscope_status enter_in_layout(struct call *call, bool row_major, struct gemm_data data,
                                        struct call_origin origin) {
  call->row_major = row_major;
  if (!has_product(call, data))
    return gemm_without_product(COPY_OF(call), &(struct gemm_data){data.lhs, data.rhs, data.dst});
  struct product product;
  product_of_call(call, data.lhs, data.rhs, data.dst, &product);
  if (!multiply_at_once(call->type, &product)) job_perform(COPY_OF(call), &product, origin);
  return GEMMSCOPE_OK;
}

// `call` has all but its layout and transposes.
INLINE gemmscope_status gemm_enter(struct call *call, int layout, int trans_a, int trans_b,
                                   struct gemm_data data, struct call_origin origin) {
  const gemmscope_status status = check_flags(layout, trans_a, trans_b);
  if (status != GEMMSCOPE_OK) return status;
  set_transposes(call, trans_a, trans_b);
  return layout == GEMMSCOPE_ROW_MAJOR ? enter_in_layout(call, true, data, origin)
                                       : enter_in_layout(call, false, data, origin);
}

// The call that BLAS's arguments m, n, k, lda, ldb and ldc describe, each read by `read`. It names
// every field, or gcc would clear it first.
#define GEMM_CALL(element_type, read, alpha_value, beta_value)  \
  (&(struct call){.rows = read(m),                              \
                  .depth = read(k),                             \
                  .cols = read(n),                              \
                  .leading = {read(lda), read(ldb), read(ldc)}, \
                  .batch = 1,                                   \
                  .batch_stride = {0, 0, 0},                    \
                  .alpha = (alpha_value),                       \
                  .beta = (beta_value),                         \
                  .routine = ROUTINE_GEMM,                      \
                  .type = (element_type),                       \
                  .triangle = TRIANGLE_NONE,                    \
                  .row_major = false,                           \
                  .transposed = {false, false},                 \
                  .conjugated = {false, false}})

#endif
