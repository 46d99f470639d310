// What the tracer and bench know of a call beyond its arguments: how it was planned, and the states
// that its threads pass through.
#ifndef CALL_SUMMARY_H
#define CALL_SUMMARY_H

#include "call/call.h"

// Within a call, each thread is in exactly one state. The colours are Okabe and Ito's, which
// colour-blind readers can tell apart, and darker shades of the two for packing.
#define CALL_STATES(X)                                   \
  X(PLAN, "plan", "#cc79a7")                             \
  X(WAKE, "wake-up", "#d55e00")                          \
  X(RESERVE, "reserve", "#000000")                       \
  X(PACK_LHS, "pack LHS", "#e69f00")                     \
  X(PACK_RHS, "pack RHS", "#f0e442")                     \
  X(KERNEL, "kernel", "#0072b2")                         \
  X(KERNEL_PACKING_LHS, "kernel packing LHS", "#8c5a00") \
  X(KERNEL_PACKING_RHS, "kernel packing RHS", "#7a7a1f") \
  X(REDUCE, "reduce", "#009e73")                         \
  X(IDLE, "idle tail", "#d0d0d0")                        \
  X(LEAVE, "leave", "#56b4e9")

#define CALL_STATE_ID(id, name, colour) STATE_##id,
enum state { CALL_STATES(CALL_STATE_ID) STATE_COUNT };

extern const struct state_style { const char *name, *colour; } state_styles[STATE_COUNT];

static inline enum state state_of_packing(enum side side) {
  return side == LHS ? STATE_PACK_LHS : STATE_PACK_RHS;
}

static inline enum state state_of_kernel_packing(enum side side) {
  return side == LHS ? STATE_KERNEL_PACKING_LHS : STATE_KERNEL_PACKING_RHS;
}

// What a worker did in a stretch of time, and whether it was asleep at the end.
struct activity {
  int64_t spin_ns, sleep_ns, sleeps, wakeups;
  bool asleep;
};

// Sides are the caller's.
struct plan_summary {
  const char *isa, *strategy, *provider;  // they outlive the summary
  int32_t threads;
  int32_t threads_wanted;   // more than `threads` if the pool was busy or could not grow
  int32_t threads_allowed;  // by the settings, whatever the work; 0 if never looked up
  int32_t cores;            // that its threads may run on; 0 if never looked up
  int32_t tile[SIDES], slab_depth, depth_pieces;
  float tile_fill;
  int64_t blocks;
  bool flipped;  // the engine computed the transpose
  bool packs[SIDES];
  bool long_call;  // expected to dwarf the cost of reading a thread's CPU time
  double (*saturate_fma)(int64_t iterations);  // the kernels' own, to measure their peak
};

#endif
