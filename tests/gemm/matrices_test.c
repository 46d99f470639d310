// What gemmscope_multiply, gemmscope_pack and the batched BLAS names accept, and what they refuse.
#include <stdbool.h>
#include <string.h>

#include "gemmscope.h"
#include "tests/support/cblas.h"
#include "tests/support/check.h"

enum { ROOM = 64, UNTOUCHED = 7 };

static float ones[ROOM], result[ROOM];

struct trio {
  gemmscope_matrix a, b, c;
  gemmscope_options options;
};

// 2x3x4, with every stride left to its default.
static struct trio sound_trio(void) {
  for (int i = 0; i < ROOM; i++) {
    ones[i] = 1;
    result[i] = UNTOUCHED;
  }
  return (struct trio){{GEMMSCOPE_F32, ones, 2, 3},
                       {GEMMSCOPE_F32, ones, 3, 4},
                       {GEMMSCOPE_F32, result, 2, 4},
                       GEMMSCOPE_DEFAULT_OPTIONS};
}

static gemmscope_status multiply(const struct trio *t) {
  return gemmscope_multiply(&t->a, &t->b, &t->c, &t->options);
}

static void assert_refused(const struct trio *t, gemmscope_status status) {
  assert_int_equal(multiply(t), status);
  assert_string_not_equal(gemmscope_status_message(status), "unknown status");
  for (int i = 0; i < ROOM; i++) assert_true(result[i] == UNTOUCHED);
}

#define REFUSED(status, ...)                \
  do {                                      \
    struct trio t = sound_trio();           \
    __VA_ARGS__;                            \
    assert_refused(&t, GEMMSCOPE_##status); \
  } while (0)

static void make_8_bit(struct trio *t, gemmscope_type a, gemmscope_type b, int64_t depth) {
  t->a.type = a;
  t->b.type = b;
  t->c.type = GEMMSCOPE_I32;
  t->a.cols = t->b.rows = depth;
}

TEST(zero_fields_and_null_options_are_defaults) {
  struct trio t = sound_trio();
  ones[1] = 2;  // A[1,0] and B[1,0]
  assert_int_equal(gemmscope_multiply(&t.a, &t.b, &t.c, NULL), GEMMSCOPE_OK);
  assert_memory_equal(result, ((float[]){4, 5, 3, 4, 3, 4, 3, 4, UNTOUCHED}), 9 * sizeof(float));
  t.c.col_stride = 1;
  assert_int_equal(multiply(&t), GEMMSCOPE_OK);
  assert_memory_equal(result, ((float[]){4, 3, 3, 3, 5, 4, 4, 4, UNTOUCHED}), 9 * sizeof(float));
}

TEST(only_the_offered_pairings_are_taken) {
  int offered = 0;
  for (int i = 0; i < 11 * 11 * 11; i++) {
    struct trio t = sound_trio();
    t.a.type = (gemmscope_type)(i % 11);
    t.b.type = (gemmscope_type)(i / 11 % 11);
    t.c.type = (gemmscope_type)(i / 121);
    if (multiply(&t) == GEMMSCOPE_OK) {
      offered++;
    } else {
      assert_refused(&t, GEMMSCOPE_BAD_PAIRING);
    }
  }
  assert_int_equal(offered, 10);
}

TEST(each_fault_has_its_status_and_leaves_c_untouched) {
  REFUSED(OK, t.options.batch = 0);
  REFUSED(BAD_SIZES, t.a.rows = 3);
  REFUSED(BAD_SIZES, t.b.rows = 2);
  REFUSED(BAD_SIZES, t.c.cols = 5);
  REFUSED(BAD_SIZES, t.a.cols = t.b.rows = -1);
  REFUSED(BAD_STRIDES, t.a.row_stride = 2, t.a.col_stride = 4);
  REFUSED(BAD_STRIDES, t.b.row_stride = 1, t.b.col_stride = 2);
  REFUSED(BAD_STRIDES, t.c.row_stride = 1, t.c.col_stride = -2);
  REFUSED(BAD_A, t.a.data = NULL);
  REFUSED(BAD_B, t.b.data = NULL);
  REFUSED(BAD_C, t.c.data = NULL);
  REFUSED(BAD_ZERO_POINT, t.a.zero_point = 1);
  REFUSED(BAD_ZERO_POINT, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_I8, 3), t.c.zero_point = 1);
  REFUSED(BAD_RESULT, t.a.type = t.b.type = t.c.type = GEMMSCOPE_CF32, t.c.conjugate = 1);
  REFUSED(BAD_SCALARS, t.options.beta[1] = 1);
  REFUSED(BAD_SCALARS, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_U8, 3), t.options.alpha[0] = 2);
  REFUSED(BAD_SCALARS, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_U8, 3), t.options.beta[0] = 0.5);
  REFUSED(BAD_BATCH, t.options.batch = -1);
  REFUSED(OVERLAP, t.options.batch = 2);
  assert_int_equal(gemmscope_multiply(NULL, NULL, NULL, NULL), GEMMSCOPE_BAD_A);
}

