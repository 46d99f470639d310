// Steps and drift, in seeded histories whose true course is known.
#include "bench/results/history.h"
#include "tests/support/check.h"

enum { HISTORIES = 60, COMMITS = 30, SHAPES = 44, DRIFT_FROM = 10, DRIFT_TO = 18 };

// A gate's errors add up from commit to commit. Those of stored runs do not, and are larger than
// their intervals say.
struct course {
  bool is_paired;
  double noise, drift, step;
};

static struct change change_at(int commit, int shape, struct course course, double error) {
  const bool drifts = shape == 0 && commit > DRIFT_FROM && commit <= DRIFT_TO;
  const double ratio = exp(error) * (drifts ? 1 + course.drift : 1) *
                       (shape == 1 && commit == 5 ? 1 + course.step : 1);
  const double reach = course.is_paired ? 1 + 3 * course.noise : 1.02;
  const struct estimate estimate = {ratio, ratio / reach, ratio * reach};
  return (struct change){
      .label = keep_format("shape %d", shape),
      .detail = "",
      .verdict = (course.is_paired ? verdict_paired : verdict_unpaired)(estimate, 0.05),
      .time_ratio = estimate,
      .processes = course.is_paired};
}

static struct history history_of(uint64_t seed, struct course course) {
  struct history history = {0};
  double errors[SHAPES] = {0};
  seed <<= 32;
  for (int commit = 1; commit < COMMITS; commit++) {
    struct step step = {.run = run_empty(), .has_comparison = true};
    step.comparison = (struct comparison){.date = "",
                                          .base_commit = keep_format("c%d", commit - 1),
                                          .head_commit = keep_format("c%d", commit)};
    for (int shape = 0; shape < SHAPES; shape++) {
      const double before = course.is_paired ? 0 : errors[shape];
      errors[shape] = course.noise * draw_normal(&seed);
      APPEND(&step.comparison.shapes, change_at(commit, shape, course, errors[shape] - before));
    }
    history_add(&history, &step);
  }
  history_finish(&history, 0.05);
  return history;
}

TEST(a_flat_noisy_history_is_not_flagged) {
  static const struct course courses[] = {{true, 0.01}, {true, 0.02}, {false, 0.01}, {false, 0.04}};
  for (size_t i = 0; i < COUNT_OF(courses); i++) {
    int flagged = 0;
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
      struct history history = history_of(seed, courses[i]);
      flagged += history.findings.count > 0;
      history_free(&history);
    }
    assert_in_range(flagged, 0, HISTORIES / 20);
  }
}

TEST(a_flat_historys_bands_hold_no_change_and_widen_only_along_a_chain) {
  for (int is_paired = 0; is_paired < 2; is_paired++) {
    struct history history = history_of(1, (struct course){is_paired, 0.005});
    int held = 0;
    FOR_EACH (trend, history.trends) {
      const struct trend_point *first = &trend->points.items[1];
      const struct trend_point *last = &trend->points.items[COMMITS - 1];
      held += last->low < 0 && last->high > 0;
      const double widening = (last->high - last->low) / (first->high - first->low);
      assert_int_equal(lround(widening * widening), is_paired ? COMMITS - 1 : 1);
    }
    assert_in_range(held, SHAPES - 2, SHAPES);
    history_free(&history);
  }
}

TEST(eight_commits_of_four_percent_are_a_drift) {
  static const struct course courses[] = {
      {true, 0.004, 0.04}, {false, 0.005, 0.04}, {false, 0.015, 0.04}};
  for (size_t i = 0; i < COUNT_OF(courses); i++) {
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
      struct history history = history_of(seed, courses[i]);
      const struct trend *first = history.trends.items;
      assert_string_equal(first->label, "shape 0");
      assert_in_range(lround(100 * expm1(first->drift.change)), 22, 50);
      assert_in_range(first->drift.from, DRIFT_FROM - 5, DRIFT_FROM + 3);
      assert_in_range(first->drift.to, DRIFT_TO - 3, DRIFT_TO + 5);
      assert_true(first[1].drift.change == 0);
      history_free(&history);
    }
  }
}

TEST(a_step_is_one_regression_and_no_drift) {
  for (uint64_t seed = 0; seed < HISTORIES; seed++) {
    struct history history = history_of(seed, (struct course){seed % 2, 0.01, .step = 0.25});
    assert_int_equal(history.findings.count, 1);
    assert_non_null(strstr(history.findings.items[0], "Regression at c5: shape 1 +"));
    history_free(&history);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_flat_noisy_history_is_not_flagged),
      cmocka_unit_test(a_flat_historys_bands_hold_no_change_and_widen_only_along_a_chain),
      cmocka_unit_test(eight_commits_of_four_percent_are_a_drift),
      cmocka_unit_test(a_step_is_one_regression_and_no_drift),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
