// The four phases by which any two libraries can be compared, and a call's threads in those terms.
#ifndef BENCH_SCOPE_PHASES_H
#define BENCH_SCOPE_PHASES_H

#include "bench/support/support.h"
#include "call/summary.h"

// X(ID, name, as a sentence says it, colour)
#define PHASES(X)                                 \
  X(KERNEL, "kernel", "in the kernel", "#0072b2") \
  X(PACKING, "packing", "packing", "#e69f00")     \
  X(WAITING, "waiting", "waiting", "#d0d0d0")     \
  X(OTHER, "other", "elsewhere", "#cc79a7")

#define PHASE_ID(ID, ...) PHASE_##ID,
enum phase { PHASES(PHASE_ID) PHASE_COUNT };

extern const struct phase_style { const char *name, *phrase, *colour; } phase_styles[PHASE_COUNT];

enum phase phase_of_state(enum state state);

// A part of one thread's call. Its ends are shares of the call.
struct stretch {
  int thread;
  double start, end;
  double shares[PHASE_COUNT];
};

// Thread by thread, in order of time.
struct timeline {
  struct stretch *items;
  size_t count;
};

// Goes on from where that thread has got to, and lengthens its last stretch if that is the same.
void timeline_add(struct timeline *timeline, int thread, double length,
                  const double shares[PHASE_COUNT]);

#endif
