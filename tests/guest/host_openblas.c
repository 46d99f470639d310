#include <math.h>
#include <stdlib.h>

#include "tests/guest/host.h"
#include "tests/support/child.h"

void openblas_set_num_threads(int threads);
int gotoblas_pthread(int threads, void (*function)(void *), void *arguments, int stride);
void dpotrf_(const char *triangle, const int *size, double *a, const int *lda, int *status);

static void call_body(void *body) { (*(void (**)(void))body)(); }

static void on_each_thread(int threads, void (*body)(void)) {
  gotoblas_pthread(threads, call_body, &body, 0);
}

const char host_provider[] = "openblas";
void (*const host_set_limit)(int threads) = openblas_set_num_threads;
void (*const host_on_each_thread)(int threads, void (*body)(void)) = on_each_thread;

// The Cholesky factor of min(row, col) + 1 is all ones.
void host_work(void) {
  const int size = 300;
  double *a = calloc((size_t)size * (size_t)size, sizeof *a);
  REQUIRE(a);
  for (int row = 0; row < size; row++) {
    for (int col = 0; col < size; col++) a[row + col * size] = fmin(row, col) + 1;
  }
  int status;
  dpotrf_("L", &size, a, &size, &status);
  REQUIRE(status == 0 && a[size * size - 1] == 1);
  free(a);
}
