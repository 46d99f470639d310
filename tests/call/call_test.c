// A call's equality, label and operation count.
#include "call/call.h"

#include "tests/support/check.h"

static struct call example(void) {
  struct call call = call_of_type(TYPE_F64);
  call.rows = call.leading[LHS] = call.leading[DST] = 4;
  call.depth = call.leading[RHS] = 3;
  call.cols = 4;
  return call;
}

TEST(every_byte_tells_calls_apart) {
  const struct call call = example();
  for (size_t at = 0; at < sizeof call; at++) {
    struct call other = call;
    assert_true(call_equal(&call, &other) && call_hash(&call) == call_hash(&other));
    ((unsigned char *)&other)[at] ^= 1;
    assert_false(call_equal(&call, &other) || call_hash(&call) == call_hash(&other));
  }
}

TEST(a_label_names_what_is_not_a_default) {
  struct call call = example();
  assert_string_equal(call_label(&call).text, "4x3x4 f64 NN");
  call.beta = scalar_kind(0.25);
  call.leading[RHS] = 5;
  call.batch = 7;
  call.routine = ROUTINE_SYRK;
  call.triangle = TRIANGLE_UPPER;
  assert_string_equal(call_label(&call).text, "4x3x4 f64 NN syrk upper batch=7 beta=other ldb=5");
}

TEST(operations_count_the_batch_and_only_the_triangle) {
  struct call call = example();
  assert_true(call_operations(&call) == 2 * 3 * 16);
  call.batch = 5;
  call.triangle = TRIANGLE_LOWER;
  assert_true(call_operations(&call) == 5 * 2 * 3 * 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_byte_tells_calls_apart),
      cmocka_unit_test(a_label_names_what_is_not_a_default),
      cmocka_unit_test(operations_count_the_batch_and_only_the_triangle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
