// A Chrome trace, reduced to one record for each shape and plan.
#ifndef BENCH_EXPLAIN_PROFILE_H
#define BENCH_EXPLAIN_PROFILE_H

#include "bench/shapes/shape.h"
#include "bench/support/json.h"
#include "bench/timing/statistics.h"

enum { MOST_STATES = 16, STATE_NAME_BYTES = 32 };

// Times are summed over the calls and their threads.
struct call_group {
  struct shape shape;
  json_t *plan;
  int threads;
  double calls, wall_ns;
  double all_calls, all_ns;  // with those that were dropped
  double state_ns[MOST_STATES];
  struct samples state_samples_ns[MOST_STATES];  // one a call, from the state's first appearance

  double startup_ns;         // planning that was really the first call's loading and starting
  double planning_wait_ns;   // of the wake-up state: workers waiting for an ordinary plan
  double late_ns;            // of the wake-up state: threads that were runnable, but had no core
  double descheduled_ns;     // while working on blocks
  double stalled_chores_ns;  // of reserving and leaving: time without a core
  double stalled_idle_ns;    // of the idle tail: waiting for a descheduled thread
  double page_faults;
  double found_asleep, absent;  // how many times a worker was, or never joined
  double instructions[MOST_STATES], cycles[MOST_STATES];
};

struct profile {
  struct call_group *groups;  // most time first; one with no calls kept has only its totals
  size_t count;
  char states[MOST_STATES][STATE_NAME_BYTES];
  int state_count;
  json_t *footer;  // the trace's "gemmscope" object
};

// Both print the cause of a failure. The profile starts as all zeros, and must be freed either way.
bool profile_parse(const char *source, const char *text, size_t length, struct profile *profile);
bool profile_load(const char *path, struct profile *profile);
void profile_free(struct profile *profile);

// 0 for a state that the trace does not have.
double profile_state_ns(const struct profile *profile, const struct call_group *group,
                        const char *state);

// The plan in a few words.
struct label plan_label(const json_t *plan);

#endif
