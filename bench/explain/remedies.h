// Changes to a call that might make a library faster, and timing each against the call as it is.
#ifndef BENCH_EXPLAIN_REMEDIES_H
#define BENCH_EXPLAIN_REMEDIES_H

#include "bench/timing/contest.h"

enum remedy_kind {
  REMEDY_ALIGNMENT,
  REMEDY_PADDING,
  REMEDY_THREADS,
  REMEDY_TRANSPOSES,
  REMEDY_ROUNDING,
  REMEDY_KINDS
};

struct remedy {
  enum remedy_kind kind;
  const char *name, *instruction;  // "TN", "Use the transposes TN"; kept
  struct shape shape;
  int threads;
  double speedup;   // 0 if it was not tried, and 1 if it did not surely gain
  bool is_outdone;  // by others that gained more, or by the peak, and so not worth a mention
};

enum { MOST_REMEDIES = MOST_LIBRARIES - 1 };

struct remedies {
  struct remedy items[MOST_REMEDIES];
  size_t count;
};

// Those that apply, none tried yet. A pure function.
struct remedies remedies_for(const struct shape *shape, int threads, int cores);

// A library at a shape, and how long it takes there.
struct patient {
  struct peer *peer;
  const struct shape *shape;
  int threads;
  int64_t rotate_bytes;
  double call_ns, fastest_ns;  // the second in its best process
};

// Times as many as fit the allowance and the memory, in pairs with the call as it is. Those that
// seem to gain are timed again in fresh processes, and only that timing counts.
void remedies_try(const struct patient *patient, double allowance_s, struct remedies *remedies);

// The one of this kind that gained most, or else any that was tried. Null if none was.
const struct remedy *remedies_best(const struct remedies *remedies, enum remedy_kind kind);

#endif
