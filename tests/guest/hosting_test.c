// Life in somebody else's process: threads, forks, signals, small stacks and exits.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "tests/support/child.h"
#include "tests/support/observe.h"

static atomic_int calls_made;

static void multiply_on_all_threads(void) {
  REQUIRE(sample_passes(sample_plain(TYPE_F32, 200, 200, 200)));
}

static void wait_for_workers(int count) {
  while (own_workers(NULL) < count) usleep(1000);
}

static pthread_t start(void *(*body)(void *), void *argument) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static void *multiply_mixed_shapes(void *seed) {
  for (int i = 0; i < 20; i++)
    REQUIRE(sample_passes(sample_random(seed, (enum element_type)(i % TYPE_COUNT), 500, 4e6)));
  return NULL;
}

static void *multiply_forever(void *sample) {
  for (;; calls_made++) sample_run(sample);
  return NULL;
}

static void keep_another_thread_multiplying(void) {
  static struct sample busy;
  busy = sample_plain(TYPE_F32, 150, 150, 150);
  sample_open(&busy);
  gemmscope_set_num_threads(3);
  pthread_detach(start(multiply_forever, &busy));
  while (calls_made < 3) usleep(100);
}

CHILD_TEST(many_callers_are_all_right_and_share_one_pool) {
  enum { CALLERS = 16 };
  pthread_t callers[CALLERS];
  uint64_t seeds[CALLERS];
  gemmscope_set_num_threads(4);
  for (int i = 0; i < CALLERS; i++) {
    seeds[i] = (uint64_t)i;
    callers[i] = start(multiply_mixed_shapes, &seeds[i]);
  }
  for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
  multiply_on_all_threads();
  wait_for_workers(3);
  REQUIRE(own_workers(NULL) == 3);
}

static void multiply_with_new_workers(void) {
  REQUIRE(own_workers(NULL) == 0);
  multiply_on_all_threads();
  wait_for_workers(2);
  _exit(0);  // LeakSanitizer cannot check a process that lost threads in a fork
}

CHILD_TEST(parent_and_child_go_on_after_a_fork_between_calls) {
  gemmscope_set_num_threads(3);
  multiply_on_all_threads();
  wait_for_workers(2);
  REQUIRE(child_succeeds(child_start(multiply_with_new_workers)));
  multiply_on_all_threads();
}

CHILD_TEST(parent_and_child_go_on_after_a_fork_during_another_threads_call) {
  keep_another_thread_multiplying();
  wait_for_workers(2);
  for (int i = 0; i < 20; i++) REQUIRE(child_succeeds(child_start(multiply_with_new_workers)));
  for (const int before = calls_made; calls_made == before;) usleep(100);
}

static void exit_under_a_traced_call(void) {
  REQUIRE(gemmscope_trace_start(NULL) == GEMMSCOPE_OK);
  keep_another_thread_multiplying();
}

TEST(exit_while_a_call_runs_neither_hangs_nor_crashes) {
  for (int i = 0; i < 10; i++) {
    assert_true(child_succeeds(child_start(keep_another_thread_multiplying)));
    assert_true(child_succeeds(child_start(exit_under_a_traced_call)));
  }
}

static void *multiply_and_write_traces(void *seed) {
  REQUIRE(gemmscope_trace_start(NULL) == GEMMSCOPE_OK);
  multiply_mixed_shapes(seed);
  multiply_on_all_threads();
  REQUIRE(gemmscope_trace_write("small-stack.svg") == GEMMSCOPE_OK);
  REQUIRE(gemmscope_trace_write_stats("small-stack.txt", 1) == GEMMSCOPE_OK);
  return NULL;
}

CHILD_TEST(a_64_kib_stack_is_enough) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_t thread;
  uint64_t seed = 1;
  REQUIRE(pthread_create(&thread, &small, multiply_and_write_traces, &seed) == 0);
  pthread_join(thread, NULL);
}

CHILD_TEST(no_thread_starts_before_a_product_needs_it) {
  const int64_t threads = own_status("Threads");
  gemmscope_set_num_threads(4);
  REQUIRE(sample_passes(sample_plain(TYPE_F32, 40, 40, 40)));
  REQUIRE(own_status("Threads") == threads);
}

// A worker that kept spinning would never leave, and the child would be ended as hung.
CHILD_TEST(idle_workers_leave_and_come_back_when_needed) {
  gemmscope_set_num_threads(4);
  for (int i = 0; i < 2; i++) {
    struct sample s = sample_plain(TYPE_F32, 400, 400, 400);
    sample_open(&s);
    while (!observe(&s).helped) continue;
    sample_close(&s);
    while (i == 0 && own_workers(NULL) > 0) usleep(10000);
  }
}

CHILD_TEST(the_process_ends_after_pthread_exit_in_main) {
  if (SANITIZED) return;  // a sanitizer has threads and checks of its own
  gemmscope_set_num_threads(4);
  multiply_on_all_threads();
  pthread_exit(NULL);
}

static atomic_int faults_on_workers;

