#include "bench/results/history.h"

#include <inttypes.h>

#include "bench/results/trends.h"

static bool has_shard(const struct run *run, double shard) {
  FOR_EACH (merged, run->merged_shards) {
    if (*merged == shard) return true;
  }
  return false;
}

// The run that this shard belongs to: the same commit, subject and count, and still without it.
static struct run *run_missing_shard(const struct history *history, const struct run *shard) {
  FOR_EACH (step, *history) {
    struct run *run = &step->run;
    if (shard->shards && run->shards == shard->shards && run->commit == shard->commit &&
        run->subject == shard->subject && !has_shard(run, (double)shard->shard)) {
      return run;
    }
  }
  return NULL;
}

static void merge(struct run *run, struct run *shard) {
  if (run->machine.cpu != shard->machine.cpu) {
    note("shards ran on different CPUs ('%s' and '%s'): trust the ratios, not the speeds",
         run->machine.cpu, shard->machine.cpu);
  }
  FOR_EACH (result, shard->results) APPEND(&run->results, *result);
  FOR_EACH (finding, shard->findings) APPEND(&run->findings, *finding);
  FOR_EACH (index, shard->merged_shards) {
    if (!has_shard(run, *index)) samples_add(&run->merged_shards, *index);
  }
  run->interrupted |= shard->interrupted;
  shard->results.count = 0;
  run_free(shard);
}

void history_add(struct history *history, struct step *step) {
  struct run *run = &step->run;
  if (step->has_comparison) {
    run->commit = step->comparison.head_commit;
    run->date = step->comparison.date;
    run->machine = step->comparison.machine;
  }
  if (run->shards && !has_shard(run, (double)run->shard))
    samples_add(&run->merged_shards, (double)run->shard);
  struct run *whole = run_missing_shard(history, run);
  if (whole) {
    merge(whole, run);
    return;
  }
  // After the last step that is no later, so that equal dates keep their order.
  APPEND(history, *step);
  struct step *at = &history->items[history->count - 1];
  for (; at > history->items && strcmp(at[-1].run.date, run->date) > 0; at--) *at = at[-1];
  *at = *step;
  *step = (struct step){.run = run_empty()};
}

static bool completes(const struct step *last, const struct step *step) {
  return *step->run.commit && last->run.commit == step->run.commit &&
         last->has_run != last->has_comparison && last->has_run != step->has_run;
}

// A commit's run and its comparison become one step.
static void join_commits(struct history *history) {
  struct step *last = history->items;
  for (size_t at = 1; at < history->count; at++) {
    const struct step *step = &history->items[at];
    if (!completes(last, step)) {
      *++last = *step;
      continue;
    }
    if (step->has_run) last->run = step->run;
    if (step->has_comparison) last->comparison = step->comparison;
    last->has_run = last->has_comparison = true;
  }
  if (history->count) history->count = (size_t)(last - history->items) + 1;
}

// A first comparison needs a step to start from.
static void add_first_base(struct history *history) {
  if (!history->count || !history->items->has_comparison) return;
  struct step base = {.run = run_empty()};
  base.run.commit = history->items->comparison.base_commit;
  APPEND(history, base);
  memmove(history->items + 1, history->items, (history->count - 1) * sizeof base);
  history->items[0] = base;
}

// A comparison is against its base's commit if the history has that, and else the step before.
static void compare_with_earlier(struct history *history, size_t at, double threshold) {
  struct step *step = &history->items[at];
  step->base = at - 1;
  if (!step->has_comparison && step[-1].has_run)
    step->comparison = compare_runs(&step[-1].run, &step->run, threshold);
  const char *base = step->comparison.base_commit;
  for (size_t i = 0; step->has_comparison && *base && i < at; i++) {
    if (history->items[i].run.commit == base) step->base = i;
  }
}

void history_finish(struct history *history, double threshold) {
  join_commits(history);
  add_first_base(history);
  for (size_t at = 0; at < history->count; at++) {
    struct run *run = &history->items[at].run;
    if ((int64_t)run->merged_shards.count < run->shards) {
      note("the run at %s has only %zu of its %" PRId64 " shards", run->commit,
           run->merged_shards.count, run->shards);
    } else {
      run->shard = run->shards = 0;
      samples_free(&run->merged_shards);
    }
    if (at) compare_with_earlier(history, at, threshold);
  }
  trends_find(history, threshold);
}

const struct step *history_latest(const struct history *history) {
  for (size_t at = history->count; at-- > 0;) {
    if (history->items[at].has_run) return &history->items[at];
  }
  return &history->items[history->count - 1];
}

const char *history_step_name(const struct history *history, size_t step) {
  const char *commit = history->items[step].run.commit;
  return *commit ? commit : keep_format("step %zu", step + 1);
}

void step_free(struct step *step) {
  run_free(&step->run);
  comparison_free(&step->comparison);
}

void history_free(struct history *history) {
  FOR_EACH (step, *history) step_free(step);
  FOR_EACH (trend, history->trends) free(trend->points.items);
  free(history->items);
  free(history->trends.items);
  free(history->findings.items);
  *history = (struct history){0};
}
