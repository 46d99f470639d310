// What every product must satisfy, in both types, on the instruction set named on the command line.
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gemm/job.h"
#include "gemm/settings.h"
#include "pool/workspace.h"
#include "tests/support/check.h"
#include "tests/support/observe.h"

enum { SKIPPED = 77 };

extern const struct kernels kernels_wide_f32, kernels_wide_f64;

static int bytes;
static int effort;  // percent of the full number of random cases

// Between them, these reach every strategy with ragged edges.
static const int64_t varied_shapes[][3] = {{3, 5, 2},     {2, 70, 3},    {67, 33, 29},
                                           {203, 700, 3}, {3, 700, 203}, {5, 30011, 7},
                                           {131, 530, 77}};

static struct sample varied(int index) {
  const int64_t *size = varied_shapes[index / 4];
  struct sample s = sample_plain(bytes, size[0], size[1], size[2]);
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
    struct sample s = sample_plain(bytes, i / 8 % 5 + 1, i / 40 % 5 + 1, i / 200 + 1);
    s.trans_a = i & 1;
    s.trans_b = i & 2;
    s.row_major = i & 4;
    s.pad = i % 3;
    assert_true(sample_passes(s));
  }
}

TEST(every_tile_edge_is_right_without_reading_c_or_leaving_an_operand) {
  const struct kernels *kernels = settings_kernels(bytes);
  for (int rows = 1; rows <= kernels->tile_rows + 1; rows++) {
    for (int cols = 1; cols <= 2 * kernels->tile_cols + 1; cols++) {
      struct sample s = sample_plain(bytes, rows, 9, cols);
      s.beta = (rows + cols) % 3;
      assert_true(sample_passes(s));
    }
  }
}

TEST(random_products_match_the_reference) {
  uint64_t seed = (uint64_t)bytes;
  for (int i = 0; i < 8 * effort; i++) {
    gemmscope_set_num_threads((int)draw_size(&seed, 8));
    assert_true(sample_passes(sample_random(&seed, bytes, i % 2 ? 200 : 6000, 8e6)));
  }
}

static unsigned features_of(const struct sample *s) {
  const struct kernels *k = settings_kernels(bytes);
  const struct geometry geometry = {k->element_bytes, k->lanes,    k->tile_rows, k->tile_cols,
                                    k->dot_rows,      k->dot_cols, k->slab_depth};
  const struct problem problem = {
      s->rows,         s->depth,        s->cols, s->a.row_stride, s->a.col_stride,
      s->b.col_stride, s->b.row_stride, 1,       s->rows};
  const struct strategy chosen = strategy_choose(&problem, &geometry);
  return 1U << chosen.kind | (unsigned)(chosen.pack_lhs << 5 | chosen.pack_rhs << 6 |
                                        chosen.transposed << 7 | (chosen.depth_pieces > 1) << 8);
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
  assert_int_equal(reached, (1U << 9) - 1);
}

TEST(products_larger_than_the_caches_are_right) {
  if (effort < 100) skip();
  for (int i = 0; i < 4; i++) {
    struct sample s = sample_plain(bytes, i < 2 ? 1601 : 70, 530, i < 2 ? 601 : 4100);
    s.trans_a = s.trans_b = i % 2;
    gemmscope_set_num_threads(1 + i % 2);
    assert_true(sample_passes(s));
  }
}

TEST(thread_count_and_tracing_do_not_change_a_bit) {
  uint64_t seed = 7;
  for (int i = 0; i < VARIED + effort; i++) {
    struct sample s = i < VARIED ? varied(i) : sample_random(&seed, bytes, 3000, 8e6);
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

TEST(a_remembered_plan_serves_only_its_own_problem) {
  const struct problem problem = {70, 80, 90, 1, 70, 80, 1, 1, 70};
  const struct recent_plan entry = {.problem = problem, .kernels = settings_kernels(bytes)};
  assert_true(recent_holds(&entry, &problem, entry.kernels));
  assert_false(recent_holds(&entry, &problem, settings_kernels(12 - bytes)));
  for (size_t at = 0; at < sizeof problem; at += sizeof(int64_t)) {
    struct problem other = problem;
    ((char *)&other)[at] ^= 2;
    const bool never_varies = at == offsetof(struct problem, dst_row_stride);
    assert_true(never_varies || !recent_holds(&entry, &other, entry.kernels));
  }
}

TEST(a_and_b_are_not_read_when_alpha_or_depth_is_zero) {
  for (int i = 0; i < 6; i++) {
    struct sample s = sample_plain(bytes, 37, i % 2 ? 0 : 11, 13);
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
  m.mapping_bytes = (size_t)(leading * (dense->row_stride == 1 ? m.cols : m.rows) * bytes);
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
    const uint32_t signalling_nan = bytes == 4 ? 0x7fa00000 : 0x7ff40000;
    for (int64_t at = 0; at < workspace.bytes; at += 4) {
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
  fenv_t usual;
  fegetenv(&usual);
  gemmscope_set_num_threads(4);
  void *in_usual_mode = copy_of_result(s);
  set_mode();
  gemmscope_set_num_threads(1);
  void *alone = copy_of_result(s);
  gemmscope_set_num_threads(4);
  while (!observe(s).helped) continue;
  assert_true(memcmp(s->c.data, alone, s->c.bytes) == 0);
  fesetenv(&usual);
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
  struct sample s = sample_plain(bytes, 256, 128, 256);
  sample_open(&s);
  assert_workers_follow(&s, round_upward);
  s.alpha = bytes == 4 ? 0x1p-126 : 0x1p-1022;
  assert_workers_follow(&s, flush_to_zero);
  sample_close(&s);
}

int main(int argc, char **argv) {
  static const struct kernel_pair wide = {&kernels_wide_f32, &kernels_wide_f64};
  if (argc != 3) return EXIT_FAILURE;
  const struct kernel_pair *pair = strcmp(argv[1], "wide") == 0 ? &wide : kernels_named(argv[1]);
  if (!pair) return SKIPPED;
  effort = (int)strtol(argv[2], NULL, 10);
  settings_load();
  settings_chosen_kernels = pair;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_small_shape_is_right_in_every_transpose_and_layout),
      cmocka_unit_test(every_tile_edge_is_right_without_reading_c_or_leaving_an_operand),
      cmocka_unit_test(random_products_match_the_reference),
      cmocka_unit_test(every_strategy_is_reached_and_right),
      cmocka_unit_test(products_larger_than_the_caches_are_right),
      cmocka_unit_test(thread_count_and_tracing_do_not_change_a_bit),
      cmocka_unit_test(a_remembered_plan_serves_only_its_own_problem),
      cmocka_unit_test(a_and_b_are_not_read_when_alpha_or_depth_is_zero),
      cmocka_unit_test(offsets_past_2_to_the_31_are_right),
      cmocka_unit_test(stale_workspace_and_padding_lanes_raise_no_false_invalid_flag),
      cmocka_unit_test(workers_use_the_callers_rounding_and_flush_modes),
  };
  int failures = 0;
  for (bytes = 4; bytes <= 8; bytes += 4) {
    failures += cmocka_run_group_tests_name(bytes == 4 ? "f32" : "f64", tests, NULL, NULL);
  }
  return failures;
}
