#include "bench/results/comparison.h"

#include "bench/support/index.h"

void comparison_free(struct comparison *comparison) {
  free(comparison->notes.items);
  free(comparison->only_in_base.items);
  free(comparison->only_in_head.items);
  free(comparison->shapes.items);
  *comparison = (struct comparison){0};
}

struct pairing {
  const struct run *base, *head;
  struct comparison *comparison;
  struct texts peers_used;  // the subject stands for none
  struct mean_change value, low, high;
  bool in_doubt;
};

static const char *difference(const char *what, const char *base, const char *head) {
  return base == head ? NULL
                      : keep_format("%s differs: '%s' in base, '%s' in head", what, base, head);
}

// What shows that the peer is not the same in both runs, or null.
static const char *peer_difference(const struct pairing *pairing, const char *peer) {
  const struct library_record *base = run_library(pairing->base, peer);
  const struct library_record *head = run_library(pairing->head, peer);
  if (!base || !head) return NULL;
  const char *found = difference("version", base->version, head->version);
  if (!found) found = difference("kernel", base->kernel, head->kernel);
  if (found || !*base->fingerprint || !*head->fingerprint) return found;
  found =
      difference("environment", texts_join(&base->settings, " "), texts_join(&head->settings, " "));
  const bool same_kernels =
      base->kernel == head->kernel && (*base->chosen_setting || *head->chosen_setting);
  return found && !same_kernels                   ? found
         : base->fingerprint == head->fingerprint ? NULL
                                                  : "file differs";
}

// One that has not changed if there is one, and then one whose timings are steady.
static const char *common_peer(const struct pairing *pairing, const struct result *base,
                               const struct result *head) {
  const char *best = NULL;
  int best_merit = 0;
  FOR_EACH (speed, head->speeds) {
    const struct speed *before = result_speed(base, speed->library);
    if (speed->status != STATUS_TIMED || speed->ratio.value == 0 || !before ||
        before->ratio.value == 0)
      continue;
    const int merit =
        1 + 2 * !peer_difference(pairing, speed->library) + (!speed->unstable && !before->unstable);
    if (merit > best_merit) best = speed->library;
    if (merit > best_merit) best_merit = merit;
  }
  return best;
}

// On one CPU, a ratio that rose while the subject's own time stood still is the peer's doing.
static bool only_the_peer_slowed(const struct pairing *pairing, double by_ratio, double by_time) {
  const double threshold = 1 + pairing->comparison->threshold;
  return pairing->base->machine.cpu == pairing->head->machine.cpu && by_ratio < 1 / threshold &&
         by_time > sqrt(by_ratio);
}

// Why the change supports no verdict, or null.
static const char *doubt_about(const struct pairing *pairing, const struct result *const results[2],
                               const char *peer, double by_ratio, double by_time) {
  const char *changed = peer_difference(pairing, peer);
  if (changed) return keep_format("the peer %s itself changed: its %s", peer, changed);
  if (!result_has_sound_ratio(pairing->base, results[0], peer))
    return "base's timing was unreliable";
  if (!result_has_sound_ratio(pairing->head, results[1], peer))
    return "head's timing was unreliable";
  if (!only_the_peer_slowed(pairing, by_ratio, by_time)) return NULL;
  return keep_format("the peer %s itself changed: it took %+.0f%% time, and %s %+.0f%%", peer,
                     100 * (by_time / by_ratio - 1), pairing->head->subject, 100 * (by_time - 1));
}

static struct change change_without_timing(const char *label, const char *side,
                                           const struct speed *speed) {
  if (speed->status == STATUS_DECLINED)
    return (struct change){label, keep_format("%s declined it", side), VERDICT_INCONCLUSIVE};
  const bool wrong = speed->status == STATUS_WRONG && *side == 'h';
  return (struct change){label, keep_format("%s has no verified result", side),
                         wrong ? VERDICT_WRONG : VERDICT_FAILED};
}

// Speeds are higher when times are lower, so the change in time is base over head.
static struct change compare_results(struct pairing *pairing, const struct result *base,
                                     const struct result *head) {
  const char *label = keep(result_label(head).text);
  const struct speed *before = result_entry(base, pairing->base->subject);
  const struct speed *after = result_entry(head, pairing->head->subject);
  if (after->status != STATUS_TIMED) return change_without_timing(label, "head", after);
  if (before->status != STATUS_TIMED) return change_without_timing(label, "base", before);

  const char *peer = common_peer(pairing, base, head);
  const char *used = peer ? peer : pairing->head->subject;
  if (!texts_has(&pairing->peers_used, used)) APPEND(&pairing->peers_used, used);
  const struct estimate by_time = estimate_quotient(before->gflops, after->gflops);
  const struct estimate ratio =
      peer ? estimate_quotient(result_speed(base, peer)->ratio, result_speed(head, peer)->ratio)
           : by_time;
  const char *doubt = peer ? doubt_about(pairing, (const struct result *const[]){base, head}, peer,
                                         ratio.value, by_time.value)
                           : "";
  pairing->in_doubt |= doubt != NULL;
  const double time_ns = head->shape.calls * result_call_ns(base, before);
  mean_change_add(&pairing->value, ratio.value, time_ns);
  mean_change_add(&pairing->low, ratio.low, time_ns);
  mean_change_add(&pairing->high, ratio.high, time_ns);
  const enum verdict verdict =
      doubt ? VERDICT_INCONCLUSIVE : verdict_unpaired(ratio, pairing->comparison->threshold);
  const char *detail = keep(doubt);
  if (verdict == VERDICT_SLOWER && explanation_has_phases(before->explanation) &&
      explanation_has_phases(after->explanation)) {
    const struct phased_call was = result_phased_call(base, before);
    struct phased_call is = result_phased_call(head, after);
    is.time_ns = was.time_ns * ratio.value;  // as if on base's machine
    detail = phase_that_grew(was, is);
  }
  return (struct change){.label = label,
                         .detail = detail,
                         .time_ratio = ratio,
                         .verdict = verdict,
                         .base_ns = result_call_ns(base, before),
                         .head_ns = result_call_ns(head, after),
                         .in_doubt = doubt != NULL};
}

