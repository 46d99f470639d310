// What bench try finds, on seeded run times whose true ratio is known.
#include "bench/programs/trial.h"

#include "tests/support/check.h"

enum { TRIALS = 400, MOST_ROUNDS = 60, ROUNDS_A_LOOK = 4 };

// Mostly within 5%, and now and then far slower.
static double run_ns(uint64_t *seed) {
  return 1e9 * (1 + 0.05 * draw_unit(seed)) * (draw_below(seed, 10) ? 1 : 1 + draw_unit(seed));
}

// Stops at the first look that finds a difference, which is the worst that stopping early can do.
static struct candidate judged(uint64_t *seed, double speedup, int rounds) {
  struct samples as_is = {0};
  struct candidate candidate = {.finding = FINDING_NONE};
  for (int round = 1; round <= rounds; round++) {
    samples_add(&as_is, run_ns(seed));
    samples_add(&candidate.wall_ns, run_ns(seed) / speedup);
    if (round % ROUNDS_A_LOOK) continue;
    candidate_judge(&candidate, &as_is);
    if (candidate.finding == FINDING_FASTER || candidate.finding == FINDING_SLOWER) break;
  }
  samples_free(&as_is);
  samples_free(&candidate.wall_ns);
  return candidate;
}

static void the_same_speed_is_no_difference(void **state) {
  (void)state;
  uint64_t seed = 1;
  int alarms = 0;
  for (int i = 0; i < TRIALS; i++) alarms += judged(&seed, 1, MOST_ROUNDS).finding != FINDING_NONE;
  assert_in_range(alarms, 0, TRIALS / 50);
}

static void a_fifth_either_way_is_found_within_the_interval(void **state) {
  (void)state;
  uint64_t seed = 2;
  int found = 0;
  for (int i = 0; i < TRIALS; i++) {
    const double speedup = i % 2 ? 1.2 : 0.8;
    const struct candidate c = judged(&seed, speedup, MOST_ROUNDS);
    found += c.finding == (i % 2 ? FINDING_FASTER : FINDING_SLOWER) && c.speedup.low <= speedup &&
             speedup <= c.speedup.high;
  }
  assert_in_range(found, TRIALS * 95 / 100, TRIALS);
}

static void four_rounds_tell_nothing(void **state) {
  (void)state;
  uint64_t seed = 3;
  assert_int_equal(judged(&seed, 3, 4).finding, FINDING_UNSURE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_same_speed_is_no_difference),
      cmocka_unit_test(a_fifth_either_way_is_found_within_the_interval),
      cmocka_unit_test(four_rounds_tell_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
