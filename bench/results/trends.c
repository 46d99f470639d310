#include "bench/results/trends.h"

#include "bench/support/index.h"

enum { FEWEST_FOR_NOISE = 5, LONGEST_DRIFT = 100, NAMED_A_STEP = 3, DRIFTS_NAMED = 5 };

// In standard deviations. A history has thousands of stretches, and chance must flag none.
static const double margin = 4;

// An interval reaches about this many standard deviations each way.
static const double interval_reach = 2.5;

static struct trend_point point_at(const struct trend *trend, size_t step) {
  size_t count = trend->points.count;
  while (count && trend->points.items[count - 1].step > step) count--;
  return count ? trend->points.items[count - 1] : (struct trend_point){0};
}

// A change that has a reason to be doubted, such as a new peer, moves no level. One that only lacks
// a peer is drawn, and flags nothing.
static void add_point(struct history *history, struct index *index, size_t at,
                      const struct change *change) {
  const struct step *step = &history->items[at];
  struct trends *trends = &history->trends;
  const size_t found = index_add(index, change->label, strlen(change->label), trends->count);
  if (found == trends->count) APPEND(trends, (struct trend){.label = change->label});
  struct trend *trend = &trends->items[found];
  if (!trend->points.count)
    APPEND(&trend->points, (struct trend_point){.step = step->base, .in_doubt = true});
  const struct trend_point last = trend->points.items[trend->points.count - 1];
  if (last.step == at) return;
  const bool moves = change->time_ratio.value > 0 && !(change->in_doubt && *change->detail);
  const struct estimate ratio = moves ? change->time_ratio : (struct estimate){1, 1, 1};
  const struct trend_point base = moves ? point_at(trend, step->base) : last;
  const double level = base.level + log(ratio.value);
  const double reach = log(ratio.high / ratio.low) / 2;
  // A stored run's error cancels in the next comparison. That of two sides timed together stays.
  const bool is_paired = comparison_is_paired(&step->comparison);
  struct trend_point point = {.step = at,
                              .level = level,
                              .low = level - hypot(base.passed_on, log(ratio.value / ratio.low)),
                              .high = level + hypot(base.passed_on, log(ratio.high / ratio.value)),
                              .reach = reach,
                              .passed_on = hypot(base.passed_on, is_paired ? reach : 0),
                              .is_chained = is_paired && step->base + 1 == at,
                              .in_doubt = !moves || change->in_doubt,
                              .verdict = change->verdict};
  point.change = point.in_doubt ? 0 : point.level - last.level;
  APPEND(&trend->points, point);
}

// The standard deviation of a change, by the median's measure, so that a few real ones do not
// count. 0 for a short history.
static double scatter_of(const struct trend *trend) {
  struct samples changes = {0};
  FOR_EACH (point, trend->points) {
    if (!point->in_doubt) samples_add(&changes, point->change);
  }
  double scatter = 0;
  if (changes.count >= FEWEST_FOR_NOISE) {
    const double middle = median_of(changes.items, changes.count);
    FOR_EACH (change, changes) *change = fabs(*change - middle);
    scatter = 1.4826 * median_of(changes.items, changes.count);
  }
  samples_free(&changes);
  return scatter;
}

// The gate's verdict stands where it was about that commit alone. Runs differ from day to day by
// more than their intervals, so there a step must also stand out from the history's own scatter.
static void find_steps(struct history *history, struct trend *trend, double scatter, double least) {
  FOR_EACH (point, trend->points) {
    point->is_regression = point->verdict == VERDICT_WRONG ||
                           (point->verdict == VERDICT_SLOWER &&
                            (point->is_chained || point->change > least + margin * scatter));
    history->items[point->step].regressions += point->is_regression;
  }
}

// Tries each stretch that ends at this point, has no regression, and owes under half of its growth
// to any one commit. Of those that pass, a longer one wins only by growing about as steadily.
static void find_drift_to(struct trend *trend, size_t end, double scatter, double least,
                          double *best_merit) {
  double sum = 0;
  double largest = 0;
  double chained_variance = 0;
  double end_variance = 0;
  for (size_t at = end; at > 0 && end - at < LONGEST_DRIFT; at--) {
    const struct trend_point *point = &trend->points.items[at];
    if (point->is_regression) return;
    const double deviation = fmax(scatter, point->reach / interval_reach);
    sum += point->change;
    largest = fmax(largest, point->change);
    if (point->is_chained) chained_variance += deviation * deviation;
    if (!point->is_chained) end_variance = fmax(end_variance, deviation * deviation);
    if (2 * largest >= sum || sum <= least + margin * sqrt(chained_variance + end_variance))
      continue;
    const double merit = sum / cbrt((double)(end - at + 1));
    if (merit <= *best_merit) continue;
    *best_merit = merit;
    trend->drift = (struct drift){point[-1].step, trend->points.items[end].step, sum};
  }
}