TEST(a_depth_at_which_i32_could_overflow_is_refused) {
  REFUSED(TOO_DEEP, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_I8, 131072));
  REFUSED(TOO_DEEP, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_U8, 65794));
  REFUSED(TOO_DEEP, make_8_bit(&t, GEMMSCOPE_U8, GEMMSCOPE_U8, 33026));
  REFUSED(TOO_DEEP, make_8_bit(&t, GEMMSCOPE_I8, GEMMSCOPE_I8, 33026), t.a.zero_point = 127,
          t.b.zero_point = -128);
  REFUSED(TOO_DEEP, make_8_bit(&t, GEMMSCOPE_U8, GEMMSCOPE_U8, 1), t.a.zero_point = INT32_MIN);
}

TEST(a_batch_is_refused_exactly_when_two_results_share_an_element) {
  enum { MIDDLE = 200 };
  static float wide[2 * MIDDLE];
  uint64_t seed = 1;
  for (int i = 0; i < 3000; i++) {
    struct trio t = sound_trio();
    t.options.batch = 2 + draw_below(&seed, 4);
    t.c = (gemmscope_matrix){GEMMSCOPE_F32,
                             wide + MIDDLE,
                             2,
                             4,
                             1,
                             2 + draw_below(&seed, 9),
                             draw_below(&seed, 61) - 30};
    int uses[2 * MIDDLE] = {0};
    bool overlap = false;
    for (int64_t at = 0; at < 8 * t.options.batch; at++)
      overlap |=
          uses[MIDDLE + at / 8 * t.c.batch_stride + at / 2 % 4 * t.c.col_stride + at % 2]++ > 0;
    memset(wide, 0, sizeof wide);
    assert_int_equal(multiply(&t), overlap ? GEMMSCOPE_OVERLAP : GEMMSCOPE_OK);
    for (int at = 0; at < 2 * MIDDLE; at++) assert_true(wide[at] == (!overlap && uses[at] ? 3 : 0));
  }
}

TEST(a_packed_operand_stands_alone_but_only_for_what_it_was_made_as) {
  struct trio sound = sound_trio();
  gemmscope_packed *packed;
  assert_int_equal(gemmscope_pack(&sound.a, GEMMSCOPE_LHS, &packed), GEMMSCOPE_OK);
  REFUSED(BAD_SIDE, t.b.packed = packed);
  REFUSED(BAD_RESULT, t.c.packed = packed);
  REFUSED(BAD_PACKED, t.a.packed = packed, t.a.rows = t.c.rows = 1);
  REFUSED(BAD_PACKED, t.a.packed = packed, t.a.type = GEMMSCOPE_BF16);
  REFUSED(BAD_BATCH, t.a.packed = packed, t.options.batch = 2, t.a.batch_stride = 6);
  sound.a = (gemmscope_matrix){.packed = packed};
  sound.b.data = (float[]){1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4};
  memset(ones, 0, sizeof ones);
  assert_int_equal(multiply(&sound), GEMMSCOPE_OK);
  assert_memory_equal(result, ((float[]){3, 3, 6, 6, 9, 9, 12, 12}), 8 * sizeof(float));
  gemmscope_packed_free(packed);
}

