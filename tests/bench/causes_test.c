// The rules of an explanation, on constructed records of one call.
#include "bench/explain/causes.h"

#include "tests/support/check.h"

// At this peak, the healthy call's arithmetic takes one thread `ideal_ns`.
static const double ideal_ns = 2e7;
static struct limits limits;
static struct call_group call;
static struct losses losses;

static int make_healthy_call(void **state) {
  (void)state;
  limits =
      (struct limits){.peak_gflops = 100, .bandwidth = 20, .cores = 2, .unit = unit_for(ideal_ns)};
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
  find_traced_losses(&call, &limits, &losses);
  double shares = 0;
  for (size_t i = 0; i < losses.count; i++) shares += losses.items[i].share;
  assert_true(shares <= 1);
  return (int)losses.count;
}

static void assert_first_is(const char *cause) {
  assert_true(count_losses() > 0);
  assert_string_equal(cause_styles[losses.items[0].cause].name, cause);
}

TEST(a_healthy_call_has_no_loss) { assert_int_equal(count_losses(), 0); }

TEST(losses_come_largest_first_with_their_shares) {
  call.state_ns[STATE_PACK_LHS] = 0.6 * ideal_ns;
  call.state_ns[STATE_REDUCE] = 0.35 * ideal_ns;
  assert_int_equal(count_losses(), 2);
  assert_string_equal(cause_styles[losses.items[0].cause].name, "packing");
  assert_string_equal(cause_styles[losses.items[1].cause].name, "reducing");
  assert_true(fabs(losses.items[0].share - 0.3) < 1e-9);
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

TEST(aliasing_is_likely_only_until_padding_has_been_tried) {
  call.state_ns[STATE_KERNEL] = 2 * ideal_ns;
  assert_first_is("kernel below peak");
  call.shape.call.leading[RHS] = 1024;
  assert_first_is("cache aliasing");
  limits.speedups[REMEDY_PADDING] = 1;
  assert_first_is("kernel below peak");
  limits.speedups[REMEDY_PADDING] = 1.8;
  assert_first_is("cache aliasing");
}

TEST(misalignment_is_likely_only_for_an_operand_read_in_place_and_until_it_is_tried) {
  call.state_ns[STATE_KERNEL] = 1.3 * ideal_ns;
  call.plan.tile[RHS] = 6;
  call.plan.slab_depth = 300;
  call.misaligned_ns[LHS] = 0.65 * ideal_ns;
  assert_first_is("misaligned operands");
  call.plan.packs[LHS] = true;
  assert_first_is("kernel below peak");
  call.plan.packs[LHS] = false;
  limits.speedups[REMEDY_ALIGNMENT] = 1;
  assert_first_is("kernel below peak");
}

TEST(subnormals_are_blamed_only_for_a_slow_kernel) {
  call.subnormal_ns = 0.525 * ideal_ns;
  assert_int_equal(count_losses(), 0);
  call.state_ns[STATE_KERNEL] = 100 * ideal_ns;
  call.subnormal_ns = 50 * ideal_ns;
  assert_first_is("subnormal operands");
  call.plan.strategy = "tiny";
  call.plan.threads = call.plan.threads_wanted = 1;
  call.subnormal_ns *= 2;
  assert_first_is("subnormal operands");
}

TEST(threads_on_one_core_are_confined_and_not_just_late) {
  call.state_ns[STATE_WAKE] = call.late_ns = 1.05 * ideal_ns;
  assert_first_is("descheduled threads");
  call.plan.cores = 1;
  assert_first_is("threads confined to one core");
  assert_int_equal(count_losses(), 1);
}

TEST(bytes_that_need_a_quarter_of_the_time_are_not_the_bound) {
  call.state_ns[STATE_KERNEL] = 3 * ideal_ns;
  limits.bandwidth = compulsory_bytes(&call.shape.call) / (1.5 * ideal_ns / 4);
  count_losses();
  for (size_t i = 0; i < losses.count; i++)
    assert_int_not_equal(losses.items[i].cause, CAUSE_MEMORY);
}

TEST(a_sampled_librarys_losses_are_its_phases_and_its_unused_cores) {
  struct scope scope = {.shares = {0.7, 0.3}, .threads = 2, .packer_name = ""};
  struct sampled_call sampled = {&call.shape, &scope, ideal_ns / 2 / 0.7, 2};
  find_sampled_losses(&sampled, &limits, &losses);
  assert_true(losses.count == 1 && losses.items[0].cause == CAUSE_PACKING);
  assert_true(fabs(losses.items[0].share - 0.3) < 1e-9);
  sampled.time_ns *= 2;
  scope.on_one_cpu = true;
  find_sampled_losses(&sampled, &limits, &losses);
  assert_true(losses.count == 2 && losses.items[0].cause == CAUSE_CONFINED);
  scope.on_one_cpu = false;
  scope.threads = 1;
  find_sampled_losses(&sampled, &limits, &losses);
  assert_true(losses.count == 2 && losses.items[0].cause == CAUSE_ONE_THREAD);
}

TEST(every_remedy_is_a_valid_change_of_its_own_kind) {
  uint64_t seed = 1;
  for (int i = 0; i < 2000; i++) {
    struct shape shape = shape_default();
    shape.call.rows = draw_size(&seed, 3000);
    shape.call.depth = draw_size(&seed, 3000);
    shape.call.cols = draw_size(&seed, 3000);
    shape.call.transposed[LHS] = i & 1;
    shape.call.row_major = i & 2;
    shape.pad = shape.offset = i % 5;
    shape_complete(&shape);
    const int threads = (int)draw_size(&seed, 16);
    const struct remedies remedies = remedies_for(&shape, threads, 8);
    assert_in_range(remedies.count, 1, MOST_REMEDIES);
    for (const struct remedy *r = remedies.items; r < remedies.items + remedies.count; r++) {
      for (enum side m = LHS; m < MATRICES; m++)
        assert_true(r->shape.call.leading[m] >= call_storage(&r->shape.call, m).length);
      assert_int_equal(r->threads != threads, r->kind == REMEDY_THREADS);
      assert_int_equal(r->shape.offset != shape.offset, r->kind == REMEDY_ALIGNMENT);
      assert_int_equal(call_operations(&r->shape.call) > call_operations(&shape.call),
                       r->kind == REMEDY_ROUNDING);
    }
  }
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
    find_traced_losses(group, &limits, &losses);
    assert_int_equal(losses.count, 1);
    assert_int_equal(losses.items[0].cause, CAUSE_DESCHEDULED);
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
      ON_A_CALL(aliasing_is_likely_only_until_padding_has_been_tried),
      ON_A_CALL(misalignment_is_likely_only_for_an_operand_read_in_place_and_until_it_is_tried),
      ON_A_CALL(subnormals_are_blamed_only_for_a_slow_kernel),
      ON_A_CALL(threads_on_one_core_are_confined_and_not_just_late),
      ON_A_CALL(bytes_that_need_a_quarter_of_the_time_are_not_the_bound),
      ON_A_CALL(a_sampled_librarys_losses_are_its_phases_and_its_unused_cores),
      ON_A_CALL(every_remedy_is_a_valid_change_of_its_own_kind),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