static struct label percent_of(double change) { return make_label("%+.1f%%", 100 * expm1(change)); }

struct regression {
  const struct trend *trend;
  const struct trend_point *point;
};

static int by_step_then_size(const void *first, const void *second) {
  const struct trend_point *a = ((const struct regression *)first)->point;
  const struct trend_point *b = ((const struct regression *)second)->point;
  if (a->step != b->step) return compare_numbers((double)a->step, (double)b->step);
  return a->verdict != b->verdict ? (int)b->verdict - (int)a->verdict
                                  : compare_numbers(b->change, a->change);
}

static void describe_step(struct history *history, const struct regression *found) {
  const struct step *step = &history->items[found->point->step];
  struct texts parts = {0};
  for (const struct regression *r = found;
       r < found + step->regressions && r < found + NAMED_A_STEP; r++) {
    texts_add(&parts, "%s %s", r->trend->label,
              r->point->verdict == VERDICT_WRONG ? "wrong" : percent_of(r->point->change).text);
  }
  if (step->regressions > NAMED_A_STEP)
    texts_add(&parts, "and %zu more", step->regressions - NAMED_A_STEP);
  const char *sentence =
      keep_format("Regression at %s: %s.", history_step_name(history, found->point->step),
                  texts_join(&parts, ", "));
  FOR_EACH (caveat, step->comparison.notes) {
    if (strstr(*caveat, "differs")) sentence = keep_format("%s %s", sentence, *caveat);
  }
  APPEND(&history->findings, sentence);
  free(parts.items);
}

static void describe_steps(struct history *history) {
  struct {
    struct regression *items;
    size_t count;
  } all = {0};
  FOR_EACH (trend, history->trends) {
    FOR_EACH (point, trend->points) {
      if (point->is_regression) APPEND(&all, (struct regression){trend, point});
    }
  }
  if (all.count) qsort(all.items, all.count, sizeof *all.items, by_step_then_size);
  for (size_t i = 0; i < all.count; i += history->items[all.items[i].point->step].regressions)
    describe_step(history, &all.items[i]);
  free(all.items);
}

static double concern_about(const struct trend *trend) {
  double concern = trend->drift.change;
  FOR_EACH (point, trend->points) {
    if (point->is_regression) concern += point->verdict == VERDICT_WRONG ? 1 : fabs(point->change);
  }
  return concern;
}

static int most_concerning_first(const void *a, const void *b) {
  const int order = compare_numbers(concern_about(b), concern_about(a));
  return order ? order
               : strverscmp(((const struct trend *)a)->label, ((const struct trend *)b)->label);
}

static void describe_drifts(struct history *history) {
  size_t count = 0;
  FOR_EACH (trend, history->trends) {
    const struct drift *drift = &trend->drift;
    if (drift->change == 0 || ++count > DRIFTS_NAMED) continue;
    texts_add(&history->findings, "Drift from %s to %s: %s %s, over %zu commits.",
              history_step_name(history, drift->from), history_step_name(history, drift->to),
              trend->label, percent_of(drift->change).text, drift->to - drift->from);
  }
  if (count > DRIFTS_NAMED)
    texts_add(&history->findings, "Drift in %zu more.", count - DRIFTS_NAMED);
}

void trends_find(struct history *history, double threshold) {
  OWNED_INDEX struct index index = {0};
  for (size_t at = 1; at < history->count; at++) {
    const struct comparison *comparison = &history->items[at].comparison;
    if (comparison->overall.label) add_point(history, &index, at, &comparison->overall);
    FOR_EACH (change, comparison->shapes) add_point(history, &index, at, change);
  }
  struct trends *trends = &history->trends;
  if (!trends->count) return;
  // One shape's few points may understate its scatter, so the usual shape's is a floor.
  OWNED double *scatters = allocate(trends->count, sizeof *scatters);
  for (size_t i = 0; i < trends->count; i++) scatters[i] = scatter_of(&trends->items[i]);
  const double usual = median_of(scatters, trends->count);
  for (size_t i = 0; i < trends->count; i++) {
    struct trend *trend = &trends->items[i];
    const double scatter = fmax(scatters[i], usual);
    find_steps(history, trend, scatter, log1p(threshold));
    double best_merit = 0;
    for (size_t end = 1; end < trend->points.count; end++)
      find_drift_to(trend, end, scatter, log1p(threshold), &best_merit);
  }
  qsort(trends->items, trends->count, sizeof *trends->items, most_concerning_first);
  describe_steps(history);
  describe_drifts(history);
}
