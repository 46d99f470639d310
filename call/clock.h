// Clocks, in nanoseconds.
#ifndef CALL_CLOCK_H
#define CALL_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t timespec_ns(struct timespec time) {
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline struct timespec timespec_of(int64_t ns) {
  return (struct timespec){.tv_sec = ns / 1000000000, .tv_nsec = ns % 1000000000};
}

static inline int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return timespec_ns(now);
}

static inline int64_t now_ns(void) { return clock_ns(CLOCK_MONOTONIC); }

#endif
