// What every product must satisfy, in both types, on the instruction set named on the command line.
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gemm/recent.h"
#include "gemm/settings.h"
#include "pool/workspace.h"
#include "tests/kernels/wide.h"
#include "tests/support/check.h"
#include "tests/support/observe.h"

enum { SKIPPED = 77 };

static enum element_type type;
static struct target usual[TYPE_COUNT];
static int effort;  // percent of the full number of random cases

// Between them, these reach every strategy with ragged edges.
static const int64_t varied_shapes[][3] = {
    {3, 5, 2},     {2, 70, 3},     {67, 33, 29},   {203, 700, 3}, {3, 700, 203},
    {5, 30011, 7}, {131, 530, 77}, {531, 301, 32}, {33, 200, 90}, {13, 200, 90},
    {2, 45, 1},    {901, 40, 1},   {2, 2, 1003}};

static struct sample varied(int index) {
  const int64_t *size = varied_shapes[index / 4];
  struct sample s = sample_plain(type, size[0], size[1], size[2]);
  s.trans_a = index & 1;
  s.trans_b = index & 2;
  return s;
}

enum { VARIED = 4 * LENGTH_OF(varied_shapes) };

static void fill(const struct matrix *matrix, double value) {
  for (int64_t row = 0; row < matrix->rows; row++) {
    for (int64_t col = 0; col < matrix->cols; col++) matrix_set(matrix, row, col, value);
  }
}

static void *copy_of_result(const struct sample *s) {
  assert_int_equal(sample_run(s), GEMMSCOPE_OK);
  return sample_copy_result(s);
}

static void assert_result_is(const struct sample *s, const void *expected) {
  assert_int_equal(sample_run(s), GEMMSCOPE_OK);
  assert_true(memcmp(s->c.data, expected, s->c.bytes) == 0);
}

TEST(every_small_shape_is_right_in_every_transpose_and_layout) {
  for (int i = 0; i < 5 * 5 * 5 * 8; i++) {
    struct sample s = sample_plain(type, i / 8 % 5 + 1, i / 40 % 5 + 1, i / 200 + 1);
    s.trans_a = i & 1;
    s.trans_b = i & 2;
    s.row_major = i & 4;
    s.pad = i % 3;
    assert_true(sample_passes(s));
  }
}

TEST(every_tile_edge_is_right_without_reading_c_or_leaving_an_operand) {
  const struct kernel *kernel = usual[type].kernels->kernels;
  for (int rows = 1; rows <= kernel->tile[LHS] + 1; rows++) {
    for (int cols = 1; cols <= 2 * kernel->tile[RHS] + 1; cols++) {
      struct sample s = sample_plain(type, rows, 9, cols);
      s.beta = (rows + cols) % 3;
      assert_true(sample_passes(s));
      s.depth = 24 + (rows + cols) % 4;  // deep enough for chains
      assert_true(sample_passes(s));
    }
  }
}

TEST(random_products_match_the_reference) {
  uint64_t seed = type + 1;
  for (int i = 0; i < 8 * effort; i++) {
    gemmscope_set_num_threads((int)draw_size(&seed, 8));
    assert_true(sample_passes(sample_random(&seed, type, i % 2 ? 200 : 6000, 8e6)));
  }
}

static struct strategy strategy_of(const struct sample *s) {
  const struct product product = {
      .rows = s->rows,
      .depth = s->depth,
      .cols = s->cols,
      .lhs = {.outer_stride = s->a.row_stride, .depth_stride = s->a.col_stride},
      .rhs = {.outer_stride = s->b.col_stride, .depth_stride = s->b.row_stride},
      .dst_row_stride = 1,
      .dst_col_stride = s->rows};
  return strategy_choose(&product, &usual[type]);
}

enum { FEATURES = STRATEGY_ANY + 9 };

