// The arithmetic: what every product's result must be.
#include <complex.h>
#include <fenv.h>
#include <sys/mman.h>

#include "pool/workspace.h"
#include "tests/gemm/suite.h"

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
  for (int i = 0; i < 6 * effort; i++) {
    gemmscope_set_num_threads((int)draw_size(&seed, 8));
    assert_true(sample_passes(sample_random(&seed, type, i % 2 ? 200 : 6000, 8e6)));
  }
}

TEST(random_batches_prepacked_products_gemvs_and_syrks_match_the_reference) {
  uint64_t seed = type + 20;
  for (int i = 0; i < 10 * effort; i++) {
    gemmscope_set_num_threads((int)draw_size(&seed, 12));
    assert_true(sample_passes(random_routine(&seed, i % 2 ? 100 : 4000, 6e6)));
  }
}

TEST(every_small_triangle_is_right_and_leaves_the_other_alone) {
  for (int i = 0; type_is_real(type) && i < 4 * 90; i++) {
    struct sample s = sample_plain(type, 1 + i / 4, i % 3 == 0 ? 3 : i % 3 == 1 ? 40 : 131, 0);
    s.routine = ROUTINE_SYRK;
    s.triangle = i & 1 ? TRIANGLE_LOWER : TRIANGLE_UPPER;
    s.trans_a = i & 2;
    s.beta = i % 5 * 0.5;
    assert_true(sample_passes(s));
  }
}

// Each sum is as large as i32 allows, at the greatest depth that is accepted.
TEST(integer_sums_are_exact_at_the_extreme_values) {
  static const int64_t sizes[][2] = {{5, 1}, {17, 7}};
  for (int i = 0; type_is_integer(type) && i < 32; i++) {
    struct sample s = sample_plain(type, sizes[i / 16][0], 0, sizes[i / 16][1]);
    const struct number_format *formats[SIDES] = {type_format(type, LHS), type_format(type, RHS)};
    int32_t values[SIDES];
    for (enum side side = LHS; side < SIDES; side++) {
      const bool is_high = i >> side & 1;
      values[side] = is_high ? formats[side]->most : formats[side]->least;
      if (i & 4) s.zero_points[side] = is_high ? formats[side]->least : formats[side]->most;
    }
    s.trans_a = i & 8;
    s.depth = type_deepest(type, s.zero_points);
    sample_open(&s);
    memset(s.a.data, values[LHS], s.a.bytes);
    memset(s.b.data, values[RHS], s.b.bytes);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    const int64_t sum =
        s.depth * (values[LHS] - s.zero_points[LHS]) * (values[RHS] - s.zero_points[RHS]);
    for (int64_t at = 0; at < s.rows * s.cols; at++) assert_true(((int32_t *)s.c.data)[at] == sum);
    sample_close(&s);
  }
}

// The bf16 instruction takes subnormals as zero.
TEST(every_16_bit_number_is_widened_exactly) {
  for (int i = 0; (type == TYPE_BF16 || type == TYPE_F16) && i < 2; i++) {
    struct sample s = sample_plain(type, i ? 1 : 1 << 16, 1, i ? 1 << 16 : 1);
    sample_open(&s);
    const struct matrix *all = i ? &s.b : &s.a;
    for (int bits = 0; bits < 1 << 16; bits++) ((uint16_t *)all->data)[bits] = (uint16_t)bits;
    matrix_fill(i ? &s.a : &s.b, 1);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    for (int at = 0; at < 1 << 16; at++) {
      const float expected = (float)number_formats[all->number].load(all->data, at);
      const bool flushes = !usual[type].kernels->widens && fabsf(expected) < FLT_MIN;
      const float got = ((float *)s.c.data)[at];
      assert_true(isnan(expected) ? isnan(got) : got == (flushes ? 0 : expected));
    }
    sample_close(&s);
  }
}

// A method with three multiplications would lose the small parts in the large ones' rounding.
TEST(a_small_imaginary_part_keeps_its_own_precision) {
  for (int i = 0; type_is_complex(type) && i < VARIED; i++) {
    struct sample s = varied(i);
    sample_open(&s);
    matrix_fill(&s.a, 1 + 0x1p-60 * I);
    matrix_fill(&s.b, 1 + 0x1p-61 * I);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_true(cimag(matrix_get(&s.c, s.rows - 1, s.cols - 1)) == 0x3p-61 * (double)s.depth);
    sample_close(&s);
  }
}

TEST(few_rows_are_right_at_every_fold) {
  uint64_t seed = 11;
  for (int i = 0; i < 20 * effort && type_is_real(type); i++) {
    struct sample s =
        sample_plain(type, 1 + i % 8, draw_size(&seed, 26), 9 + draw_size(&seed, 400));
    s.trans_a = i & 8;
    s.trans_b = i & 16;
    s.starts_at_guard = i & 32;
    s.beta = i % 3 * 0.5;
    assert_true(sample_passes(s));
  }
}

