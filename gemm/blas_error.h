// Tells a program of a bad argument as its own BLAS would: through its handler if it defines one,
// and otherwise in a line on standard error.
#ifndef GEMM_BLAS_ERROR_H
#define GEMM_BLAS_ERROR_H

#include "gemm/arguments.h"

// `cblas_routine` is like "cblas_sgemm", and `fortran_routine` like "SGEMM ".
void blas_report_cblas(const struct arguments *args, gemmscope_status status,
                       const char *cblas_routine, const char *fortran_routine);
void blas_report_fortran(const struct arguments *args, gemmscope_status status,
                         const char *fortran_routine);

#endif