static unsigned features_of(const struct sample *s) {
  const struct strategy chosen = strategy_of(s);
  const bool choices[FEATURES - STRATEGY_ANY] = {
      chosen.access[LHS] == PACKED_PRIVATELY,
      chosen.access[LHS] == PACKED_BY_FIRST_USE,
      chosen.access[RHS] != IN_PLACE,
      chosen.transposed,
      chosen.depth_pieces > 1,
      chosen.staged && s->rows > s->cols,
      chosen.last_rows > 0 || usual[type].kernels->lanes == 2,  // which leave too little empty
      chosen.kernel->family == FAMILY_CHAINS,
      chosen.kernel->family == FAMILY_FOLDED || usual[type].kernels->lanes == 2};
  unsigned features = 1U << chosen.kind;
  for (int i = 0; i < LENGTH_OF(choices); i++)
    features |= (unsigned)choices[i] << (STRATEGY_ANY + i);
  return features;
}

TEST(every_strategy_is_reached_and_right) {
  unsigned reached = 0;
  for (int i = 0; i < VARIED; i++) {
    struct sample s = varied(i);
    s.beta = 0.5;
    sample_open(&s);
    reached |= features_of(&s);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_true(sample_is_right(&s));
    sample_close(&s);
  }
  assert_int_equal(reached, (1U << FEATURES) - 1);
}

// Each in a list of its own, in which the planner has no other to choose.
TEST(every_tile_is_right_and_gives_the_same_bits) {
  enum { MOST_KERNELS = 16 };
  static struct kernel kernels[TYPE_COUNT][MOST_KERNELS][FAMILY_COUNT];
  static struct kernel_list lists[TYPE_COUNT][MOST_KERNELS];
  static struct target targets[TYPE_COUNT][MOST_KERNELS];
  const struct kernel_list *all = usual[type].kernels;
  assert_true(all->count <= MOST_KERNELS);
  uint64_t seed = 10;
  for (int k = FAMILY_COUNT; k < all->count; k++) {
    memcpy(kernels[type][k], all->kernels, sizeof kernels[type][k]);
    kernels[type][k][FAMILY_OUTER] = all->kernels[k];
    lists[type][k] = *all;
    lists[type][k].kernels = kernels[type][k];
    lists[type][k].count = FAMILY_COUNT;
    targets[type][k] = (struct target){&lists[type][k], usual[type].tuning, STRATEGY_TILES};
    for (int i = 0; i < effort; i++) {
      // Too shallow for chains, last rows or a second slab, and too large to be transposed.
      struct sample s = sample_plain(type, 193 + draw_below(&seed, 200), draw_size(&seed, 23),
                                     193 + draw_below(&seed, 30));
      s.trans_a = i & 1;
      s.trans_b = i & 2;
      s.beta = i % 3;
      sample_open(&s);
      settings_set_target(&usual[type]);
      void *expected = copy_of_result(&s);
      settings_set_target(&targets[type][k]);
      assert_result_is(&s, expected);
      free(expected);
      sample_close(&s);
      assert_true(sample_passes(sample_random(&seed, type, 1000, 2e6)));
    }
  }
  settings_set_target(&usual[type]);
}

TEST(few_rows_are_right_at_every_fold) {
  uint64_t seed = 11;
  for (int i = 0; i < 20 * effort; i++) {
    struct sample s =
        sample_plain(type, 1 + i % 8, draw_size(&seed, 26), 9 + draw_size(&seed, 400));
    s.trans_a = i & 8;
    s.trans_b = i & 16;
    s.starts_at_guard = i & 32;
    s.beta = i % 3 * 0.5;
    assert_true(sample_passes(s));
  }
}

TEST(the_address_of_an_operand_does_not_change_a_bit) {
  for (int i = 0; i < VARIED; i++) {
    struct sample s = varied(i);
    sample_open(&s);
    void *expected = copy_of_result(&s);
    struct sample moved = s;
    struct matrix *const matrices[] = {&moved.a, &moved.b};
    char *copies[2];
    for (int m = 0; m < 2; m++) {
      const size_t offset = (size_t)(i + m + 1) % 16 * (size_t)elements[type].bytes;
      copies[m] = malloc(matrices[m]->bytes + offset);
      matrices[m]->data = memcpy(copies[m] + offset, matrices[m]->data, matrices[m]->bytes);
    }
    assert_result_is(&moved, expected);
    free(copies[0]);
    free(copies[1]);
    free(expected);
    sample_close(&s);
  }
}

