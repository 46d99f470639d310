// Whose threads run the blocks, in each kind of host. Products go through the drop-in library.
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/guest/host.h"
#include "tests/support/check.h"
#include "tests/support/child.h"
#include "tests/support/observe.h"

enum { THREADS = 3 };

static struct sample large(void) {
  struct sample s = sample_plain(TYPE_F32, 500, 300, 500);
  sample_open(&s);
  return s;
}

static void allow(int threads) {
  if (host_set_limit) host_set_limit(threads);
  if (!host_set_limit) gemmscope_set_num_threads(threads);
}

static bool ran_on(const struct sample *s, const char *provider, int threads) {
  const struct observed seen = observe(s);
  return sample_is_right(s) && seen.threads == threads && strcmp(seen.provider, provider) == 0;
}

static void multiply_and_check(void) {
  REQUIRE(sample_passes(sample_plain(TYPE_F64, 300, 300, 300)));
}

static void *run_on_hosts_threads(void *unused) {
  struct sample s = large();
  allow(1);
  REQUIRE(ran_on(&s, "", 1));
  void *alone = sample_copy_result(&s);
  for (int threads = 2; threads <= THREADS; threads++) {
    allow(threads);
    host_work();
    REQUIRE(ran_on(&s, host_provider, threads));
    while (!observe(&s).helped) continue;
    REQUIRE(memcmp(alone, s.c.data, s.c.bytes) == 0);
  }
  allow(1);
  REQUIRE(ran_on(&s, "", 1));
  REQUIRE(!host_set_limit || own_workers(NULL) == 0);
  free(alone);
  return unused;
}

FRESH_TEST(blocks_run_on_the_hosts_threads_within_its_limit_with_the_same_bits) {
  run_on_hosts_threads(NULL);
}

FRESH_TEST(so_they_do_for_a_thread_other_than_main) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, run_on_hosts_threads, NULL) == 0);
  pthread_join(thread, NULL);
}

FRESH_TEST(our_setting_wins_and_the_host_is_never_asked_for_more_than_it_has) {
  struct sample s = large();
  allow(2);
  gemmscope_set_num_threads(1);
  REQUIRE(ran_on(&s, "", 1));
  gemmscope_set_num_threads(2);
  REQUIRE(ran_on(&s, host_provider, 2));
  gemmscope_set_num_threads(5);
  REQUIRE(ran_on(&s, "own", 5));
}

FRESH_TEST(a_call_from_each_of_the_hosts_threads_does_not_hang) {
  if (!host_on_each_thread) return;
  allow(2);
  for (int i = 0; i < 20; i++) host_on_each_thread(2, multiply_and_check);
}

static void require_to_work_alone(void) {
  gemmscope_plan plan;
  gemmscope_get_plan(4, GEMMSCOPE_COL_MAJOR, GEMMSCOPE_NO_TRANS, GEMMSCOPE_NO_TRANS, 900, 900, 900,
                     &plan);
  REQUIRE(plan.threads == 1);
  multiply_and_check();
}

FRESH_TEST(a_call_inside_a_parallel_region_works_alone) {
  if (strcmp(host_provider, "openmp") != 0) return;
  gemmscope_set_num_threads(4);
  host_on_each_thread(2, require_to_work_alone);
  REQUIRE(own_workers(NULL) == 0);
}

FRESH_TEST(bound_threads_keep_all_their_cores) {
  if (strcmp(host_provider, "openmp") != 0) return;
  cpu_set_t all;
  REQUIRE(sched_getaffinity(getppid(), sizeof all, &all) == 0);
  if (!getenv("OMP_PROC_BIND")) {
    setenv("OMP_PROC_BIND", "true", 1);
    execl("/proc/self/exe", "bound", (char *)NULL);
  }
  struct sample s = large();
  allow(2);
  REQUIRE(ran_on(&s, "openmp", 2));
  gemmscope_set_num_threads(THREADS);
  REQUIRE(ran_on(&s, "own", THREADS));
  pid_t worker = 0;
  while (!own_workers(&worker)) usleep(100);
  for (cpu_set_t its; sched_getaffinity(worker, sizeof its, &its) || !CPU_EQUAL(&all, &its);)
    usleep(100);
}

static void require_usual_arithmetic(void) {
  volatile float third = 1;
  third /= 3;
  REQUIRE(third == 0x1.555556p-2F && !fetestexcept(FE_OVERFLOW));
}

