// Stands for an extension module that is loaded privately, with a BLAS of its own.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/guest/mock_blas.h"

#ifdef FOREIGN
int use_blas(int way, int size, int64_t lda) {
  return (int)sgemm("A", 100, way, size, lda, 4, 5, 6, 7);
}
#else
static float *zeros(int64_t count) {
  void *memory = mmap(NULL, (size_t)count * sizeof(float), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) abort();
  return memory;
}

int use_blas(int way, int size, int64_t lda) {
  // Each has a neighbour that is not zero, for a reader that takes too much.
  const INTEGER n[] = {size, size, (INTEGER)lda, -1};
  const float one = 1;
  const float zero = 0;
  float *a = zeros(lda * (size - 1) + size);
  float *b = zeros((int64_t)size * size);
  float *c = zeros((int64_t)size * size);
  a[0] = b[0] = b[1] = 1;
  a[lda] = 10;
  if (way == 0)
    CBLAS(cblas_sgemm)(102, 111, 111, size, size, size, 1, a, n[2], b, size, 0, c, size);
  if (way == 1) FORTRAN(sgemm)("N", "N", n, n, n, &one, a, &n[2], b, n, &zero, c, n);
#ifdef BARE
  if (way >= 2) (way == 2 ? sgemm : SGEMM)("N", "N", n, n, n, &one, a, &n[2], b, n, &zero, c, n);
#endif
  return (int)c[0];
}

static void *multiply_and_print(void *unused) {
  printf("%d\n", use_blas(1, 300, 300));
  return unused;
}

// The loader's lock is held all this while.
__attribute__((constructor)) static void wait_for_a_thread_that_multiplies(void) {
  pthread_t thread;
  if (!getenv("MULTIPLY_WHILE_LOADING")) return;
  pthread_create(&thread, NULL, multiply_and_print, NULL);
  pthread_join(thread, NULL);
}
#endif
