// Medians, and intervals for them that assume nothing about the distribution. Pure functions.
#ifndef BENCH_SUPPORT_STATISTICS_H
#define BENCH_SUPPORT_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

struct samples {
  double *items;
  size_t count;
};

struct estimate {
  double value, low, high;
  double confidence;  // that the true median lies between low and high
};

void samples_add(struct samples *samples, double value);
void samples_free(struct samples *samples);

// Both need at least one value, and leave the values as they are.
double median_of(const double *values, size_t count);

// The narrowest pair of order statistics with at least this confidence (the sign test's interval).
// With too few values it is their whole range, at the lower confidence that this has.
struct estimate median_estimate(const double *values, size_t count, double confidence);

// Rounds are timed in batches, each in fresh processes. `ends` has the rounds so far after each.
struct rounds {
  const struct samples *slow, *fast;  // with no `fast`, the values are slow's own
  const struct samples *ends;
};

// Each batch's median of slow / fast. The caller frees it.
struct samples rounds_batch_medians(struct rounds rounds);

// The median over all rounds of the same, with a 95% interval over the batches.
struct estimate rounds_estimate(struct rounds rounds);

// An estimate with no interval gets an empty one.
static inline struct estimate estimate_bounded(struct estimate e) {
  return e.low > 0 ? e : (struct estimate){.value = e.value, .low = e.value, .high = e.value};
}

// Whether a stored value is plausible, and inside its interval if it has one.
bool estimate_holds(struct estimate e);

// With the widest bounds that theirs allow.
struct estimate estimate_quotient(struct estimate over, struct estimate under);

void samples_sort(struct samples *samples);

// The value that this share of the samples is under.
double samples_quantile(const struct samples *samples, double share);

#endif
