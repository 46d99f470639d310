// A call's arguments as CBLAS states them, and the one way from there into the engine.
#ifndef GEMM_ARGUMENTS_H
#define GEMM_ARGUMENTS_H

#include "gemmscope.h"
#include "pool/host.h"

struct arguments {
  int element_bytes;
  int layout, trans_a, trans_b;
  int64_t m, n, k;
  double alpha;
  const void *a;
  int64_t lda;
  const void *b;
  int64_t ldb;
  double beta;
  void *c;
  int64_t ldc;
  struct call_origin origin;
};

// Checks the arguments in the order that BLAS does, then computes the product.
gemmscope_status gemm_call(const struct arguments *args);

#endif
