#include "bench/results/verdict.h"

#include <math.h>

static const double false_alarm_rate = 0.05;

const char *verdict_name(enum verdict verdict) {
  static const char *const names[] = {"inconclusive", "same",  "faster",
                                      "slower",       "wrong", "failed"};
  return names[verdict];
}

void mean_change_add(struct mean_change *mean, double change, double base_ns) {
  mean->count++;
  mean->logarithms += log(change);
  mean->base_ns += base_ns;
  mean->head_ns += base_ns * change;
}

double mean_change_of(const struct mean_change *mean) {
  if (mean->count == 0) return 0;
  return mean->base_ns > 0 ? mean->head_ns / mean->base_ns : exp(mean->logarithms / mean->count);
}

double verdict_confidence(size_t tests) {
  return 1 - false_alarm_rate / (double)(tests * MOST_LOOKS);
}

// The range of n samples misses the median with probability 2^(1 - n).
size_t verdict_first_look(double confidence) { return (size_t)ceil(1 - log2(1 - confidence)); }

static enum verdict judge(struct estimate change, double threshold, double margin) {
  if (change.value >= 1 + threshold && change.low > 1 + margin) return VERDICT_SLOWER;
  if (change.value <= 1 / (1 + threshold) && change.high < 1 / (1 + margin)) return VERDICT_FASTER;
  const bool within = change.low > 1 / (1 + threshold) && change.high < 1 + threshold;
  return within ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

enum verdict verdict_paired(struct estimate change, double threshold) {
  return judge(change, threshold, threshold / 2);
}

enum verdict verdict_unpaired(struct estimate change, double threshold) {
  return judge(change, threshold, threshold);
}
