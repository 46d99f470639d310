// One run of bench: the machine, the libraries, and a result for each shape and thread count.
// Texts are kept and never null. A number that a stored file lacks is 0.
#ifndef BENCH_RESULTS_RUN_H
#define BENCH_RESULTS_RUN_H

#include "bench/results/explanation.h"
#include "bench/timing/contest.h"
#include "bench/timing/machine.h"
#include "call/summary.h"

enum status { STATUS_TIMED, STATUS_DECLINED, STATUS_WRONG, STATUS_FAILED };

// One library at one shape.
struct speed {
  const char *library;
  enum status status;
  const char *problem;  // why it has no timing, or why that is unstable
  bool unstable;
  int threads_used;
  double time_ns;
  struct estimate gflops;
  struct estimate ratio;  // the subject's speed over this one's
  struct samples samples_ns, process_ns, process_cpu_ns;
  struct explanation *explanation;  // null unless it was looked at
};

struct result {
  struct shape shape;
  int threads;
  bool cold;
  struct samples process_ends;
  struct {
    struct speed *items;
    size_t count;
  } speeds;
  struct breakdown {
    struct plan_summary plan;
    double state_ns[STATE_COUNT];  // a call, over all threads
    unsigned states;               // a bit for each that the trace had
  } * breakdown;                   // null unless traced
};

struct library_record {
  const char *name, *file, *version, *kernel, *fingerprint;
  const char *chosen_setting;  // by bench, to get its widest kernels
  struct texts settings;       // the user's
  bool narrow_kernel;
};

struct run {
  const char *version, *date, *commit, *command, *subject;
  struct machine machine;
  struct {
    struct library_record *items;
    size_t count;
  } libraries;
  struct {
    struct result *items;
    size_t count;
  } results;
  struct texts findings, not_timed;
  struct texts replay;  // what the results mean for the program that the shapes were recorded from
  bool searched_for_findings, interrupted;
  int64_t shard, shards;         // from 1; 0 when not sharded
  struct samples merged_shards;  // the indices that it has
  const char *timeline_svg;
};

struct runs {
  struct run *items;
  size_t count;
};

// With nothing in it, about gemmscope.
struct run run_empty(void);
void run_free(struct run *run);

// With no results yet. The first library is the subject. `commit` names its build, or is null.
struct run run_begin(const struct peers *peers, const char *command, const char *commit);
void run_add_contest(struct run *run, const struct contest *contest);

// Both kept. The first stands for a commit that nobody named.
const char *peer_build_name(const struct peer *peer);
const char *date_now(void);

// Takes the result, and works out its ratios.
void run_add_result(struct run *run, struct result result);

// Makes every ratio about another of its libraries. False if it has no such library.
bool run_change_subject(struct run *run, const char *subject);

// Every library that appears in it, the subject first. The caller frees `items`.
struct texts run_library_names(const struct run *run);
const struct library_record *run_library(const struct run *run, const char *name);  // or null

// What sets a library apart from how it ships, or holds it back: kept, and empty if nothing does.
const char *library_conditions(const struct library_record *library);

// The library's entry, or null. The second is null too unless it has a timing.
const struct speed *result_entry(const struct result *result, const char *library);
const struct speed *result_speed(const struct result *result, const char *library);

// Whether there is a ratio to that peer, and both timings are steady enough to support it.
bool result_has_sound_ratio(const struct run *run, const struct result *result, const char *peer);

// It has a timing, which is unstable or is paired with an unstable one.
static inline bool result_is_unreliable(const struct run *run, const struct result *result,
                                        const struct speed *speed) {
  return speed->unstable ||
         (speed->ratio.value > 0 && !result_has_sound_ratio(run, result, speed->library));
}

// The fastest of the others. Null if there is none, or if an unstable timing leaves it in doubt.
const struct speed *result_best_peer(const struct run *run, const struct result *result);

static inline double result_ratio_to_best(const struct run *run, const struct result *result) {
  const struct speed *best = result_best_peer(run, result);
  return best ? best->ratio.value : 0;
}

double result_call_ns(const struct result *result, const struct speed *speed);

// The subject's speed over the FMA peak of the cores that its threads could use; 0 if unknown.
double result_peak_share(const struct run *run, const struct result *result);

static inline struct shape_key result_key(const struct result *result) {
  return shape_key(&result->shape, result->threads, result->cold);
}

// The one that all of a result's explanation uses.
struct unit result_unit(const struct run *run, const struct result *result);

// Needs the speed's phases.
struct phased_call result_phased_call(const struct result *result, const struct speed *speed);

// How a peer's time differs from the subject's, by phase. Kept, and empty without both sides'
// phases.
const char *result_gap(const struct run *run, const struct result *result,
                       const struct speed *peer);

// Shape and threads.
struct label case_label(const struct shape *shape, int threads, bool cold);

static inline struct label result_label(const struct result *result) {
  return case_label(&result->shape, result->threads, result->cold);
}

// A word for an entry that has no timing, or for none.
const char *speed_failure(const struct speed *speed);

void result_free(struct result *result);

#endif
