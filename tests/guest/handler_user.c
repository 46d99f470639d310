// A program with one error handler, AS_MKL or AS_FORTRAN, and a row-major call whose m is negative.
// Built WEAK, it multiplies by itself unless some library has cblas_sgemm.
#include <stddef.h>
#include <stdio.h>

#include "tests/support/cblas.h"

#ifdef WEAK
#pragma weak cblas_sgemm
#endif

#pragma GCC visibility push(default)
#if defined(AS_MKL)
void cblas_xerbla(const char *routine, int position) { printf("%s %d\n", routine, position); }
#elif defined(AS_FORTRAN)
void xerbla_(const char *routine, const int *position, size_t length) {
  printf("%.*s %d\n", (int)length, routine, *position);
}
#endif
#pragma GCC visibility pop

int main(void) {
  const float a = 6;
  const float b = 7;
  float c = a * b;
#ifdef WEAK
  if (cblas_sgemm) {
    c = 0;
    cblas_sgemm(101, 111, 111, 1, 1, 1, 1, &a, 1, &b, 1, 0, &c, 1);
  }
  printf("%g\n", c);
#else
  cblas_sgemm(101, 111, 111, -1, 1, 1, 1, &a, 1, &b, 1, 0, &c, 1);
#endif
  return 0;
}
