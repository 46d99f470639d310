// What the engine allocates, and what it does when it cannot. The linker sends its requests for
// memory and threads through the wrappers here.
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/support/check.h"
#include "tests/support/child.h"
#include "tests/support/sample.h"

static atomic_bool memory_fails, threads_fail;
static atomic_int requests;
static _Atomic int64_t mapped_bytes;
static int64_t largest_square;

static bool refused(void) {
  requests++;
  return memory_fails;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_mmap(void *at, size_t bytes, int access, int flags, int file, off_t offset);
int __real_munmap(void *at, size_t bytes);
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *old, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument);

void *__wrap_mmap(void *at, size_t bytes, int access, int flags, int file, off_t offset) {
  if (refused()) return MAP_FAILED;
  mapped_bytes += (int64_t)bytes;
  return __real_mmap(at, bytes, access, flags, file, offset);
}

int __wrap_munmap(void *at, size_t bytes) {
  mapped_bytes -= (int64_t)bytes;
  return __real_munmap(at, bytes);
}

void *__wrap_malloc(size_t bytes) { return refused() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t bytes) {
  return refused() ? NULL : __real_calloc(count, bytes);
}
void *__wrap_realloc(void *old, size_t bytes) {
  return refused() ? NULL : __real_realloc(old, bytes);
}
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return refused() ? NULL : __real_aligned_alloc(alignment, bytes);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument) {
  return refused() || threads_fail ? EAGAIN
                                   : __real_pthread_create(thread, attributes, body, argument);
}
// NOLINTEND(bugprone-reserved-identifier)

static void run_random_products(bool starved, bool may_allocate) {
  uint64_t seed = 1;
  for (int i = 0; i < 60; i++) {
    struct sample s = sample_random(&seed, (enum element_type)(i % TYPE_COUNT), 3000, 2e7);
    sample_open(&s);
    const int before = requests;
    memory_fails = starved;
    REQUIRE(sample_run(&s) == GEMMSCOPE_OK);
    memory_fails = false;
    REQUIRE(may_allocate || requests == before);
    REQUIRE(sample_is_right(&s));
    sample_close(&s);
  }
}

CHILD_TEST(the_steady_state_allocates_nothing) {
  gemmscope_set_num_threads(3);
  REQUIRE(sample_passes(sample_plain(TYPE_F32, 300, 300, 300)));
  run_random_products(false, false);
}

CHILD_TEST(results_are_right_when_no_thread_can_start) {
  gemmscope_set_num_threads(4);
  threads_fail = true;
  run_random_products(false, true);
  REQUIRE(own_workers(NULL) == 0);
}

CHILD_TEST(results_are_right_with_no_memory_traced_or_not) {
  gemmscope_set_num_threads(4);
  run_random_products(true, true);
  REQUIRE(gemmscope_trace_start(NULL) == GEMMSCOPE_OK);
  run_random_products(true, true);
  REQUIRE(mapped_bytes == 0);
}

static void *multiply_once(void *unused) {
  REQUIRE(sample_passes(sample_plain(TYPE_F32, 200, 200, 200)));
  REQUIRE(mapped_bytes > 0);
  return unused;
}

CHILD_TEST(a_callers_workspace_is_freed_when_it_exits) {
  gemmscope_set_num_threads(1);
  for (int i = 0; i < 5; i++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, multiply_once, NULL) == 0);
    pthread_join(thread, NULL);
    REQUIRE(mapped_bytes == 0);
  }
}

static int64_t mapped_after_square(int64_t size) {
  struct sample s = sample_plain(TYPE_F32, size, size, size);
  s.trans_b = true;
  REQUIRE(sample_passes(s));
  return mapped_bytes;
}

CHILD_TEST(workspace_is_under_8_mib_a_thread_whatever_the_size) {
  gemmscope_set_num_threads(2);
  const int64_t for_smaller = mapped_after_square(largest_square / 4);
  REQUIRE(for_smaller > 0 && for_smaller <= 2 * (8L << 20));
  REQUIRE(mapped_after_square(largest_square) <= for_smaller);  // an idle worker leaves
}

int main(int argc, char **argv) {
  if (argc != 2) return EXIT_FAILURE;
  largest_square = strtol(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_steady_state_allocates_nothing),
      cmocka_unit_test(results_are_right_when_no_thread_can_start),
      cmocka_unit_test(results_are_right_with_no_memory_traced_or_not),
      cmocka_unit_test(a_callers_workspace_is_freed_when_it_exits),
      cmocka_unit_test(workspace_is_under_8_mib_a_thread_whatever_the_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
