// A whole program, timed as it is and with each library preloaded. Texts are kept.
#ifndef BENCH_PROGRAMS_TRIAL_H
#define BENCH_PROGRAMS_TRIAL_H

#include "bench/programs/stand_in.h"
#include "bench/support/statistics.h"

enum finding { FINDING_NONE, FINDING_FASTER, FINDING_SLOWER, FINDING_UNSURE, FINDING_COUNT };

extern const char *const finding_names[FINDING_COUNT];

struct candidate {
  const char *name, *description;
  const char *line;                   // what to run to get it
  const char *reached_by;             // "120 products"
  const char *declined;               // why it cannot stand in, or null
  const char *failure, *last_output;  // of its first run that failed, or null
  struct texts settings;              // of its runs
  double products_ns;                 // in one watched run
  struct samples wall_ns;             // one a round
  struct estimate speedup;            // over the program as it is
  enum finding finding;
};

struct trial {
  char *const *argv;
  const char *command;
  int64_t runs;                                     // of each, if that was asked for; else 0
  double budget_s;                                  // likewise
  struct candidate candidates[1 + MOST_LIBRARIES];  // the program as it is comes first
  size_t count, rounds;
  double limit_ns;  // past which a run with a library has hung
  bool is_settled;
};

static inline bool candidate_is_timed(const struct candidate *candidate) {
  return !candidate->declined && !candidate->failure && candidate->wall_ns.count > 0;
}

// Watches one run of each. False, after a message, if there is nothing to time.
bool trial_prepare(struct trial *trial, struct peers *peers);

// Runs rounds until the intervals settle, the budget ends, or an interruption.
void trial_time(struct trial *trial);

// From its rounds' ratios. Pure.
void candidate_judge(struct candidate *candidate, const struct samples *as_is_ns);

// The fastest that is surely faster, or null.
const struct candidate *trial_winner(const struct trial *trial);

// One sentence.
const char *trial_verdict(const struct trial *trial);

void trial_free(struct trial *trial);

#endif
