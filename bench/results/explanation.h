// What was found of one library at one shape, beyond its speed: its phases, what it loses time to,
// and what made it faster. Texts are kept and never null.
#ifndef BENCH_RESULTS_EXPLANATION_H
#define BENCH_RESULTS_EXPLANATION_H

#include "bench/scope/phases.h"
#include "bench/support/text.h"

enum method { METHOD_NONE, METHOD_TRACED, METHOD_SAMPLED, METHOD_NAMED, METHOD_COUNT };

extern const char *const method_names[METHOD_COUNT];

enum timeline_origin { TIMELINE_TRACED, TIMELINE_FOLDED, TIMELINE_UNORDERED, TIMELINE_ORIGINS };

extern const char *const timeline_labels[TIMELINE_ORIGINS];

struct cause_record {
  const char *cause, *evidence, *advice;
  double share;  // of the time of the cores that the calls could have used
};

struct explanation {
  enum method method;
  const char *problem;         // why there is no method, and so no phases
  double phases[PHASE_COUNT];  // shares of its threads' time
  int threads;
  const char *kernel_name;
  double peak_share, bandwidth_share;
  bool has_causes;  // they were looked for
  struct {
    struct cause_record *items;  // largest first
    size_t count;
  } causes;
  struct texts other_advice;      // that gained, and answers no cause
  struct texts no_gain, untried;  // changes, in a word or two each
  struct timeline timeline;       // which no file keeps
  enum timeline_origin origin;
};

struct explanation *explanation_create(void);
void explanation_free(struct explanation *explanation);  // null is fine

static inline bool explanation_has_phases(const struct explanation *explanation) {
  return explanation && explanation->method != METHOD_NONE;
}

// One library's side of a comparison by phase. A phase's time is its share of the call's.
struct phased_call {
  const char *library;
  double time_ns;
  const double *phases;
  int threads;
};

// "b takes 31 us longer than a: 19 packing, 8 in the kernel, 4 waiting." Kept.
const char *gap_sentence(struct phased_call slow, struct phased_call fast, struct unit unit);

// "packing +40% (+13 us a call)", for the one part that grew by half of the loss. Kept.
struct growth {
  const char *name;
  double before_ns, after_ns;
};

const char *largest_growth(const struct growth *parts, size_t count, double loss_ns);

// The same, of two calls' phases, with any change of their threads.
const char *phase_that_grew(struct phased_call base, struct phased_call head);

#endif
