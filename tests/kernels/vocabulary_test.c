// Runs vocabulary.c for the instruction set ISA, or reports a skip if this CPU lacks it.
#include "kernels/kernels.h"
#include "tests/support/check.h"

enum { SKIPPED = 77 };

void check_vocabulary_F32(void);
void check_vocabulary_F64(void);

TEST(f32_words_match_scalar_arithmetic) { check_vocabulary_F32(); }
TEST(f64_words_match_scalar_arithmetic) { check_vocabulary_F64(); }

int main(void) {
  if (!kernels_named(ISA)) return SKIPPED;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(f32_words_match_scalar_arithmetic),
      cmocka_unit_test(f64_words_match_scalar_arithmetic),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
