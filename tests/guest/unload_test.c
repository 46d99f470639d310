// Loads and unloads the drop-in library again and again.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gemmscope.h"
#include "tests/guest/host.h"
#include "tests/support/cblas.h"
#include "tests/support/check.h"
#include "tests/support/child.h"

enum { SIZE = 300 };

static const char path[] = LIBRARY;
static float ones[SIZE * SIZE];
static pthread_barrier_t turn;

#define LOOK_UP(library, name)     \
  __typeof__(name) *name##_loaded; \
  memcpy(&name##_loaded, &(void *){dlsym(library, #name)}, sizeof name##_loaded)

static void multiply(void *library) {
  static float result[SIZE * SIZE];
  LOOK_UP(library, gemmscope_set_num_threads);
  LOOK_UP(library, gemmscope_trace_start);
  LOOK_UP(library, cblas_sgemm);
  if (host_set_limit) host_set_limit(3);
  gemmscope_set_num_threads_loaded(3);
  for (int i = 0; i < SIZE * SIZE; i++) ones[i] = 1;
  gemmscope_trace_start_loaded(NULL);
  result[SIZE + 1] = 0;
  cblas_sgemm_loaded(GEMMSCOPE_COL_MAJOR, GEMMSCOPE_TRANS, GEMMSCOPE_NO_TRANS, SIZE, SIZE, SIZE, 1,
                     ones, SIZE, ones, SIZE, 0, result, SIZE);
  REQUIRE(result[SIZE + 1] == SIZE);
}

static void *load(void) {
  void *library = dlopen(path, RTLD_NOW);
  REQUIRE(library);
  return library;
}

static void unload(void *library) {
  REQUIRE(dlclose(library) == 0);
  REQUIRE(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static void do_nothing(void) {}

FRESH_TEST(unloading_leaves_no_thread_memory_or_fork_handler_behind) {
  enum { ROUNDS = 40, WORKSPACE_KIB = 4096 };
  int64_t early_kib = 0;
  for (int i = 0; i < ROUNDS; i++) {
    void *library = load();
    multiply(library);
    unload(library);
    host_work();
    if (i == 5) early_kib = own_status("VmSize");
  }
  REQUIRE(own_status("VmSize") < early_kib + WORKSPACE_KIB || SANITIZED);
  while (own_workers(NULL) > 0) sched_yield();  // a joined thread lingers in /proc for a moment
  REQUIRE(child_succeeds(child_start(do_nothing)));
}

static void *multiply_and_outlive(void *library) {
  multiply(library);
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
  return NULL;
}

FRESH_TEST(a_caller_may_exit_after_the_library_is_gone) {
  void *library = load();
  pthread_t caller;
  pthread_barrier_init(&turn, NULL, 2);
  REQUIRE(pthread_create(&caller, NULL, multiply_and_outlive, library) == 0);
  pthread_barrier_wait(&turn);
  unload(library);
  pthread_barrier_wait(&turn);
  pthread_join(caller, NULL);
}

static void load_and_multiply(void) {
  multiply(load());
  _exit(0);
}

FRESH_TEST(a_child_may_load_the_library_after_the_hosts_threads_were_lost_in_the_fork) {
  if (host_set_limit) host_set_limit(3);
  host_work();
  REQUIRE(child_succeeds(child_start(load_and_multiply)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unloading_leaves_no_thread_memory_or_fork_handler_behind),
      cmocka_unit_test(a_caller_may_exit_after_the_library_is_gone),
      cmocka_unit_test(a_child_may_load_the_library_after_the_hosts_threads_were_lost_in_the_fork),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
