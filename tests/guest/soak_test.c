// Eight callers, random shapes, changing thread counts, forks and the host's own work, for the
// seconds given.
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "call/clock.h"
#include "tests/guest/host.h"
#include "tests/support/check.h"
#include "tests/support/child.h"
#include "tests/support/sample.h"

enum { CALLERS = 8, ROUNDS = 6, MOST_THREADS = 6, GROWTH_ALLOWED_KIB = 8 << 10 };

static atomic_bool round_over;
static atomic_int products;

static void *call_until_told(void *seed) {
  do {
    if (draw_below(seed, 8) == 0)
      gemmscope_set_num_threads((int)draw_below(seed, MOST_THREADS + 1));
    REQUIRE(sample_passes(
        sample_random(seed, (enum element_type)draw_below(seed, TYPE_COUNT), 2000, 1e7)));
    products++;
  } while (!round_over);
  return NULL;
}

static void multiply_in_child(void) {
  REQUIRE(sample_passes(sample_plain(TYPE_F64, 150, 170, 130)));
  _exit(0);
}

// Callers come and go with each round, so memory is compared when only the workers are left.
FRESH_TEST(no_wrong_result_no_hang_and_flat_memory) {
  const char *text = getenv("SOAK_SECONDS");
  REQUIRE(text);
  const double seconds = strtod(text, NULL);
  // A thread that stays may move to huge pages at any time, which would pass for growth.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  mallopt(M_MMAP_THRESHOLD, 64 << 10);  // and so would what malloc keeps of the checks' own memory
  uint64_t seeds[CALLERS];
  for (int i = 0; i < CALLERS; i++) seeds[i] = (uint64_t)i << 32;
  if (host_set_limit) host_set_limit(3);
  gemmscope_set_num_threads(MOST_THREADS);
  REQUIRE(sample_passes(sample_plain(TYPE_F32, 700, 700, 700)));
  int64_t first_kib = 0;
  int forks = 0;
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t callers[CALLERS];
    round_over = false;
    for (int i = 0; i < CALLERS; i++) {
      REQUIRE(pthread_create(&callers[i], NULL, call_until_told, &seeds[i]) == 0);
    }
    const int64_t end_ns = now_ns() + (int64_t)(seconds * 1e9 / ROUNDS);
    for (; now_ns() < end_ns; usleep(20000)) {
      host_work();
      REQUIRE(sample_passes(sample_plain(TYPE_F32, 300, 300, 300)));
      // A sanitizer's allocator may be locked by another thread at the fork.
      if (!SANITIZED) REQUIRE(child_succeeds(child_start(multiply_in_child)) && ++forks);
    }
    round_over = true;
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    if (round == 1) first_kib = own_status("RssAnon");
  }
  const int64_t last_kib = own_status("RssAnon");
  printf("%d products, %d forks; resident: %d KiB, then %d KiB\n", products, forks, (int)first_kib,
         (int)last_kib);
  REQUIRE(SANITIZED || last_kib < first_kib + GROWTH_ALLOWED_KIB);
  REQUIRE(own_workers(NULL) < MOST_THREADS);
}

int main(int argc, char **argv) {
  if (argc != 2) return EXIT_FAILURE;
  setenv("SOAK_SECONDS", argv[1], 1);
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_wrong_result_no_hang_and_flat_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
