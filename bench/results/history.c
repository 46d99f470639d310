#include "bench/results/history.h"

#include <inttypes.h>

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

void history_add(struct history *history, struct run *run) {
  if (run->shards && !has_shard(run, (double)run->shard))
    samples_add(&run->merged_shards, (double)run->shard);
  struct run *whole = run_missing_shard(history, run);
  if (whole) {
    merge(whole, run);
    return;
  }
  // After the last run that is no later, so that equal dates keep their order.
  APPEND(history, (struct step){.run = *run});
  struct step *at = &history->items[history->count - 1];
  for (; at > history->items && strcmp(at[-1].run.date, run->date) > 0; at--) *at = at[-1];
  *at = (struct step){.run = *run};
  *run = run_empty();
}

void history_finish(struct history *history, double threshold) {
  FOR_EACH (step, *history) {
    struct run *run = &step->run;
    if ((int64_t)run->merged_shards.count < run->shards) {
      note("the run at %s has only %zu of its %" PRId64 " shards", run->commit,
           run->merged_shards.count, run->shards);
    } else {
      run->shard = run->shards = 0;
      samples_free(&run->merged_shards);
    }
    if (step > history->items) step->since_previous = compare_runs(&step[-1].run, run, threshold);
  }
}

void history_free(struct history *history) {
  FOR_EACH (step, *history) {
    run_free(&step->run);
    comparison_free(&step->since_previous);
  }
  free(history->items);
  *history = (struct history){0};
}
