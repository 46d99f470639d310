// The gate's error rates, on seeded samples whose true change is known.
#include "bench/compare/sequential.h"
#include "tests/support/check.h"

enum { SHAPES = 20, COMPARISONS = 400 };
enum noise { QUIET, LOUD, HEAVY_TAILED, DRIFTING, NOISES };

struct world {
  uint64_t seed;
  enum noise noise;
  double change, first_shapes_change, drift;
  struct evidence trials[SHAPES];
};

// The logarithm of one side's time, whose median is the same for both sides.
static double log_time(struct world *world) {
  switch (world->noise) {
    case QUIET:
      return 0.01 * draw_normal(&world->seed);
    case LOUD:
      return 0.15 * draw_normal(&world->seed);
    case HEAVY_TAILED:
      return fmin(0.02 * fabs(tan(M_PI * draw_unit(&world->seed))), 5);
    default:
      world->drift += 0.03 * draw_normal(&world->seed) + 0.02;
      return world->drift + 0.01 * draw_normal(&world->seed);
  }
}

// The sides take turns at going first, as in a contest.
static bool sample(size_t index, void *context) {
  struct world *world = context;
  struct samples *changes = &world->trials[index].changes;
  const double first = log_time(world);
  const double second = log_time(world);
  const double change = index == 0 ? world->first_shapes_change : world->change;
  samples_add(changes, change * exp(changes->count % 2 ? first - second : second - first));
  return true;
}

static bool always(void *context) { return context != NULL; }

struct tally {
  int any_slower, first_slower, overall[4];
  size_t first_samples, last_samples;
};

static struct tally compare_many(enum noise noise, double change, double first_shapes_change) {
  struct tally tally = {0};
  for (uint64_t seed = 0; seed < COMPARISONS; seed++) {
    struct world world = {seed << 32, noise, change, first_shapes_change};
    struct experiment experiment = {world.trials, SHAPES, 0.05, sample, always, &world};
    assert_true(experiment_run(&experiment));
    bool slower = experiment.overall.verdict == VERDICT_SLOWER;
    for (int i = 0; i < SHAPES; i++) slower |= world.trials[i].verdict == VERDICT_SLOWER;
    tally.any_slower += slower;
    tally.first_slower += world.trials[0].verdict == VERDICT_SLOWER;
    tally.overall[experiment.overall.verdict]++;
    tally.first_samples += world.trials[0].changes.count;
    tally.last_samples += world.trials[SHAPES - 1].changes.count;
    experiment_free(&experiment);
  }
  return tally;
}

TEST(no_change_raises_an_alarm_in_under_one_comparison_in_a_hundred) {
  for (enum noise noise = QUIET; noise < NOISES; noise++) {
    assert_in_range(compare_many(noise, 1, 1).any_slower, 0, COMPARISONS / 100);
  }
}

TEST(a_change_of_half_the_threshold_raises_one_in_under_one_in_twenty) {
  for (enum noise noise = QUIET; noise < NOISES; noise++) {
    assert_in_range(compare_many(noise, 1.025, 1.025).any_slower, 0, COMPARISONS / 20);
  }
}

TEST(one_shape_slower_by_a_tenth_is_caught) {
  assert_int_equal(compare_many(QUIET, 1, 1.1).first_slower, COMPARISONS);
  assert_in_range(compare_many(HEAVY_TAILED, 1, 1.1).first_slower, COMPARISONS * 19 / 20,
                  COMPARISONS);
  assert_in_range(compare_many(DRIFTING, 1, 1.1).first_slower, COMPARISONS * 19 / 20, COMPARISONS);
}

TEST(same_and_faster_are_told_apart) {
  assert_int_equal(compare_many(QUIET, 1, 1).overall[VERDICT_SAME], COMPARISONS);
  assert_int_equal(compare_many(QUIET, 0.9, 0.9).overall[VERDICT_FASTER], COMPARISONS);
}

TEST(only_undecided_shapes_get_more_samples) {
  const struct tally tally = compare_many(QUIET, 1, 1.048);
  assert_true(tally.first_samples > 3 * tally.last_samples);
}

TEST(intervals_hold_the_median_as_often_as_they_claim) {
  enum { TRIES = 20000 };
  uint64_t seed = 1;
  for (size_t count = 3; count < 60; count += count / 2) {
    double values[60];
    struct estimate estimate = {0};
    int held = 0;
    for (int i = 0; i < TRIES; i++) {
      for (size_t j = 0; j < count; j++) values[j] = 1 / draw_unit(&seed);  // no mean; median 2
      estimate = median_estimate(values, count, 0.95);
      held += estimate.low < 2 && 2 < estimate.high;
    }
    assert_true(fabs((double)held / TRIES - estimate.confidence) < 0.01);
    assert_true(count < 6 || estimate.confidence >= 0.95);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_change_raises_an_alarm_in_under_one_comparison_in_a_hundred),
      cmocka_unit_test(a_change_of_half_the_threshold_raises_one_in_under_one_in_twenty),
      cmocka_unit_test(one_shape_slower_by_a_tenth_is_caught),
      cmocka_unit_test(same_and_faster_are_told_apart),
      cmocka_unit_test(only_undecided_shapes_get_more_samples),
      cmocka_unit_test(intervals_hold_the_median_as_often_as_they_claim),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