FRESH_TEST(helpers_round_as_the_caller_does_and_get_their_own_mode_back) {
  struct sample s = large();
  allow(THREADS);
  host_work();
  REQUIRE(sample_run(&s) == GEMMSCOPE_OK);
  void *nearest = sample_copy_result(&s);
  fesetround(FE_DOWNWARD);
  allow(1);
  REQUIRE(sample_run(&s) == GEMMSCOPE_OK);
  void *downward = sample_copy_result(&s);
  allow(THREADS);
  while (!observe(&s).helped) continue;
  REQUIRE(memcmp(downward, s.c.data, s.c.bytes) == 0 && memcmp(downward, nearest, s.c.bytes) != 0);
  fesetround(FE_TONEAREST);
  if (host_on_each_thread) host_on_each_thread(THREADS, require_usual_arithmetic);
  free(nearest);
  free(downward);
}

// Only the middle element of C overflows, so the flag is a helper's whenever that block is.
FRESH_TEST(a_helpers_exception_flags_reach_the_caller_and_only_the_caller) {
  struct sample s = large();
  matrix_set(&s.a, s.rows / 2, 0, 1e30);
  matrix_set(&s.b, 0, s.cols / 2, 1e30);
  allow(THREADS);
  host_work();
  do {
    feclearexcept(FE_ALL_EXCEPT);
  } while (!observe(&s).helper_had_middle_element);
  REQUIRE(fetestexcept(FE_OVERFLOW));
  feclearexcept(FE_ALL_EXCEPT);
  if (host_on_each_thread) host_on_each_thread(THREADS, require_usual_arithmetic);
}

static void multiply_in_child(void) {
  if (strcmp(host_provider, "openmp") == 0) allow(THREADS);  // LLVM's runtime starts afresh
  struct sample s = large();
  REQUIRE(ran_on(&s, "own", THREADS));
  _exit(0);
}

static atomic_bool forks_done;

static void *fork_often(void *unused) {
  if (strcmp(host_provider, "openmp") == 0) allow(THREADS);  // each thread has a limit of its own
  for (int i = 0; i < 30; i++) REQUIRE(child_succeeds(child_start(multiply_in_child)));
  forks_done = true;
  return unused;
}

FRESH_TEST(a_fork_during_a_call_hangs_neither_parent_nor_child) {
  struct sample s = large();
  allow(THREADS);
  host_work();
  REQUIRE(ran_on(&s, host_provider, THREADS));
  pthread_t forker;
  REQUIRE(pthread_create(&forker, NULL, fork_often, NULL) == 0);
  while (!forks_done) sample_run(&s);
  pthread_join(forker, NULL);
  REQUIRE(ran_on(&s, host_provider, THREADS));
  REQUIRE(child_succeeds(child_start(multiply_in_child)));
  host_work();
}

FRESH_TEST(a_program_that_forks_before_using_its_threads_can_still_use_them_in_the_child) {
  struct sample s = large();
  allow(THREADS);
  for (int i = 0; i < 2; i++) {
    REQUIRE(ran_on(&s, host_provider, THREADS));
    REQUIRE(child_succeeds(child_start(host_work)));
  }
}

static void *exit_soon(void *unused) {
  (void)unused;
  usleep(20000);
  exit(0);
}

FRESH_TEST(an_exit_during_a_call_does_not_hang) {
  struct sample s = large();
  allow(THREADS);
  sample_run(&s);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, exit_soon, NULL) == 0);
  for (;;) sample_run(&s);
}

int main(void) {
  setenv("OMP_NUM_THREADS", "4", 1);  // so that neither the cores nor a quota cap the threads
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_run_on_the_hosts_threads_within_its_limit_with_the_same_bits),
      cmocka_unit_test(so_they_do_for_a_thread_other_than_main),
      cmocka_unit_test(our_setting_wins_and_the_host_is_never_asked_for_more_than_it_has),
      cmocka_unit_test(a_call_from_each_of_the_hosts_threads_does_not_hang),
      cmocka_unit_test(a_call_inside_a_parallel_region_works_alone),
      cmocka_unit_test(bound_threads_keep_all_their_cores),
      cmocka_unit_test(helpers_round_as_the_caller_does_and_get_their_own_mode_back),
      cmocka_unit_test(a_helpers_exception_flags_reach_the_caller_and_only_the_caller),
      cmocka_unit_test(a_fork_during_a_call_hangs_neither_parent_nor_child),
      cmocka_unit_test(
          a_program_that_forks_before_using_its_threads_can_still_use_them_in_the_child),
      cmocka_unit_test(an_exit_during_a_call_does_not_hang),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