TEST(products_larger_than_the_caches_are_right) {
  if (effort < 100) skip();
  for (int i = 0; i < 4; i++) {
    struct sample s = sample_plain(type, i < 2 ? 1601 : 70, 530, i < 2 ? 601 : 4100);
    s.trans_a = s.trans_b = i % 2;
    gemmscope_set_num_threads(1 + i % 2);
    assert_true(sample_passes(s));
  }
}

TEST(thread_count_and_tracing_do_not_change_a_bit) {
  uint64_t seed = 7;
  for (int i = 0; i < VARIED + effort; i++) {
    struct sample s = i < VARIED ? varied(i) : sample_random(&seed, type, 3000, 8e6);
    sample_open(&s);
    gemmscope_set_num_threads(1);
    void *alone = copy_of_result(&s);
    gemmscope_set_num_threads(2);
    assert_result_is(&s, alone);
    gemmscope_set_num_threads(7);
    if (i % 2) assert_int_equal(gemmscope_trace_start(NULL), GEMMSCOPE_OK);
    assert_result_is(&s, alone);
    gemmscope_trace_stop();
    free(alone);
    sample_close(&s);
  }
}

TEST(no_tuning_table_changes_a_bit) {
  static struct tuning odd;
  odd = *usual[type].tuning;
  odd.cache = (struct cache_costs){4096, 8192, 1024, 1, 0.1, 30, 8, 8, 0.05, 1e9, 0};
  odd.threads.cycles_a_thread = 500;
  odd.unaided_stream_bytes = odd.unaided_dst_bytes = 0;
  odd.spreads_dst_prefetch = true;
  enum { TUNINGS = 3 };
  const struct tuning *const tunings[TUNINGS] = {&odd, tuning_named("zen2"),
                                                 tuning_named("intel-server")};
  static struct target targets[TYPE_COUNT][TUNINGS];
  uint64_t seed = 8;
  for (int i = 0; i < VARIED + effort; i++) {
    struct sample s = i < VARIED ? varied(i) : sample_random(&seed, type, 3000, 8e6);
    sample_open(&s);
    settings_set_target(&usual[type]);
    void *expected = copy_of_result(&s);
    for (int t = 0; t < TUNINGS; t++) {
      targets[type][t] = (struct target){usual[type].kernels, tunings[t], STRATEGY_ANY};
      settings_set_target(&targets[type][t]);
      assert_result_is(&s, expected);
    }
    free(expected);
    sample_close(&s);
  }
  settings_set_target(&usual[type]);
}

TEST(a_forced_strategy_is_taken_where_it_can_be_and_is_right) {
  static struct target forced[TYPE_COUNT][STRATEGY_ANY];
  uint64_t seed = 9;
  for (enum strategy_kind kind = 0; kind < STRATEGY_ANY; kind++) {
    forced[type][kind] = (struct target){usual[type].kernels, usual[type].tuning, kind};
    settings_set_target(&forced[type][kind]);
    gemmscope_plan plan;
    const int trans_a = kind == STRATEGY_TINY_DOT ? GEMMSCOPE_TRANS : GEMMSCOPE_NO_TRANS;
    gemmscope_get_plan(elements[type].bytes, GEMMSCOPE_COL_MAJOR, trans_a, GEMMSCOPE_NO_TRANS, 99,
                       98, 97, &plan);
    assert_string_equal(plan.strategy, strategy_names[kind]);
    for (int i = 0; i < effort; i++)
      assert_true(sample_passes(sample_random(&seed, type, i % 2 ? 40 : 6000, 4e6)));
  }
  settings_set_target(&usual[type]);
}

