// The rules of an explanation, on constructed records of one call.
#include "bench/explain/causes.h"

#include "tests/support/check.h"

// At this peak, the healthy call's arithmetic takes one thread `ideal_ns`.
static const double ideal_ns = 2e7;
static struct limits limits;
static struct call_group call;
static struct loss losses[CAUSE_COUNT];

static int make_healthy_call(void **state) {
  (void)state;
  limits = (struct limits){.peak_gflops = 100, .bandwidth = 20, .cores = 2};
  call = (struct call_group){.shape = shape_default(),
                             .plan = {.strategy = "tiles",
                                      .threads = 2,
                                      .threads_wanted = 2,
                                      .threads_allowed = 2,
                                      .blocks = 4,
                                      .tile_fill = 1},
                             .calls = 1};
  call.shape.call.rows = call.shape.call.depth = call.shape.call.cols = 1000;
  shape_complete(&call.shape);
  call.state_ns[STATE_KERNEL] = 1.05 * ideal_ns;
  return 0;
}

static int count_losses(void) {
  call.wall_ns = 0;
  for (int state = 0; state < STATE_COUNT; state++)
    call.wall_ns += call.state_ns[state] / call.plan.threads;
  const int count = find_losses(&call, &limits, losses);
  double shares = 0;
  for (int i = 0; i < count; i++) shares += losses[i].share;
  assert_true(shares <= 1);
  return count;
}

static void assert_first_is(const char *cause) {
  assert_true(count_losses() > 0);
  assert_string_equal(cause_names[losses[0].cause], cause);
}

TEST(a_healthy_call_has_no_loss) { assert_int_equal(count_losses(), 0); }

TEST(losses_come_largest_first_with_their_shares) {
  call.state_ns[STATE_PACK_LHS] = 0.6 * ideal_ns;
  call.state_ns[STATE_REDUCE] = 0.35 * ideal_ns;
  assert_int_equal(count_losses(), 2);
  assert_string_equal(cause_names[losses[0].cause], "packing");
  assert_string_equal(cause_names[losses[1].cause], "reducing");
  assert_true(fabs(losses[0].share - 0.3) < 1e-9);
}

TEST(a_slow_kernel_is_memory_bound_only_if_the_bandwidth_explains_it) {
  call.state_ns[STATE_KERNEL] = 3 * ideal_ns;
  assert_first_is("kernel below peak");
  limits.bandwidth = 0.4;
  assert_first_is("memory-bound");
}

TEST(page_faults_explain_only_the_time_that_they_can_have_taken) {
  call.state_ns[STATE_KERNEL] = 3 * ideal_ns;
  limits.page_fault_ns = 1000;
  call.page_faults = 100;
  assert_first_is("kernel below peak");
  call.page_faults = 20000;
  assert_first_is("page faults");
}

TEST(empty_lanes_are_ragged_tiles) {
  call.state_ns[STATE_KERNEL] = 2 * ideal_ns;
  call.plan.tile_fill = 0.5F;
  assert_first_is("ragged tiles");
}

TEST(idling_is_imbalance_unless_the_other_thread_had_no_core) {
  call.state_ns[STATE_IDLE] = ideal_ns;
  assert_first_is("load imbalance");
  call.state_ns[STATE_KERNEL] += ideal_ns;
  call.descheduled_ns = call.stalled_idle_ns = ideal_ns;
  assert_first_is("descheduled threads");
  assert_int_equal(count_losses(), 1);
}

TEST(a_late_worker_is_wake_up_unless_it_had_no_core) {
  call.state_ns[STATE_WAKE] = ideal_ns;
  call.found_asleep = 1;
  assert_first_is("wake-up");
  call.late_ns = ideal_ns;
  assert_first_is("descheduled threads");
}

TEST(an_unused_core_means_too_small_unless_the_call_wanted_it) {
  call.plan.threads = 1;
  assert_first_is("workers unavailable");
  call.plan.threads_wanted = 1;
  assert_first_is("too small to thread");
  call.plan.threads_allowed = 1;
  assert_int_equal(count_losses(), 0);
}

TEST(aliasing_needs_such_a_stride_and_a_gain_from_padding) {
  call.state_ns[STATE_KERNEL] = 2 * ideal_ns;
  limits.padded_speedup = 1.8;
  assert_first_is("kernel below peak");
  call.shape.call.leading[RHS] = 1024;
  assert_first_is("cache aliasing");
  limits.padded_speedup = 1;
  assert_first_is("kernel below peak");
}

TEST(a_stall_outside_the_blocks_is_descheduling_too) {
  static const enum state callers_states[] = {STATE_LEAVE, STATE_WAKE, STATE_IDLE};
  for (size_t i = 0; i < COUNT_OF(callers_states); i++) {
    struct traced_thread threads[2] = {{.joined = true}, {.joined = true}};
    threads[0].state_ns[STATE_KERNEL] = threads[1].state_ns[STATE_KERNEL] = 1e7;
    threads[0].state_ns[callers_states[i]] = threads[1].state_ns[STATE_IDLE] = 9e6;
    struct profile profile = {0};
    const struct call_group *group = profile_add_call(
        &profile, &(struct traced_call){
                      .wall_ns = 19e6, .shape = call.shape, .plan = call.plan, .threads = threads});
    assert_int_equal(find_losses(group, &limits, losses), 1);
    assert_int_equal(losses[0].cause, CAUSE_DESCHEDULED);
    profile_free(&profile);
  }
}

#define ON_A_CALL(test) cmocka_unit_test_setup(test, make_healthy_call)

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_A_CALL(a_healthy_call_has_no_loss),
      ON_A_CALL(losses_come_largest_first_with_their_shares),
      ON_A_CALL(a_slow_kernel_is_memory_bound_only_if_the_bandwidth_explains_it),
      ON_A_CALL(page_faults_explain_only_the_time_that_they_can_have_taken),
      ON_A_CALL(empty_lanes_are_ragged_tiles),
      ON_A_CALL(idling_is_imbalance_unless_the_other_thread_had_no_core),
      ON_A_CALL(a_late_worker_is_wake_up_unless_it_had_no_core),
      ON_A_CALL(a_stall_outside_the_blocks_is_descheduling_too),
      ON_A_CALL(an_unused_core_means_too_small_unless_the_call_wanted_it),
      ON_A_CALL(aliasing_needs_such_a_stride_and_a_gain_from_padding),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
