#include "bench/compare/sequential.h"

// Calling a shape the same needs no allowance for their number, since a regression must be missed
// in its own shape. So a few samples clear those that plainly are, at this confidence.
enum { SCREENING_SAMPLES = 6 };
static const double screening_confidence = 0.95;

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

static void look(struct experiment *experiment, double confidence, bool is_screening) {
  gather_overall(experiment);
  for (size_t i = 0; i <= experiment->count; i++) {
    struct evidence *trial = i < experiment->count ? &experiment->trials[i] : &experiment->overall;
    if (trial->failed) continue;
    trial->change = median_estimate(trial->changes.items, trial->changes.count, confidence);
    trial->verdict = verdict_paired(trial->change, experiment->threshold);
    if (is_screening && trial->verdict != VERDICT_SAME) trial->verdict = VERDICT_INCONCLUSIVE;
  }
}

bool experiment_run(struct experiment *experiment) {
  const double confidence = verdict_confidence(experiment->count + 1);
  size_t target = verdict_first_look(confidence);
  size_t passes = 0;
  for (; passes < SCREENING_SAMPLES; passes++) {
    if (!run_pass(experiment)) return false;
  }
  look(experiment, screening_confidence, true);
  for (int looks = 0; looks < MOST_LOOKS; looks++, target *= 2) {
    for (; passes < target && (looks == 0 || experiment->budget_left(experiment->context));
         passes++) {
      if (!run_pass(experiment)) return false;
    }
    look(experiment, confidence, false);
    if (passes < target) break;
  }
  return true;
}

void experiment_free(struct experiment *experiment) {
  for (size_t i = 0; i < experiment->count; i++) samples_free(&experiment->trials[i].changes);
  samples_free(&experiment->overall.changes);
}
