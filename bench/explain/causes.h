// The rules that turn traced or sampled calls into losses, each with a cause. Pure functions.
#ifndef BENCH_EXPLAIN_CAUSES_H
#define BENCH_EXPLAIN_CAUSES_H

#include "bench/explain/remedies.h"
#include "bench/results/profile.h"
#include "bench/scope/scope.h"

// X(ID, name, the remedies that may answer it, what to try where nothing could be timed)
#define ANSWERED_BY(kind) (1U << REMEDY_##kind)
// clang-format off
#define CAUSES(X)                                                                                  \
  X(START_UP, "start-up", 0, "Make one call early, if this one wait matters.")                     \
  X(CONFINED, "threads confined to one core", ANSWERED_BY(THREADS),                                \
    "Widen the affinity mask (taskset, OMP_PLACES, a container's cpuset), or use one thread.")     \
  X(DESCHEDULED, "descheduled threads", ANSWERED_BY(THREADS),                                      \
    "Stop whatever shares these cores, or lower GEMMSCOPE_NUM_THREADS to those that are free.")    \
  X(WAKE_UP, "wake-up", ANSWERED_BY(THREADS),                                                      \
    "Merge calls, or make them back to back: idle workers soon go to sleep.")                      \
  X(IMBALANCE, "load imbalance", ANSWERED_BY(THREADS), "Use another thread count.")                \
  X(WAITING, "waiting", ANSWERED_BY(THREADS), "")                                                  \
  X(MEMORY, "memory-bound", ANSWERED_BY(TRANSPOSES),                                               \
    "Do more work on each byte: put more rows or columns into a call, or use a smaller type.")     \
  X(PAGE_FAULTS, "page faults", 0, "Reuse C's memory from call to call (in NumPy, pass out=).")    \
  X(SUBNORMALS, "subnormal operands", 0,                                                           \
    "Set tiny values to zero, or turn on flush-to-zero (in PyTorch, set_flush_denormal).")         \
  X(MISALIGNED, "misaligned operands", ANSWERED_BY(ALIGNMENT) | ANSWERED_BY(PADDING),              \
    "Align the matrices to 64 bytes.")                                                             \
  X(ALIASING, "cache aliasing", ANSWERED_BY(PADDING),                                              \
    "Pad the leading dimensions by 16 elements.")                                                  \
  X(PACKING, "packing", ANSWERED_BY(TRANSPOSES),                                                       \
    "Merge calls that share the copied operand, so that each copy is used more.")                  \
  X(REDUCING, "reducing", ANSWERED_BY(TRANSPOSES), "Use fewer, deeper calls.")                     \
  X(RAGGED, "ragged tiles", ANSWERED_BY(ROUNDING), "Round the rows up to a multiple of 16.")       \
  X(NARROW_KERNELS, "narrow kernels", 0, "")                                                       \
  X(BELOW_PEAK, "kernel below peak", ANSWERED_BY(TRANSPOSES) | ANSWERED_BY(ROUNDING), "")          \
  X(OVERHEAD, "overhead", ANSWERED_BY(TRANSPOSES), "")                                             \
  X(NO_WORKERS, "workers unavailable", 0,                                                          \
    "Make calls from one thread, unless your own threads already keep the cores busy.")            \
  X(ONE_THREAD, "ran on one thread", 0, "")                                                        \
  X(FEW_THREADS, "ran on fewer threads", 0, "")                                                    \
  X(TOO_SMALL, "too small to thread", 0,                                                           \
    "Merge calls that share an operand, or run separate products on threads of your own.")
// clang-format on

#define CAUSE_ID(ID, ...) CAUSE_##ID,
enum cause { CAUSES(CAUSE_ID) CAUSE_COUNT };

extern const struct cause_style {
  const char *name;
  unsigned remedies;
  const char *untested_advice;
} cause_styles[CAUSE_COUNT];

// What the calls are held against, all measured on this machine.
struct limits {
  double peak_gflops;  // of one core
  double bandwidth;    // bytes a nanosecond, for this much data on this many threads
  int cores;
  double page_fault_ns;           // for one thread to touch a new page
  double speedups[REMEDY_KINDS];  // as a remedy has them
  struct unit unit;               // of every time in the evidence
};

// Largest first, and only those worth a mention.
struct losses {
  struct loss {
    enum cause cause;
    double share;  // of the time of the cores that the calls could have used
    char evidence[256];
  } items[CAUSE_COUNT];
  size_t count;
};

void find_traced_losses(const struct call_group *group, const struct limits *limits,
                        struct losses *losses);

struct sampled_call {
  const struct shape *shape;
  const struct scope *scope;
  double time_ns;
  int threads_allowed;
  const char *narrow_kernel;  // its name, or null if they are as wide as the CPU
};

void find_sampled_losses(const struct sampled_call *call, const struct limits *limits,
                         struct losses *losses);

#endif
