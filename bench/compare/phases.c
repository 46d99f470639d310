// Traces two builds of gemmscope on one shape, to say what changed between them.
#include <unistd.h>

#include "bench/compare/live.h"
#include "bench/formats/formats.h"

enum { TRACES_A_SIDE = 5, WARM_NS = 5000000, TRACED_NS = 10000000 };

// Noise only ever adds time, so the least over several processes is the steadiest.
struct phases {
  double least_ns[STATE_COUNT];  // of each process's median time in a call
  int traces;
  struct label plan;
};

static bool trace_once(const struct contest *contest, int side, struct profile *profile) {
  const struct contender *contender = &contest->contenders[side];
  const double timeout_s = 20 + 10 * contender->first_call_ns / 1e9;
  OWNED char *path = temporary_file(".json");
  if (!path) return false;
  const struct request prepare = {
      .kind = REQUEST_PREPARE,
      .operands = contest_operands(contender->shape, contest->rotate_bytes)};
  struct request trace = {.kind = REQUEST_TRACE, .warm_ns = WARM_NS, .run_ns = TRACED_NS};
  snprintf(trace.path, sizeof trace.path, "%s", path);
  struct process process = {0};
  struct reply reply;
  const bool traced =
      process_start(&process, &contender->peer->launch, contender->threads, &reply) == OUTCOME_OK &&
      process_ask(&process, &prepare, timeout_s, &reply) == OUTCOME_OK &&
      process_ask(&process, &trace, timeout_s, &reply) == OUTCOME_OK && profile_load(path, profile);
  process_end(&process);
  unlink(path);
  return traced && profile->items[0].calls > 0;
}

static bool add_trace(const struct contest *contest, int side, struct phases *phases) {
  struct profile profile = {0};
  const bool traced = trace_once(contest, side, &profile);
  for (enum state state = 0; traced && state < STATE_COUNT; state++) {
    const double median_ns = samples_quantile(&profile.items[0].state_samples_ns[state], 0.5);
    phases->least_ns[state] = phases->traces ? fmin(phases->least_ns[state], median_ns) : median_ns;
  }
  if (traced) phases->plan = plan_label(&profile.items[0].plan);
  phases->traces++;
  profile_free(&profile);
  return traced;
}

// Some phase always grows a little by chance, so one is named only if it explains half the loss.
static struct label largest_growth(const struct contest *contest, const struct phases *base,
                                   const struct phases *head) {
  struct label growth = {"no one phase accounts for it"};
  double most_ns =
      contest_estimate(contest, 0, -1).value * (contest_estimate(contest, 1, 0).value - 1) / 2;
  for (enum state state = 0; state < STATE_COUNT; state++) {
    const char *name = state_styles[state].name;
    const double before_ns = base->least_ns[state];
    const double added_ns = head->least_ns[state] - before_ns;
    if (added_ns <= most_ns) continue;
    most_ns = added_ns;
    growth = before_ns > 0
                 ? make_label("%s +%.0f%% (+%s a call)", name, 100 * added_ns / before_ns,
                              duration_label(added_ns).text)
                 : make_label("%s is new (+%s a call)", name, duration_label(added_ns).text);
  }
  return growth;
}

const char *compare_phases(const struct contest *contest, bool slower) {
  struct phases base = {0};
  struct phases head = {0};
  for (int i = 0; i < (slower ? TRACES_A_SIDE : 1); i++) {
    if (!add_trace(contest, 0, &base) || !add_trace(contest, 1, &head))
      return keep("could not be traced");
  }
  const struct label growth = slower ? largest_growth(contest, &base, &head) : (struct label){""};
  if (strcmp(base.plan.text, head.plan.text) == 0) return keep(growth.text);
  return keep_format("%s%splan changed from (%s) to (%s)", growth.text, *growth.text ? "; " : "",
                     base.plan.text, head.plan.text);
}
