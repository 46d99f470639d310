// How the pool's threads wait: spinning for a bounded time, then on a futex.
#ifndef POOL_WAITING_H
#define POOL_WAITING_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "call/clock.h"

enum {
  // Longer than the glue between a program's consecutive products, and far below a time slice.
  SPIN_NS = 500000,
  // After this long an idle worker offers its core to any other thread that is waiting for it. A
  // caller never does: it could lose a whole time slice, where one that sleeps is woken at once.
  YIELD_AFTER_NS = 30000,
  PAUSES_A_CLOCK_READ = 16,
};

struct spinner {
  int64_t start_ns, latest_ns;  // zero until the first clock read
  unsigned pauses;
  bool yields;
};

// Waits a moment. False once it is time to sleep.
static inline bool spin(struct spinner *spinner) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
  if (++spinner->pauses % PAUSES_A_CLOCK_READ) return true;
  if (spinner->yields && spinner->latest_ns - spinner->start_ns > YIELD_AFTER_NS) sched_yield();
  spinner->latest_ns = now_ns();
  if (!spinner->start_ns) spinner->start_ns = spinner->latest_ns;
  return spinner->latest_ns - spinner->start_ns < SPIN_NS;
}

// A short job ends before a sleeper arrives. Waking pays only if the next job will find it
// spinning.
static inline bool comes_quickly(int64_t *last_job_ns) {
  const int64_t previous_ns = *last_job_ns;
  *last_job_ns = now_ns();
  return *last_job_ns - previous_ns < SPIN_NS;
}

// False if the deadline passed. It is on the monotonic clock, and 0 is none.
static inline bool futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t groups,
                              int64_t deadline_ns) {
  const int callers_errno = errno;
  const struct timespec deadline = timespec_of(deadline_ns);
  const bool timed_out = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                                 deadline_ns ? &deadline : NULL, NULL, groups) != 0 &&
                         errno == ETIMEDOUT;
  errno = callers_errno;
  return !timed_out;
}

static inline void futex_wake(_Atomic uint32_t *word, uint32_t groups) {
  syscall(SYS_futex, word, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, groups);
}

#endif
