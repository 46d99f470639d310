// A BLAS under one spelling, with INTEGER for its integers. Its products store -1, so that they can
// be told from ours. With BARE it has the bare names too, and with FOREIGN only a function of its
// own that is called sgemm.
#include "tests/guest/mock_blas.h"

#ifdef FOREIGN
double sgemm(const char *text, double x, long a, long b, long c, long d, long e, long f, long g) {
  return x + (double)(*text + a + b + c + d + e + f + g);
}
#else
static int limit = 1;

void mock_set_limit(int threads) { limit = threads; }
int LIMIT(void) { return limit; }

INTEGER FORTRAN(isamax)(const INTEGER *length, const float *x, const INTEGER *step) {
  (void)x, (void)step;
  return *length >= 1;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
void CBLAS(cblas_sgemm)(CBLAS_PARAMETERS) { *c = -1; }
void FORTRAN(sgemm)(FORTRAN_PARAMETERS) { *c = -1; }
#ifdef BARE
void sgemm(FORTRAN_PARAMETERS) { *c = -1; }
void SGEMM(FORTRAN_PARAMETERS) { *c = -1; }
#endif
// NOLINTEND(misc-unused-parameters)
#endif