TEST(a_remembered_plan_serves_only_its_own_product) {
  const struct recent_plan entry = {.target = usual};
  struct product other = entry.product;
  int64_t *const fields[] = {&other.rows,
                             &other.depth,
                             &other.cols,
                             &other.dst_col_stride,
                             &other.lhs.outer_stride,
                             &other.lhs.depth_stride,
                             &other.rhs.outer_stride,
                             &other.rhs.depth_stride};
  assert_true(recent_holds(&entry, &other, usual));
  assert_false(recent_holds(&entry, &other, usual + 1));
  for (int i = 0; i < LENGTH_OF(fields); i++) {
    *fields[i] = 1;
    assert_false(recent_holds(&entry, &other, usual));
    *fields[i] = 0;
  }
}

// Each call differs from the last in one thing, and runs until workers have surely had a part.
TEST(workers_see_every_change_between_calls_of_one_shape) {
  gemmscope_set_num_threads(4);
  struct sample s = sample_plain(type, 150, 60, 170);
  struct sample other = s;
  sample_open(&s);
  sample_open(&other);
  fill(&other.a, 2);
  fill(&other.b, 3);
  fill(&s.c_before, 1);
  for (int i = 0; i < 10 * (1 + effort / 10); i++) {
    struct sample changed = s;
    if (i % 5 == 0) changed.a = other.a;
    if (i % 5 == 1) changed.b = other.b;
    if (i % 5 == 2) changed.c = other.c;
    changed.alpha += i % 5 == 3;
    changed.beta += i % 5 == 4;
    for (int repeat = 0; repeat < 20; repeat++) assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_int_equal(sample_run(&changed), GEMMSCOPE_OK);
    assert_true(sample_is_right(&changed));
  }
  sample_close(&s);
  sample_close(&other);
}

TEST(a_and_b_are_not_read_when_alpha_or_depth_is_zero) {
  for (int i = 0; i < 6; i++) {
    struct sample s = sample_plain(type, 37, i % 2 ? 0 : 11, 13);
    s.alpha = i % 2;
    s.beta = (int)(i / 2) * 0.5;
    s.pad = 2;
    sample_open(&s);
    assert_int_equal(mprotect(s.a.mapping, s.a.mapping_bytes, PROT_NONE), 0);
    assert_int_equal(mprotect(s.b.mapping, s.b.mapping_bytes, PROT_NONE), 0);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_true(sample_is_right(&s));
    sample_close(&s);
  }
}

static struct matrix spread_out(const struct matrix *dense, int64_t leading) {
  struct matrix m = *dense;
  *(dense->row_stride == 1 ? &m.col_stride : &m.row_stride) = m.leading = leading;
  m.mapping_bytes =
      (size_t)(leading * (dense->row_stride == 1 ? m.cols : m.rows) * elements[type].bytes);
  m.data = m.mapping = mmap(NULL, m.mapping_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (m.data == MAP_FAILED) skip();
  madvise(m.data, m.mapping_bytes, MADV_NOHUGEPAGE);
  m.bytes = 0;
  for (int64_t row = 0; row < m.rows; row++) {
    for (int64_t col = 0; col < m.cols; col++)
      matrix_set(&m, row, col, matrix_get(dense, row, col));
  }
  return m;
}

TEST(offsets_past_2_to_the_31_are_right) {
  if (effort < 100) skip();
  for (int i = 8; i < 12; i++) {
    struct sample dense = varied(i);
    sample_open(&dense);
    struct sample s = dense;
    s.a = spread_out(&dense.a, 90000001);
    s.b = spread_out(&dense.b, 90000001);
    s.c = spread_out(&dense.c, 90000001);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_true(sample_is_right(&s));
    s.c_before.mapping_bytes = 0;
    sample_close(&s);
    sample_close(&dense);
  }
}

TEST(stale_workspace_and_padding_lanes_raise_no_false_invalid_flag) {
  for (int i = 0; i < VARIED; i++) {
    struct sample s = varied(i);
    sample_open(&s);
    fill(&s.a, i % 3 ? 1 : INFINITY);
    fill(&s.b, i % 3 ? INFINITY : 1);
    const struct workspace workspace = workspace_acquire();
    const uint32_t signalling_nan = type == TYPE_F32 ? 0x7fa00000 : 0x7ff40000;
    for (int64_t at = 0; at < workspace_bytes(workspace); at += 4) {
      memcpy(workspace.memory + at, &signalling_nan, 4);
    }
    workspace_release(workspace);
    feclearexcept(FE_ALL_EXCEPT);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_false(fetestexcept(FE_INVALID));
    for (int64_t at = 0; at < s.rows * s.cols; at++) {
      assert_true(matrix_get(&s.c, at % s.rows, at / s.rows) == INFINITY);
    }
    sample_close(&s);
  }
}

static void assert_workers_follow(const struct sample *s, void (*set_mode)(void)) {
  fenv_t before;
  fegetenv(&before);
  gemmscope_set_num_threads(4);
  void *in_usual_mode = copy_of_result(s);
  set_mode();
  gemmscope_set_num_threads(1);
  void *alone = copy_of_result(s);
  gemmscope_set_num_threads(4);
  while (!observe(s).helped) continue;
  assert_true(memcmp(s->c.data, alone, s->c.bytes) == 0);
  fesetenv(&before);
  assert_true(memcmp(alone, in_usual_mode, s->c.bytes) != 0);
  assert_result_is(s, in_usual_mode);
  free(alone);
  free(in_usual_mode);
}

static void round_upward(void) { fesetround(FE_UPWARD); }

static void flush_to_zero(void) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 1U << 15);
#else
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
}

