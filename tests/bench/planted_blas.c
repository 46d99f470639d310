// A column-major cblas_sgemm whose calls copy, multiply and wait for as many microseconds as
// PLANT_COPY, PLANT_MULTIPLY and PLANT_WAIT say. PLANT names one more habit.
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "call/clock.h"

enum { LENGTH = 2048, PASSES = 20, TRANS = 112 };

typedef float four __attribute__((vector_size(16)));

static volatile four from[LENGTH / 4], to[LENGTH / 4];

static bool has(const char *habit) {
  const char *planted = getenv("PLANT");
  return planted && strcmp(planted, habit) == 0;
}

static int64_t planted_ns(const char *variable) {
  const char *microseconds = getenv(variable);
  return microseconds ? 1000 * strtol(microseconds, NULL, 10) : 0;
}

static __attribute__((noinline)) void copy(void) {
  for (int i = 0; i < PASSES * LENGTH / 4; i++) to[i % (LENGTH / 4)] = from[i % (LENGTH / 4)];
}

static __attribute__((noinline)) void multiply(void) {
  four sum = {0};
  for (int i = 0; i < PASSES * LENGTH / 8; i++) sum += from[i % (LENGTH / 4)] * from[0];
  to[1] = sum;
}

static __attribute__((noinline)) void spin(void) {
  static volatile int flag;
  for (int i = 0; i < 200 && !flag; i++) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

static void *spend(void *slowdown) {
  const int64_t start_ns = now_ns();
  const int64_t copied_ns = start_ns + planted_ns("PLANT_COPY") * *(int *)slowdown;
  const int64_t multiplied_ns = copied_ns + planted_ns("PLANT_MULTIPLY");
  const int64_t end_ns = multiplied_ns + planted_ns("PLANT_WAIT");
  while (now_ns() < copied_ns) copy();
  while (now_ns() < multiplied_ns) multiply();
  while (now_ns() < end_ns) spin();
  return NULL;
}

static void mask_signals(int how) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(how, &all, NULL);
}

static void ignore(int number) { (void)number; }

static void spend_by_habit(int slowdown) {
  if (has("blocks") || has("blocks-in-calls")) mask_signals(SIG_BLOCK);
  if (has("takes")) signal(SIGPROF, ignore);
  if (has("meets-subnormals")) from[0] = (four){1e-40F};
  if (has("sleeps")) usleep(5000);
  pthread_t thread;
  if (has("starts-threads") && pthread_create(&thread, NULL, spend, &slowdown) == 0) {
    pthread_join(thread, NULL);
  } else {
    spend(&slowdown);
  }
  if (has("blocks-in-calls")) mask_signals(SIG_UNBLOCK);
}

__attribute__((visibility("default"))) void cblas_sgemm(int layout, int trans_a, int trans_b, int m,
                                                        int n, int k, float alpha, const float *a,
                                                        int lda, const float *b, int ldb,
                                                        float beta, float *c, int ldc) {
  (void)layout, (void)beta;
  for (int64_t col = 0; col < n; col++) {
    for (int64_t row = 0; row < m; row++) {
      float sum = 0;
      for (int64_t d = 0; d < k; d++) {
        sum += a[trans_a == TRANS ? d + row * lda : row + d * lda] *
               b[trans_b == TRANS ? col + d * ldb : d + col * ldb];
      }
      c[row + col * ldc] = alpha * sum;
    }
  }
  const bool suffers = (has("minds-alignment") && (uintptr_t)a % 64 != 0) ||
                       (has("minds-transposes") && trans_a == TRANS);
  spend_by_habit(suffers ? 8 : 1);
}
