#include "bench/compare/live.h"

#include "bench/compare/sequential.h"
#include "bench/timing/fairness.h"

enum { BASE, HEAD };

struct live {
  const struct live_request *request;
  struct contest *contests;
  struct experiment experiment;
  int64_t start_ns;
};

static bool take_sample(size_t index, void *context) {
  struct live *live = context;
  struct contest *contest = &live->contests[index];
  struct evidence *trial = &live->experiment.trials[index];
  const struct shape *shape = contest->contenders[BASE].shape;
  progress("sample %zu of %s", trial->changes.count + 1, call_sizes_label(&shape->call).text);
  if (!contest_run_batch(contest, live->request->seconds_a_sample)) return false;
  trial->failed = contest->contenders[BASE].outcome != OUTCOME_OK ||
                  contest->contenders[HEAD].outcome != OUTCOME_OK;
  if (trial->failed) return true;
  samples_free(&trial->changes);
  trial->changes = rounds_batch_medians(contest_rounds(contest, HEAD, BASE));
  trial->workload_ns = shape->calls * contest_estimate(contest, BASE, -1).value;
  return true;
}

static bool budget_left(void *context) {
  const struct live *live = context;
  return (double)(now_ns() - live->start_ns) < live->request->budget_s * 1e9;
}

static struct change describe_trial(const struct contest *contest, const struct evidence *trial) {
  const struct contender *base = &contest->contenders[BASE];
  const struct contender *head = &contest->contenders[HEAD];
  struct change change = {.label = keep(case_label(base->shape, base->threads, false).text),
                          .detail = keep("")};
  if (trial->failed) {
    const bool heads_fault = head->outcome != OUTCOME_OK &&
                             (head->outcome != OUTCOME_DECLINED || base->outcome == OUTCOME_OK);
    const struct contender *culprit = heads_fault ? head : base;
    const bool declined = culprit->outcome == OUTCOME_DECLINED;
    change.verdict = declined                            ? VERDICT_INCONCLUSIVE
                     : culprit->outcome == OUTCOME_WRONG ? VERDICT_WRONG
                                                         : VERDICT_FAILED;
    change.detail = keep_format("%s%s: %s", culprit->peer->name, declined ? " declined" : "",
                                culprit->problem.text);
    return change;
  }
  change.verdict = trial->verdict;
  change.time_ratio = trial->change;
  change.base_ns = contest_estimate(contest, BASE, -1).value;
  change.head_ns = contest_estimate(contest, HEAD, -1).value;
  change.processes = (int64_t)trial->changes.count;
  change.detail = compare_phases(contest, trial->verdict == VERDICT_SLOWER);
  return change;
}

static struct comparison describe(const struct live *live) {
  const struct experiment *experiment = &live->experiment;
  struct comparison comparison = {.date = date_now(),
                                  .base_commit = peer_build_name(&live->request->sides[BASE]),
                                  .head_commit = peer_build_name(&live->request->sides[HEAD]),
                                  .threshold = experiment->threshold,
                                  .machine = machine_describe()};
  texts_add(&comparison.notes, "Timed on %s.", comparison.machine.cpu);
  for (const struct peer *side = live->request->sides; side <= live->request->sides + HEAD;
       side++) {
    struct texts settings = peer_users_settings(side);
    texts_add(&comparison.notes, "%s: %s%s%s", side->name, peer_description(side).text,
              settings.count ? "; run with " : "", texts_join(&settings, " "));
    free(settings.items);
  }
  for (size_t i = 0; i < experiment->count; i++)
    APPEND(&comparison.shapes, describe_trial(&live->contests[i], &experiment->trials[i]));
  if (!experiment->overall.failed) {
    comparison.overall = (struct change){.label = "overall",
                                         .detail = "",
                                         .verdict = experiment->overall.verdict,
                                         .time_ratio = experiment->overall.change};
  }
  return comparison;
}

bool compare_live(const struct live_request *request, struct comparison *comparison) {
  const struct workload *workload = request->workload;
  const size_t count = workload_case_count(workload);
  OWNED struct contest *contests = allocate(count, sizeof *contests);
  OWNED struct evidence *trials = allocate(count, sizeof *trials);
  for (size_t i = 0; i < count; i++) {
    contests[i].rotate_bytes = workload->rotate_bytes;
    for (int side = BASE; side <= HEAD; side++) {
      contest_add(&contests[i], &request->sides[side], workload_case_shape(workload, i),
                  workload_case_threads(workload, i));
    }
  }
  struct live live = {.request = request, .contests = contests, .start_ns = now_ns()};
  live.experiment = (struct experiment){.trials = trials,
                                        .count = count,
                                        .threshold = request->threshold,
                                        .sample = take_sample,
                                        .budget_left = budget_left,
                                        .context = &live};
  const bool finished = experiment_run(&live.experiment);
  if (finished) *comparison = describe(&live);
  experiment_free(&live.experiment);
  for (size_t i = 0; i < count; i++) contest_free(&contests[i]);
  return finished;
}
