// Tells a program of a bad argument as its own BLAS would: through its handler if it defines one,
// and otherwise in a line on standard error.
#ifndef GEMM_BLAS_ERROR_H
#define GEMM_BLAS_ERROR_H

#include "gemmscope.h"
#include "pool/host.h"

// The status names one of gemm's arguments, or its counterpart. GEMMSCOPE_BAD_SIZES is the count of
// groups.
void blas_report(struct call_origin origin, const struct blas_task *read, gemmscope_status status);

#endif
