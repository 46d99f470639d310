#include "bench/results/gate.h"

static int status_of(const struct change *change, bool is_strict) {
  if (verdict_is_regression(change->verdict) ||
      (is_strict && change->verdict == VERDICT_INCONCLUSIVE)) {
    return EXIT_FINDING;
  }
  return change->verdict == VERDICT_FAILED ? EXIT_TROUBLE : 0;
}

int gate_status(const struct comparison *comparison) {
  int status =
      comparison->overall.label ? status_of(&comparison->overall, comparison->is_strict) : 0;
  FOR_EACH (change, comparison->shapes) {
    const int own = status_of(change, comparison->is_strict);
    if (own && status != EXIT_FINDING) status = own;
  }
  return status;
}

static size_t count_of(const struct comparison *comparison, enum verdict verdict) {
  size_t count = 0;
  FOR_EACH (change, comparison->shapes) count += change->verdict == verdict;
  return count;
}

// Why the gate went as it did, where the counts of shapes do not say.
static const char *qualification(const struct comparison *comparison) {
  const struct change *overall = &comparison->overall;
  if (overall->label && status_of(overall, comparison->is_strict))
    return keep_format("; the whole is %s", verdict_name(overall->verdict));
  const bool is_unproven =
      2 * count_of(comparison, VERDICT_INCONCLUSIVE) > comparison->shapes.count;
  return is_unproven && !gate_status(comparison)
             ? "; that proves little, and --strict would fail it"
             : "";
}

const char *gate_headline(const struct comparison *comparison) {
  static const enum verdict order[] = {VERDICT_WRONG,        VERDICT_FAILED, VERDICT_SLOWER,
                                       VERDICT_INCONCLUSIVE, VERDICT_FASTER, VERDICT_SAME};
  struct texts parts = {0};
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    const size_t count = count_of(comparison, order[i]);
    if (count) texts_add(&parts, "%zu %s", count, verdict_name(order[i]));
  }
  const char *headline = keep_format(
      "%s: of %s, at a threshold of %g%%: %s%s.", gate_status(comparison) ? "FAIL" : "PASS",
      count_label((double)comparison->shapes.count, "shape").text, 100 * comparison->threshold,
      texts_join(&parts, ", "), qualification(comparison));
  free(parts.items);
  return headline;
}

static bool is_worse(const struct change *a, const struct change *b, bool is_strict) {
  const bool fails = status_of(a, is_strict) != 0;
  if (fails != (status_of(b, is_strict) != 0)) return fails;
  if (fails && a->verdict != b->verdict) return a->verdict > b->verdict;
  return a->time_ratio.value > b->time_ratio.value;
}

size_t gate_worst(const struct comparison *comparison, const struct change *worst[WORST_SHOWN]) {
  size_t count = 0;
  FOR_EACH (change, comparison->shapes) {
    size_t at = count;
    for (; at > 0 && is_worse(change, worst[at - 1], comparison->is_strict); at--) {
      if (at < WORST_SHOWN) worst[at] = worst[at - 1];
    }
    if (at < WORST_SHOWN) worst[at] = change;
    count += count < WORST_SHOWN;
  }
  size_t failing = 0;
  while (failing < count && status_of(worst[failing], comparison->is_strict)) failing++;
  return failing ? failing : count;
}
