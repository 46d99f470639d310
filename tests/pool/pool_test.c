// The pool alone, with blocks that only count their visits. Linked with --wrap=syscall.
#include "pool/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pool/waiting.h"
#include "tests/support/check.h"

enum { MOST_BLOCKS = 500 };

struct tally {
  int threads;
  int visits[MOST_BLOCKS];  // not atomic: ThreadSanitizer then checks the pool's ordering
  atomic_int seatless_visits;
};

static _Thread_local int wake_calls;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
long __real_syscall(long number, ...);

long __wrap_syscall(long number, ...) {
  long argument[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) argument[i] = va_arg(list, long);
  va_end(list);
  wake_calls += number == SYS_futex && (int)argument[1] == FUTEX_WAKE_BITSET_PRIVATE;
  return __real_syscall(number, argument[0], argument[1], argument[2], argument[3], argument[4],
                        argument[5]);
}
// NOLINTEND(bugprone-reserved-identifier)

static void visit(struct pool_seat *seat, const void *context) {
  struct tally *tally = (struct tally *)context;
  for (int64_t block; pool_reserve(seat, &block);) {
    tally->visits[block]++;
    if (seat->thread >= tally->threads) tally->seatless_visits++;
    if (block % 16 == 0) sched_yield();
  }
}

static struct pool_team acquire(int threads) {
  return pool_acquire(&(struct pool_request){.origin.site = "here",
                                             .useful_threads = threads,
                                             .chosen_threads = threads,
                                             .worth_waking = true});
}

static void run_job(int threads, int64_t blocks) {
  const struct pool_team team = acquire(threads);
  struct tally tally = {.threads = team.threads};
  assert_int_equal(tally.threads, threads);
  pool_run(&team, &(struct pool_job){visit, &tally, &tally, blocks, threads});
  pool_release(&team);
  for (int i = 0; i < MOST_BLOCKS; i++) assert_int_equal(tally.visits[i], i < blocks);
  assert_int_equal(tally.seatless_visits, 0);
}

TEST(every_block_runs_once_and_only_on_the_threads_asked_for) {
  uint64_t seed = 1;
  for (int i = 0; i < 2000; i++) run_job((int)draw_size(&seed, 9), draw_size(&seed, MOST_BLOCKS));
}

TEST(a_thread_takes_its_own_blocks_and_then_the_largest_left) {
  struct pool_counter counter = {.ticket = 1, .chosen = 1};
  struct pool_seat seat = {.thread = 1, .threads = 2, .counter = &counter, .held = -1, .blocks = 6};
  const int64_t expected[] = {1, 3, 5, 2, 4};
  int64_t block;
  for (int i = 0; i < 5; i++) {
    assert_true(pool_reserve(&seat, &block));
    assert_int_equal(block, expected[i]);
  }
  assert_false(pool_reserve(&seat, &block));
}

TEST(a_second_caller_works_alone) {
  const struct pool_team first = acquire(3);
  assert_int_equal(first.threads, 3);
  assert_int_equal(acquire(3).threads, 1);
  pool_release(&first);
}

static struct activity take_activity(int thread) {
  return pool_take_activity(&(struct pool_team){.provider = POOL_OWN}, thread, now_ns());
}

static void wait_until_asleep(int threads) {
  for (int thread = 1; thread < threads; thread++) {
    while (!take_activity(thread).asleep) usleep(1000);
  }
}

TEST(one_system_call_wakes_64_threads) {
  run_job(64, MOST_BLOCKS);
  wait_until_asleep(64);
  wake_calls = 0;
  run_job(64, MOST_BLOCKS);
  assert_int_equal(wake_calls, 1);
  while (take_activity(63).wakeups == 0) usleep(1000);
}

TEST(a_workers_time_is_handed_out_once) {
  run_job(2, MOST_BLOCKS);
  const int64_t start_ns = now_ns();
  wait_until_asleep(2);
  int64_t asleep_ns = 0;
  for (int caller = 0; caller < 4; caller++) {
    usleep(2000);
    asleep_ns += take_activity(1).sleep_ns;
  }
  assert_in_range(asleep_ns, 1, now_ns() - start_ns);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_block_runs_once_and_only_on_the_threads_asked_for),
      cmocka_unit_test(a_thread_takes_its_own_blocks_and_then_the_largest_left),
      cmocka_unit_test(a_second_caller_works_alone),
      cmocka_unit_test(one_system_call_wakes_64_threads),
      cmocka_unit_test(a_workers_time_is_handed_out_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
