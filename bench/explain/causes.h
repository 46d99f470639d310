// The rules that turn a group of traced calls into losses, each with a cause. Pure functions.
#ifndef BENCH_EXPLAIN_CAUSES_H
#define BENCH_EXPLAIN_CAUSES_H

#include "bench/results/profile.h"

#define CAUSES(X)                       \
  X(START_UP, "start-up")               \
  X(DESCHEDULED, "descheduled threads") \
  X(WAKE_UP, "wake-up")                 \
  X(IMBALANCE, "load imbalance")        \
  X(MEMORY, "memory-bound")             \
  X(PAGE_FAULTS, "page faults")         \
  X(ALIASING, "cache aliasing")         \
  X(PACKING, "packing")                 \
  X(REDUCING, "reducing")               \
  X(RAGGED, "ragged tiles")             \
  X(BELOW_PEAK, "kernel below peak")    \
  X(NO_WORKERS, "workers unavailable")  \
  X(TOO_SMALL, "too small to thread")

#define CAUSE_ID(ID, name) CAUSE_##ID,
enum cause { CAUSES(CAUSE_ID) CAUSE_COUNT };

extern const char *const cause_names[CAUSE_COUNT];

// What the calls are held against, all measured on this machine.
struct limits {
  double peak_gflops;     // of one core
  double bandwidth;       // bytes a nanosecond, for this much data on this many threads
  double padded_speedup;  // of the same shape with other leading dimensions; 0 if not timed
  int cores;
  double page_fault_ns;  // for one thread to touch a new page
};

struct loss {
  enum cause cause;
  double share;  // of the time of the cores that the calls could have used
  char evidence[256];
  const char *advice;
};

// The losses worth a mention, largest first. Returns how many.
int find_losses(const struct call_group *group, const struct limits *limits,
                struct loss losses[CAUSE_COUNT]);

// The least that one call must move to or from memory.
double compulsory_bytes(const struct call *call);

// "lda", "ldb" or "ldc" if that puts all of a matrix's lines in the same cache sets; else null.
const char *aliasing_dimension(const struct call *call);

#endif