static const char *thread_counts(const struct run *run) {
  struct samples counts = {0};
  OWNED_INDEX struct index seen = {0};
  FOR_EACH (result, run->results) {
    if (index_add(&seen, &result->threads, sizeof result->threads, counts.count) == counts.count)
      samples_add(&counts, result->threads);
  }
  samples_sort(&counts);
  struct texts texts = {0};
  FOR_EACH (count, counts) texts_add(&texts, "%.0f", *count);
  const char *joined = texts_join(&texts, ",");
  free(texts.items);
  samples_free(&counts);
  return joined;
}

static void note_conditions(const struct pairing *pairing) {
  const struct run *base = pairing->base;
  const struct run *head = pairing->head;
  struct texts *notes = &pairing->comparison->notes;
  const char *const differences[] = {
      difference("subject", base->subject, head->subject),
      difference("CPU", base->machine.cpu, head->machine.cpu),
      difference("instruction set", base->machine.isa, head->machine.isa),
      difference("thread count", thread_counts(base), thread_counts(head))};
  for (size_t i = 0; i < COUNT_OF(differences); i++) {
    if (differences[i]) texts_add(notes, "The %s.", differences[i]);
  }
  if (head->interrupted) texts_add(notes, "Head's run was interrupted.");
  FOR_EACH (peer, pairing->peers_used) {
    if (*peer == head->subject) {
      texts_add(notes, "Shapes with no common peer show absolute times, and get no verdict.");
      continue;
    }
    texts_add(notes, "Changes come from each file's ratio to %s.", *peer);
    if (peer_difference(pairing, *peer))
      texts_add(notes, "The peer's %s.", peer_difference(pairing, *peer));
  }
}

// Two runs' errors are shared among their shapes, so the bounds are averaged, not narrowed.
static struct change overall_change(const struct pairing *pairing) {
  const struct estimate ratio = {.value = mean_change_of(&pairing->value),
                                 .low = mean_change_of(&pairing->low),
                                 .high = mean_change_of(&pairing->high)};
  if (ratio.value == 0) return (struct change){0};
  const enum verdict verdict = verdict_unpaired(ratio, pairing->comparison->threshold);
  const bool incomplete = pairing->comparison->only_in_base.count && verdict != VERDICT_SLOWER;
  return (struct change){"overall", keep(""),
                         pairing->in_doubt || incomplete ? VERDICT_INCONCLUSIVE : verdict, ratio,
                         .in_doubt = pairing->in_doubt};
}

// Of a case that a run has twice, the last counts.
static struct index index_results(const struct run *run) {
  struct index index = {0};
  for (size_t i = run->results.count; i-- > 0;) {
    const struct shape_key key = result_key(&run->results.items[i]);
    index_add(&index, &key, sizeof key, i);
  }
  return index;
}

struct comparison compare_runs(const struct run *base, const struct run *head, double threshold) {
  struct comparison comparison = {.date = head->date,
                                  .base_commit = base->commit,
                                  .head_commit = head->commit,
                                  .threshold = threshold};
  struct pairing pairing = {.base = base, .head = head, .comparison = &comparison};
  OWNED_INDEX struct index in_base = index_results(base);
  OWNED_INDEX struct index in_head = index_results(head);
  FOR_EACH (result, head->results) {
    const struct shape_key key = result_key(result);
    const size_t before = index_find(&in_base, &key, sizeof key);
    if (&head->results.items[index_find(&in_head, &key, sizeof key)] != result) continue;
    if (before == INDEX_MISSING) APPEND(&comparison.only_in_head, keep(result_label(result).text));
    if (before != INDEX_MISSING)
      APPEND(&comparison.shapes, compare_results(&pairing, &base->results.items[before], result));
  }
  const bool any_in_common = comparison.shapes.count > 0;
  FOR_EACH (result, base->results) {
    const struct shape_key key = result_key(result);
    if (index_find(&in_head, &key, sizeof key) != INDEX_MISSING) continue;
    const char *label = keep(result_label(result).text);
    APPEND(&comparison.only_in_base, label);
    if (any_in_common)
      APPEND(&comparison.shapes,
             (struct change){label, keep("head did not time it"), VERDICT_INCONCLUSIVE});
  }
  comparison.overall = overall_change(&pairing);
  note_conditions(&pairing);
  free(pairing.peers_used.items);
  return comparison;
}
