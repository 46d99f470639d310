// Tells a program of a bad argument as its own BLAS would: through its handler if it defines one,
// and otherwise in a line on standard error.
#ifndef GEMM_BLAS_ERROR_H
#define GEMM_BLAS_ERROR_H

#include "call/types.h"
#include "gemmscope.h"
#include "pool/host.h"

void blas_report_cblas(struct call_origin origin, enum element_type type, int layout,
                       gemmscope_status status);
void blas_report_fortran(struct call_origin origin, enum element_type type,
                         gemmscope_status status);

#endif
