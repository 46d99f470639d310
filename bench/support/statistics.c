#include "bench/support/statistics.h"

#include "bench/support/support.h"

void samples_add(struct samples *samples, double value) { APPEND(samples, value); }

void samples_free(struct samples *samples) {
  free(samples->items);
  *samples = (struct samples){0};
}

static int ascending(const void *a, const void *b) {
  return compare_numbers(*(const double *)a, *(const double *)b);
}

static double *sorted_copy(const double *values, size_t count) {
  double *sorted = allocate(count, sizeof *values);
  if (values) memcpy(sorted, values, count * sizeof *values);
  qsort(sorted, count, sizeof *sorted, ascending);
  return sorted;
}

// The chance that exactly `below` of `count` values fall below the true median.
static double binomial(size_t count, size_t below) {
  int sign;  // plain lgamma writes it to a global
  const double n = (double)count;
  const double k = (double)below;
  return exp(lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign) -
             n * M_LN2);
}

struct estimate median_estimate(const double *values, size_t count, double confidence) {
  OWNED double *sorted = sorted_copy(values, count);
  size_t trimmed = 0;
  double miss = 2 * binomial(count, 0);
  while (2 * (trimmed + 1) < count && miss + 2 * binomial(count, trimmed + 1) <= 1 - confidence) {
    miss += 2 * binomial(count, ++trimmed);
  }
  return (struct estimate){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[trimmed],
                           sorted[count - 1 - trimmed], 1 - miss};
}

double median_of(const double *values, size_t count) {
  return median_estimate(values, count, 1).value;
}

double samples_quantile(const struct samples *samples, double share) {
  OWNED double *sorted = sorted_copy(samples->items, samples->count);
  return sorted[lround(share * (double)(samples->count - 1))];
}

static double *round_values(struct rounds rounds) {
  double *values = allocate(rounds.slow->count, sizeof *values);
  for (size_t i = 0; i < rounds.slow->count; i++)
    values[i] = rounds.slow->items[i] / (rounds.fast ? rounds.fast->items[i] : 1);
  return values;
}

struct samples rounds_batch_medians(struct rounds rounds) {
  OWNED double *values = round_values(rounds);
  struct samples medians = {0};
  size_t start = 0;
  FOR_EACH (end, *rounds.ends) {
    samples_add(&medians, median_of(values + start, (size_t)*end - start));
    start = (size_t)*end;
  }
  return medians;
}

struct estimate rounds_estimate(struct rounds rounds) {
  OWNED double *values = round_values(rounds);
  struct samples medians = rounds_batch_medians(rounds);
  struct estimate estimate = median_estimate(medians.items, medians.count, 0.95);
  samples_free(&medians);
  estimate.value = median_of(values, rounds.slow->count);
  estimate.low = fmin(estimate.low, estimate.value);
  estimate.high = fmax(estimate.high, estimate.value);
  return estimate;
}

static bool is_plausible(double number) { return number > 1e-12 && number < 1e12; }

bool estimate_holds(struct estimate e) {
  if (e.low == 0 && e.high == 0) return is_plausible(e.value);
  return is_plausible(e.low) && e.low <= e.value && e.value <= e.high && is_plausible(e.high);
}

struct estimate estimate_quotient(struct estimate over, struct estimate under) {
  over = estimate_bounded(over);
  under = estimate_bounded(under);
  return (struct estimate){.value = over.value / under.value,
                           .low = over.low / under.high,
                           .high = over.high / under.low};
}

void samples_sort(struct samples *samples) {
  if (samples->count) qsort(samples->items, samples->count, sizeof *samples->items, ascending);
}
