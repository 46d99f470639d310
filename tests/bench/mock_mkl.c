// MKL's calls that the engine does not replace. Each stores a sum of its last arguments.
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters)
EXPORTED void cblas_gemm_bf16bf16f32(int layout, int trans_a, int trans_b, int m, int n, int k,
                                     float alpha, const void *a, int lda, const void *b, int ldb,
                                     float beta, float *c, int ldc) {
  *c = alpha + beta + (float)(lda + ldb + ldc);
}

EXPORTED void cblas_gemm_s8u8s32(int layout, int trans_a, int trans_b, int offset_kind, int m,
                                 int n, int k, float alpha, const void *a, int lda, int8_t offset_a,
                                 const void *b, int ldb, int8_t offset_b, float beta, float *c,
                                 int ldc, const int32_t *offset_c) {
  *c = alpha + beta + (float)(offset_kind + offset_a + offset_b + ldc + *offset_c);
}

EXPORTED void cblas_sgemm_compute(int layout, int trans_a, int trans_b, int m, int n, int k,
                                  const void *a, int lda, const void *b, int ldb, float beta,
                                  float *c, int ldc) {
  *c = beta + (float)(lda + ldb + ldc);
}
// NOLINTEND(misc-unused-parameters)
