#include "bench/compare/sequential.h"

static bool is_undecided(const struct evidence *trial) {
  return !trial->failed && trial->verdict == VERDICT_INCONCLUSIVE;
}

// One sample for each pass that took in every shape.
static void gather_overall(struct experiment *experiment) {
  struct evidence *overall = &experiment->overall;
  samples_free(&overall->changes);
  for (size_t pass = 0;; pass++) {
    struct mean_change mean = {0};
    for (const struct evidence *t = experiment->trials; t < experiment->trials + experiment->count;
         t++) {
      if (t->failed) continue;
      if (pass == t->changes.count) return;
      mean_change_add(&mean, t->changes.items[pass], t->workload_ns);
    }
    overall->failed = mean.count == 0;
    if (overall->failed) return;
    samples_add(&overall->changes, mean_change_of(&mean));
  }
}

static void judge(struct evidence *trial, double confidence, double threshold) {
  if (trial->failed) return;
  trial->change = median_estimate(trial->changes.items, trial->changes.count, confidence);
  trial->verdict = verdict_paired(trial->change, threshold);
}

// Goes round the shapes, so that each one's samples are spread over the machine's moods.
static bool run_pass(struct experiment *experiment) {
  for (size_t i = 0; i < experiment->count; i++) {
    const struct evidence *trial = &experiment->trials[i];
    const bool wanted =
        is_undecided(trial) || (!trial->failed && is_undecided(&experiment->overall));
    if (wanted && !experiment->sample(i, experiment->context)) return false;
  }
  return true;
}

bool experiment_run(struct experiment *experiment) {
  const double confidence = verdict_confidence(experiment->count + 1);
  size_t target = verdict_first_look(confidence);
  size_t passes = 0;
  for (int look = 0; look < MOST_LOOKS; look++, target *= 2) {
    for (; passes < target && (look == 0 || experiment->budget_left(experiment->context));
         passes++) {
      if (!run_pass(experiment)) return false;
    }
    gather_overall(experiment);
    judge(&experiment->overall, confidence, experiment->threshold);
    for (size_t i = 0; i < experiment->count; i++)
      judge(&experiment->trials[i], confidence, experiment->threshold);
    if (passes < target) break;
  }
  return true;
}

void experiment_free(struct experiment *experiment) {
  for (size_t i = 0; i < experiment->count; i++) samples_free(&experiment->trials[i].changes);
  samples_free(&experiment->overall.changes);
}