TEST(workers_use_the_callers_rounding_and_flush_modes) {
  struct sample s = sample_plain(type, 256, 128, 256);
  sample_open(&s);
  assert_workers_follow(&s, round_upward);
  s.alpha = type == TYPE_F32 ? 0x1p-126 : 0x1p-1022;
  assert_workers_follow(&s, flush_to_zero);
  sample_close(&s);
}

int main(int argc, char **argv) {
  if (argc != 3) return EXIT_FAILURE;
  const struct isa *isa = strcmp(argv[1], "wide") == 0 ? &wide_isa : kernels_named(argv[1]);
  if (!isa) return SKIPPED;
  effort = (int)strtol(argv[2], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_small_shape_is_right_in_every_transpose_and_layout),
      cmocka_unit_test(every_tile_edge_is_right_without_reading_c_or_leaving_an_operand),
      cmocka_unit_test(random_products_match_the_reference),
      cmocka_unit_test(every_strategy_is_reached_and_right),
      cmocka_unit_test(every_tile_is_right_and_gives_the_same_bits),
      cmocka_unit_test(few_rows_are_right_at_every_fold),
      cmocka_unit_test(the_address_of_an_operand_does_not_change_a_bit),
      cmocka_unit_test(products_larger_than_the_caches_are_right),
      cmocka_unit_test(thread_count_and_tracing_do_not_change_a_bit),
      cmocka_unit_test(no_tuning_table_changes_a_bit),
      cmocka_unit_test(a_forced_strategy_is_taken_where_it_can_be_and_is_right),
      cmocka_unit_test(a_remembered_plan_serves_only_its_own_product),
      cmocka_unit_test(workers_see_every_change_between_calls_of_one_shape),
      cmocka_unit_test(a_and_b_are_not_read_when_alpha_or_depth_is_zero),
      cmocka_unit_test(offsets_past_2_to_the_31_are_right),
      cmocka_unit_test(stale_workspace_and_padding_lanes_raise_no_false_invalid_flag),
      cmocka_unit_test(workers_use_the_callers_rounding_and_flush_modes),
  };
  int failures = 0;
  for (type = 0; type < TYPE_COUNT; type++) {
    usual[type] = (struct target){isa->lists[type], settings_target(type)->tuning, STRATEGY_ANY};
    settings_set_target(&usual[type]);
    failures += cmocka_run_group_tests_name(elements[type].name, tests, NULL, NULL);
  }
  return failures;
}