TEST(products_larger_than_the_caches_are_right) {
  if (effort < 33) skip();
  for (int i = 0; i < 4; i++) {
    struct sample s = sample_plain(type, i < 2 ? 1601 : 70, 530, i < 2 ? 601 : 4100);
    s.trans_a = s.trans_b = i % 2;
    gemmscope_set_num_threads(1 + i % 2);
    assert_true(sample_passes(s));
    s.prepacked[i % 2] = true;
    assert_true(sample_passes(s));
    s = sample_plain(type, 1301, 300, 0);
    s.routine = ROUTINE_SYRK;
    s.triangle = i & 2 ? TRIANGLE_LOWER : TRIANGLE_UPPER;
    if (type_is_real(type)) assert_true(sample_passes(s));
  }
}

TEST(a_and_b_are_not_read_when_alpha_or_depth_is_zero) {
  uint64_t seed = 12;
  for (int i = 0; i < 2 * effort; i++) {
    struct sample s = i % 4 ? random_routine(&seed, 40, 1e5) : sample_random(&seed, type, 40, 1e5);
    s.prepacked[LHS] = s.prepacked[RHS] = false;
    if (type_is_integer(type) || (i % 3 == 0 && s.routine != ROUTINE_GEMV)) {
      s.depth = 0;
    } else {
      s.alpha = 0;
    }
    sample_open(&s);
    assert_int_equal(mprotect(s.a.mapping, s.a.mapping_bytes, PROT_NONE), 0);
    if (s.b.mapping) assert_int_equal(mprotect(s.b.mapping, s.b.mapping_bytes, PROT_NONE), 0);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_true(sample_is_right(&s));
    sample_close(&s);
  }
}

static struct matrix spread_out(const struct matrix *dense, int64_t leading) {
  struct matrix m = *dense;
  *(dense->row_stride == 1 ? &m.col_stride : &m.row_stride) = m.leading = leading;
  m.mapping_bytes = (size_t)(leading * (dense->row_stride == 1 ? m.cols : m.rows) *
                             number_formats[m.number].bytes);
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
  if (effort < 33) skip();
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
  uint64_t seed = 13;
  for (int i = 0; !type_is_integer(type) && !type_is_complex(type) && i < VARIED + effort; i++) {
    struct sample s = i < VARIED ? varied(i) : random_routine(&seed, 200, 1e6);
    s.alpha = 1;
    s.beta = 0;
    s.shared[LHS] = s.shared[RHS] = true;
    sample_open(&s);
    matrix_fill(&s.a, i % 3 ? 1 : INFINITY);
    matrix_fill(&s.b, i % 3 ? INFINITY : 1);
    const struct workspace workspace = workspace_acquire();
    const uint32_t signalling_nan = type == TYPE_F64 ? 0x7ff40000 : 0x7fa00000;
    for (int64_t at = 0; at < workspace_bytes(workspace); at += 4) {
      memcpy(workspace.memory + at, &signalling_nan, 4);
    }
    workspace_release(workspace);
    feclearexcept(FE_ALL_EXCEPT);
    assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_false(fetestexcept(FE_INVALID));
    for (int64_t at = 0; !s.triangle && at < s.rows * s.cols; at++) {
      assert_true(matrix_get(&s.c, at % s.rows, at / s.rows) == INFINITY);
    }
    sample_close(&s);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_small_shape_is_right_in_every_transpose_and_layout),
      cmocka_unit_test(every_tile_edge_is_right_without_reading_c_or_leaving_an_operand),
      cmocka_unit_test(random_products_match_the_reference),
      cmocka_unit_test(random_batches_prepacked_products_gemvs_and_syrks_match_the_reference),
      cmocka_unit_test(every_small_triangle_is_right_and_leaves_the_other_alone),
      cmocka_unit_test(integer_sums_are_exact_at_the_extreme_values),
      cmocka_unit_test(every_16_bit_number_is_widened_exactly),
      cmocka_unit_test(a_small_imaginary_part_keeps_its_own_precision),
      cmocka_unit_test(few_rows_are_right_at_every_fold),
      cmocka_unit_test(products_larger_than_the_caches_are_right),
      cmocka_unit_test(a_and_b_are_not_read_when_alpha_or_depth_is_zero),
      cmocka_unit_test(offsets_past_2_to_the_31_are_right),
      cmocka_unit_test(stale_workspace_and_padding_lanes_raise_no_false_invalid_flag),
  };
  return run_for_each_type(argc, argv, tests, LENGTH_OF(tests));
}
