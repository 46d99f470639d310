#include "bench/scope/phases.h"

#define PHASE_STYLE(ID, ...) {__VA_ARGS__},
const struct phase_style phase_styles[PHASE_COUNT] = {PHASES(PHASE_STYLE)};

// Reducing is mostly a transposing copy, which is what sampling would take it for.
enum phase phase_of_state(enum state state) {
  switch (state) {
    case STATE_KERNEL:
    case STATE_KERNEL_PACKING_LHS:
    case STATE_KERNEL_PACKING_RHS:
      return PHASE_KERNEL;
    case STATE_PACK_LHS:
    case STATE_PACK_RHS:
    case STATE_REDUCE:
      return PHASE_PACKING;
    case STATE_WAKE:
    case STATE_IDLE:
      return PHASE_WAITING;
    default:
      return PHASE_OTHER;
  }
}

void timeline_add(struct timeline *timeline, int thread, double length,
                  const double shares[PHASE_COUNT]) {
  struct stretch *last = timeline->count ? &timeline->items[timeline->count - 1] : NULL;
  if (last && last->thread != thread) last = NULL;
  struct stretch next = {.thread = thread, .start = last ? last->end : 0};
  next.end = next.start + length;
  bool is_same = last != NULL;
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
    next.shares[phase] = shares[phase];
    is_same = is_same && last->shares[phase] == shares[phase];
  }
  if (is_same) {
    last->end = next.end;
  } else {
    APPEND(timeline, next);
  }
}
