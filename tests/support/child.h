// Tests that need a process of their own, and what a process can find out about itself.
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// cmocka's assertions jump, so children and threads use this.
#define REQUIRE(condition) ((condition) ? (void)0 : child_fail(#condition, __FILE__, __LINE__))
_Noreturn void child_fail(const char *condition, const char *file, int line);

// Defines a test whose body runs in a forked child.
#define CHILD_TEST(name)                                                \
  static void name##_body(void);                                        \
  TEST(name) { assert_true(child_succeeds(child_start(name##_body))); } \
  static void name##_body(void)

// The same in a new image of the program, since a forked child borrows no threads.
#define FRESH_TEST(name)                                                \
  static void name##_body(void);                                        \
  TEST(name) { assert_true(child_succeeds(child_start_fresh(#name))); } \
  __attribute__((constructor)) static void name##_if_chosen(void) {     \
    child_run_if_chosen(#name, name##_body);                            \
  }                                                                     \
  static void name##_body(void)

pid_t child_start_fresh(const char *test);
void child_run_if_chosen(const char *test, void (*body)(void));

// The child ends with exit(0) after `body`, or is killed if it hangs.
pid_t child_start(void (*body)(void));
bool child_succeeds(pid_t child);

// A number from /proc/self/status, such as "Threads" or "VmRSS" (in KiB).
int64_t own_status(const char *field);

// Threads named like the pool's. Those still starting up are not named yet.
int own_workers(pid_t *last_worker);

#endif
