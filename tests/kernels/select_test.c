// Which kernels a CPU gets, with features taken out of what the compiler's runtime has detected.
#include "kernels/kernels.h"
#include "tests/support/check.h"

TEST(avx512_needs_every_extension_that_it_is_compiled_for) {
#if defined(__x86_64__)
  enum { F = 15, VL = 20, BW = 21, DQ = 22 };
  extern struct {
    unsigned vendor, type, subtype, features;
  } __cpu_model;  // NOLINT(bugprone-reserved-identifier): the runtime's name
  const unsigned needed[] = {1U << F, 1U << VL, 1U << BW, 1U << DQ};
  if (!kernels_named("avx2")) skip();
  const unsigned all = __cpu_model.features | needed[0] | needed[1] | needed[2] | needed[3];
  for (int i = 0; i < LENGTH_OF(needed); i++) {
    __cpu_model.features = all;
    assert_non_null(kernels_named("avx512"));
    __cpu_model.features = all & ~needed[i];
    assert_null(kernels_named("avx512"));
  }
#else
  assert_null(kernels_named("avx512"));
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(avx512_needs_every_extension_that_it_is_compiled_for)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
