// Bad arguments, through the native API and through BLAS with this program's own handlers.
#include <string.h>

#include "gemmscope.h"
#include "tests/support/cblas.h"
#include "tests/support/check.h"

enum { COL = GEMMSCOPE_COL_MAJOR, ROW = GEMMSCOPE_ROW_MAJOR, N = GEMMSCOPE_NO_TRANS };

void sgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
            const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
            const float *beta, float *c, const int *ldc);

static int reported;

GEMMSCOPE_API void xerbla_(const char *routine, const int *position, size_t length) {
  assert_memory_equal(routine, "SGEMM ", length);
  reported = *position;
}

GEMMSCOPE_API void cblas_xerbla(int position, const char *routine, const char *format, ...) {
  (void)format;
  assert_string_equal(routine, "cblas_sgemm");
  reported = position;
}

static const struct bad_call {
  int layout, trans_a, trans_b, m, n, k, lda, ldb, ldc;
  gemmscope_status status;
  const char *named;
  int cblas_position;
} bad_calls[] = {
    {7, 0, N, 2, 2, 2, 2, 2, 2, GEMMSCOPE_BAD_LAYOUT, "layout", 1},
    {COL, 0, 0, 2, 2, 2, 2, 2, 2, GEMMSCOPE_BAD_TRANS_A, "trans_a", 2},
    {COL, N, 0, -1, 2, 2, 2, 2, 2, GEMMSCOPE_BAD_TRANS_B, "trans_b", 3},
    {COL, N, N, -1, -1, 2, 2, 2, 2, GEMMSCOPE_BAD_M, "m (rows)", 4},
    {COL, N, N, 0, -1, 2, 2, 2, 2, GEMMSCOPE_BAD_N, "n (cols)", 5},
    {COL, N, N, 0, 0, -1, 2, 2, 2, GEMMSCOPE_BAD_K, "k (depth)", 6},
    {COL, N, N, 2, 0, 2, 1, 1, 1, GEMMSCOPE_BAD_LDA, "lda", 9},
    {COL, N, N, 2, 2, 2, 2, 1, 1, GEMMSCOPE_BAD_LDB, "ldb", 11},
    {COL, N, N, 2, 2, 0, 2, 2, 1, GEMMSCOPE_BAD_LDC, "ldc", 14},
    {ROW, N, N, -1, 2, 2, 2, 2, 2, GEMMSCOPE_BAD_M, "m (rows)", 5},
    {ROW, N, N, 2, -1, 2, 2, 2, 2, GEMMSCOPE_BAD_N, "n (cols)", 4},
    {ROW, N, N, 1, 2, 2, 1, 2, 2, GEMMSCOPE_BAD_LDA, "lda", 11},
    {ROW, N, N, 2, 2, 1, 2, 1, 2, GEMMSCOPE_BAD_LDB, "ldb", 9},
    {ROW, N, N, 1, 2, 2, 2, 2, 1, GEMMSCOPE_BAD_LDC, "ldc", 14},
};

static const float input[4] = {1, 2, 3, 4};
static const float one = 1;
static const float zero = 0;

TEST(the_first_bad_argument_is_named_before_any_quick_return_and_c_is_left_alone) {
  for (const struct bad_call *x = bad_calls; x < bad_calls + LENGTH_OF(bad_calls); x++) {
    float c[4] = {1, 2, 3, 4};
    assert_int_equal(gemmscope_sgemm(x->layout, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, input,
                                     x->lda, input, x->ldb, 0, c, x->ldc),
                     x->status);
    assert_non_null(strstr(gemmscope_status_message(x->status), x->named));
    cblas_sgemm(x->layout, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, input, x->lda, input,
                x->ldb, 0, c, x->ldc);
    assert_int_equal(reported, x->cblas_position);
    if (x->layout == COL) {
      sgemm_(x->trans_a ? "N" : "X", x->trans_b ? "N" : "X", &x->m, &x->n, &x->k, &one, input,
             &x->lda, input, &x->ldb, &zero, c, &x->ldc);
      assert_int_equal(reported, x->cblas_position - 1);
    }
    assert_memory_equal(c, input, sizeof c);
  }
}

TEST(a_null_operand_is_an_error_only_if_it_would_be_used) {
  float c = 3;
  assert_int_equal(gemmscope_sgemm(COL, N, N, 1, 1, 1, 1, NULL, 1, input, 1, 0, &c, 1),
                   GEMMSCOPE_BAD_A);
  assert_int_equal(gemmscope_sgemm(COL, N, N, 1, 1, 1, 1, input, 1, NULL, 1, 0, &c, 1),
                   GEMMSCOPE_BAD_B);
  assert_int_equal(gemmscope_sgemm(COL, N, N, 1, 1, 1, 1, input, 1, input, 1, 0, NULL, 1),
                   GEMMSCOPE_BAD_C);
  assert_int_equal(gemmscope_sgemm(COL, N, N, 1, 1, 1, 0, NULL, 1, NULL, 1, 2, &c, 1),
                   GEMMSCOPE_OK);
  assert_true(c == 6);
}

TEST(what_openblas_accepts_is_accepted) {
  const int two = 2;
  const float a_transposed_times_a[4] = {5, 11, 11, 25};
  reported = 0;
  cblas_sgemm(COL, N, N, 0, 0, 0, 1, NULL, 0, NULL, 0, 0, NULL, 0);
  for (const char *flag = "tTcC"; *flag; flag++) {
    float c[4];
    sgemm_(flag, "n", &two, &two, &two, &one, input, &two, input, &two, &zero, c, &two);
    assert_memory_equal(c, a_transposed_times_a, sizeof c);
  }
  assert_int_equal(reported, 0);
}

TEST(settings_and_plans_refuse_bad_values) {
  gemmscope_plan plan;
  assert_int_equal(gemmscope_set_num_threads(2), GEMMSCOPE_OK);
  assert_int_equal(gemmscope_set_num_threads(-1), GEMMSCOPE_BAD_THREADS);
  assert_int_equal(gemmscope_get_plan(2, COL, N, N, 9, 9, 9, &plan), GEMMSCOPE_BAD_TYPE);
  assert_int_equal(gemmscope_get_plan(4, COL, N, N, 0, 9, 9, &plan), GEMMSCOPE_BAD_M);
  assert_int_equal(gemmscope_get_plan(4, COL, N, N, 900, 900, 900, &plan), GEMMSCOPE_OK);
  assert_int_equal(plan.threads, 2);
  assert_string_equal(plan.strategy, "tiles");
  assert_int_equal(gemmscope_trace_start(&(gemmscope_trace_options){.filter = "8x8"}),
                   GEMMSCOPE_BAD_FILTER);
  assert_int_equal(gemmscope_trace_write("no/such/folder.json"), GEMMSCOPE_WRITE_FAILED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_first_bad_argument_is_named_before_any_quick_return_and_c_is_left_alone),
      cmocka_unit_test(a_null_operand_is_an_error_only_if_it_would_be_used),
      cmocka_unit_test(what_openblas_accepts_is_accepted),
      cmocka_unit_test(settings_and_plans_refuse_bad_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
