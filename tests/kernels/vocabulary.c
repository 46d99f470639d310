// Checks one vocabulary header, VOCABULARY, against scalar arithmetic. Compiled with that
// instruction set's flags, so nothing here may run before the CPU is known to have it.
#define VECTOR_BYTES 16
#include VOCABULARY

#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/check.h"

static void check_edges(void) {
  const size_t page = (size_t)getpagesize();
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
  for (int lanes = 1; lanes <= LANES; lanes++) {
    real *last = (real *)(pages + page) - lanes;
    for (int i = 0; i < lanes; i++) last[i] = (real)i;
    const vec loaded = vec_load_edge(last, vec_edge_of(lanes), -7);
    for (int i = 0; i < LANES; i++) assert_true(loaded[i] == (real)(i < lanes ? i : -7));
    vec_store_edge(last, loaded + vec_broadcast(100), vec_edge_of(lanes));
    for (int i = 0; i < lanes; i++) assert_true(last[i] == (real)(i + 100));
  }
  munmap(pages, 2 * page);
}

static void check_arithmetic(real numbers[LANES + 4][LANES + 4]) {
  const vec v[4] = {vec_load(numbers[0] + 1), vec_load(numbers[1]), vec_load(numbers[2]),
                    vec_load(numbers[3])};
  real stored[LANES];
  vec_store(stored, vec_fma(v[0], v[1], v[2]));
  const vec in_order = vec_fma_in_order(v[0], v[1], v[2]);
  for (int i = 0; i < LANES; i++) {
    assert_true(stored[i] == numbers[0][i + 1] * numbers[1][i] + numbers[2][i]);
    assert_true(in_order[i] == stored[i]);
  }
  vec_places places = {0};
  for (int i = 0; i < LANES * PLACES_A_LANE; i++)
    places[i] = (i / PLACES_A_LANE * 3 + 1) % LANES * PLACES_A_LANE + i % PLACES_A_LANE;
  const vec permuted = vec_permute(v[1], places);
  for (int i = 0; i < LANES; i++) assert_true(permuted[i] == numbers[1][(i * 3 + 1) % LANES]);
  quad sums;
  vec_sum4(v, &sums);
  for (int j = 0; j < 4; j++) {
    real sum = 0;
    for (int i = 0; i < LANES; i++) sum += v[j][i];
    assert_true(sums[j] == sum);
  }
}

static void check_transpose(real numbers[LANES + 4][LANES + 4]) {
  for (int i = 0; i < LANES * TRANSPOSE_DEPTH; i++) {
    const int lines = i % LANES + 1;
    const int depth = i / LANES + 1;
    vec v[TRANSPOSE_DEPTH];
    vec_load_transposed((struct lines){(const real *)numbers, LANES + 4, lines}, depth, v);
    for (int d = 0; d < TRANSPOSE_DEPTH; d++) {
      for (int lane = 0; lane < LANES; lane++) {
        bool found = false;
        for (int line = lane < lines ? lane : 0; line <= at_most(lane, lines - 1); line++)
          found |= v[d][lane] == (d < depth ? numbers[line][d] : 0);
        assert_true(found);
      }
    }
  }
}

void TYPED(check_vocabulary)(void) {
  real numbers[LANES + 4][LANES + 4];  // small integers, so every sum is exact
  uint64_t seed = 1;
  for (int i = 0; i < LANES + 4; i++) {
    for (int j = 0; j < LANES + 4; j++) numbers[i][j] = (real)draw_below(&seed, 1000);
  }
  check_edges();
  check_arithmetic(numbers);
  check_transpose(numbers);
}