TEST(what_cannot_be_packed_gives_a_status_and_null) {
  const struct {
    gemmscope_matrix matrix;
    gemmscope_status status;
  } cases[] = {{{GEMMSCOPE_I32, ones, 2, 2}, GEMMSCOPE_BAD_PAIRING},
               {{GEMMSCOPE_F32, NULL, 2, 2}, GEMMSCOPE_BAD_B},
               {{GEMMSCOPE_F32, ones, -2, 2}, GEMMSCOPE_BAD_SIZES},
               {{GEMMSCOPE_F32, ones, 2, 2, 3, 3}, GEMMSCOPE_BAD_STRIDES},
               {{GEMMSCOPE_F32, ones, INT64_MAX, INT64_MAX}, GEMMSCOPE_NO_MEMORY}};
  for (int i = 0; i < LENGTH_OF(cases); i++) {
    gemmscope_packed *packed = (gemmscope_packed *)ones;
    assert_int_equal(gemmscope_pack(&cases[i].matrix, GEMMSCOPE_RHS, &packed), cases[i].status);
    assert_null(packed);
    gemmscope_packed_free(packed);
  }
}

static int reported_position;

__attribute__((visibility("default"))) void xerbla_(const char *routine, const int *position,
                                                    size_t length) {
  (void)routine, (void)length;
  reported_position = *position + 1;  // Fortran has no layout
}

static void multiply_two_groups(int second_ldc, int second_items, void *const results[3]) {
  const int plain[] = {GEMMSCOPE_NO_TRANS, GEMMSCOPE_NO_TRANS};
  const int twos[] = {2, 2};
  const float scalars[] = {1, 1};
  void *const inputs[] = {ones, ones, ones};
  cblas_sgemm_batch(GEMMSCOPE_COL_MAJOR, plain, plain, twos, twos, twos, scalars, inputs, twos,
                    inputs, twos, scalars, results, (int[]){2, second_ldc}, 2,
                    (int[]){1, second_items});
}

TEST(a_bad_batch_is_reported_as_blas_does_before_anything_is_multiplied) {
  sound_trio();
  void *const results[] = {result, result + 4, result + 8};
  multiply_two_groups(1, 2, results);
  assert_int_equal(reported_position, 14);
  multiply_two_groups(2, -1, results);
  assert_int_equal(reported_position, 16);
  cblas_sgemm_batch_strided(GEMMSCOPE_COL_MAJOR, GEMMSCOPE_NO_TRANS, GEMMSCOPE_NO_TRANS, 2, 2, 2, 1,
                            ones, 2, 0, ones, 2, 0, 0, result, 2, 3, 2);
  assert_int_equal(reported_position, 17);
  assert_true(result[0] == UNTOUCHED);
}

TEST(a_list_that_repeats_one_result_adds_to_it_in_order) {
  sound_trio();
  multiply_two_groups(2, 2, (void *const[]){result, result, result});
  assert_true(result[3] == UNTOUCHED + 6 && result[4] == UNTOUCHED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(zero_fields_and_null_options_are_defaults),
      cmocka_unit_test(only_the_offered_pairings_are_taken),
      cmocka_unit_test(each_fault_has_its_status_and_leaves_c_untouched),
      cmocka_unit_test(a_depth_at_which_i32_could_overflow_is_refused),
      cmocka_unit_test(a_batch_is_refused_exactly_when_two_results_share_an_element),
      cmocka_unit_test(a_packed_operand_stands_alone_but_only_for_what_it_was_made_as),
      cmocka_unit_test(what_cannot_be_packed_gives_a_status_and_null),
      cmocka_unit_test(a_bad_batch_is_reported_as_blas_does_before_anything_is_multiplied),
      cmocka_unit_test(a_list_that_repeats_one_result_adds_to_it_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