static void unprotect(int number, siginfo_t *fault, void *context) {
  (void)number, (void)context;
  char *address = fault->si_addr;
  mprotect(address - (uintptr_t)address % (size_t)getpagesize(), 1, PROT_READ | PROT_WRITE);
  faults_on_workers += gettid() != getpid();
}

CHILD_TEST(a_host_may_resolve_a_workers_page_faults) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, NULL);
  gemmscope_set_num_threads(3);
  struct sample s = sample_plain(TYPE_F32, 400, 400, 400);
  sample_open(&s);
  while (faults_on_workers == 0) {
    REQUIRE(mprotect(s.a.mapping, s.a.mapping_bytes, PROT_NONE) == 0);
    REQUIRE(sample_run(&s) == GEMMSCOPE_OK);
  }
  REQUIRE(sample_is_right(&s));
}

static pthread_barrier_t all_multiplied;

static void *multiply_once_and_stay(void *unused) {
  struct sample s = sample_plain(TYPE_F32, 48, 48, 48);
  s.trans_a = true;
  REQUIRE(sample_passes(s));
  pthread_barrier_wait(&all_multiplied);
  pthread_barrier_wait(&all_multiplied);
  return unused;
}

CHILD_TEST(a_hundred_callers_of_a_small_product_take_little_memory) {
  enum { CALLERS = 100, MOST_KIB = 30 << 10 };
  pthread_t callers[CALLERS];
  const int64_t before_kib = own_status("VmRSS");
  pthread_barrier_init(&all_multiplied, NULL, CALLERS + 1);
  for (int i = 0; i < CALLERS; i++) callers[i] = start(multiply_once_and_stay, NULL);
  pthread_barrier_wait(&all_multiplied);
  REQUIRE(own_status("VmRSS") - before_kib < MOST_KIB || SANITIZED);
  pthread_barrier_wait(&all_multiplied);
  for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
}

static void move_to(const cpu_set_t *mask) {
  REQUIRE(sched_setaffinity(0, sizeof *mask, mask) == 0);
  multiply_on_all_threads();
  pid_t worker = 0;
  wait_for_workers(1);
  own_workers(&worker);
  // Masks are read again after a tick of the clock, and a worker narrows its own for a moment.
  for (cpu_set_t its; sched_getaffinity(worker, sizeof its, &its) || !CPU_EQUAL(mask, &its);)
    multiply_on_all_threads();
}

CHILD_TEST(workers_and_the_thread_count_follow_the_mask_as_it_changes) {
  cpu_set_t all;
  cpu_set_t one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  const int default_threads = gemmscope_get_num_threads();
  for (int i = 0; i < 4; i++) {
    gemmscope_set_num_threads(2);
    move_to(i % 2 ? &all : &one);
    gemmscope_set_num_threads(0);
    REQUIRE(gemmscope_get_num_threads() == (i % 2 ? default_threads : 1));
  }
}

CHILD_TEST(workers_never_take_the_hosts_signals) {
  gemmscope_set_num_threads(4);
  multiply_on_all_threads();
  wait_for_workers(3);
  sigset_t fatal;
  sigset_t before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  REQUIRE(!sigismember(&before, SIGUSR1));
  kill(getpid(), SIGUSR1);  // would end the process on any thread that accepts it
  REQUIRE(sigwaitinfo(&fatal, NULL) == SIGUSR1);
}

CHILD_TEST(more_threads_than_cores_still_finish) {
  cpu_set_t one;
  cpu_set_t after;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  gemmscope_set_num_threads(32);
  for (int i = 0; i < 5; i++) REQUIRE(sample_passes(sample_plain(TYPE_F64, 300, 300, 300)));
  pid_t worker = 0;
  wait_for_workers(1);
  own_workers(&worker);
  REQUIRE(sched_getaffinity(worker, sizeof after, &after) == 0 && CPU_EQUAL(&one, &after));
  REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&one, &after));
}

int main(void) {
  unsetenv("OMP_NUM_THREADS");
  unsetenv("GEMMSCOPE_NUM_THREADS");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(many_callers_are_all_right_and_share_one_pool),
      cmocka_unit_test(parent_and_child_go_on_after_a_fork_between_calls),
      cmocka_unit_test(parent_and_child_go_on_after_a_fork_during_another_threads_call),
      cmocka_unit_test(exit_while_a_call_runs_neither_hangs_nor_crashes),
      cmocka_unit_test(a_64_kib_stack_is_enough),
      cmocka_unit_test(no_thread_starts_before_a_product_needs_it),
      cmocka_unit_test(idle_workers_leave_and_come_back_when_needed),
      cmocka_unit_test(the_process_ends_after_pthread_exit_in_main),
      cmocka_unit_test(a_host_may_resolve_a_workers_page_faults),
      cmocka_unit_test(a_hundred_callers_of_a_small_product_take_little_memory),
      cmocka_unit_test(workers_and_the_thread_count_follow_the_mask_as_it_changes),

      cmocka_unit_test(workers_never_take_the_hosts_signals),
      cmocka_unit_test(more_threads_than_cores_still_finish),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
