// A trace, reduced to one record for each shape and plan.
#ifndef BENCH_RESULTS_PROFILE_H
#define BENCH_RESULTS_PROFILE_H

#include "bench/scope/phases.h"
#include "bench/shapes/shape.h"
#include "bench/support/index.h"
#include "bench/support/statistics.h"
#include "call/summary.h"

// Times are summed over the calls and their threads.
struct call_group {
  struct shape shape;
  struct plan_summary plan;
  size_t part;  // of the trace
  double calls, wall_ns;
  double all_calls, all_ns;  // with those that were dropped
  double state_ns[STATE_COUNT];
  struct samples state_samples_ns[STATE_COUNT];  // one a call

  double startup_ns;         // planning that was really the first call's loading and starting
  double planning_wait_ns;   // of the wake-up state: workers waiting for an ordinary plan
  double late_ns;            // of the wake-up state: threads that were runnable, but had no core
  double descheduled_ns;     // while working on blocks
  double stalled_chores_ns;  // of reserving and leaving: time without a core
  double stalled_idle_ns;    // of the idle tail: waiting for a descheduled thread
  double page_faults;
  double found_asleep, absent;  // how many times a worker was, or never joined
  double instructions[STATE_COUNT], cycles[STATE_COUNT];
  double misaligned_ns[MATRICES], subnormal_ns;  // the wall time of such calls

  // One call of a usual length.
  struct timeline timeline;
  double timelines_wall_ns, sum_of_log_wall_ns;
  bool timeline_is_of_last_call;
};

// All zeros, but for any `part_ends`, is an empty one.
struct profile {
  // Most time first, once finished. One with no calls kept has only its totals.
  struct call_group *items;
  size_t count;
  // Rising call numbers that divide the trace, so that calls of different parts share no group.
  const struct samples *part_ends;
  int64_t dropped_calls;
  const char *counters;  // "on", or why not; kept
  bool has_totals;
  double unlisted_calls, unlisted_ns;  // of shapes past the tracer's table
  struct index index;
};

struct traced_thread {
  double state_ns[STATE_COUNT];
  double descheduled_ns, page_faults;
  bool joined, was_asleep;
};

struct traced_call {
  double number, wall_ns;
  struct shape shape;
  struct plan_summary plan;  // with at least one thread
  const struct traced_thread *threads;
  bool misaligned[MATRICES], met_subnormals;
};

// Returns the call's group, which is valid until the next is added.
struct call_group *profile_add_call(struct profile *profile, const struct traced_call *call);

// The next span of one thread of the call that was last added to the group.
void profile_add_span(struct call_group *group, int thread, enum state state, double duration_ns);

// What a trace says of all the calls of one shape, kept or not.
struct shape_totals {
  struct shape_total {
    struct shape shape;
    int threads;
    double calls, total_ns;
  } * items;
  size_t count;
};

void profile_finish(struct profile *profile, const struct shape_totals *totals);
void profile_free(struct profile *profile);

// The plan in a few words.
struct label plan_label(const struct plan_summary *plan);

#endif
