// The gate's suite reaches all of the engine, on each instruction set and under each tuning table.
#include "bench/shapes/sources.h"
#include "blockmap/strategy.h"
#include "kernels/kernels.h"
#include "tests/support/check.h"

static struct shape_list gate_suite(void) {
  const struct shape defaults = shape_default();
  struct shape_list list = {0};
  assert_true(shapes_from_suite("ci", 1, &defaults, &list));
  return list;
}

static struct strategy strategy_for(const struct call *call, const struct isa *isa,
                                    const struct tuning *tuning) {
  struct product product = {.alpha = call->alpha, .beta = call->beta};
  product_of_call(call, NULL, NULL, NULL, &product);
  product.batch.items = call->batch;
  for (enum side matrix = LHS; matrix < MATRICES; matrix++)
    product.batch.strides[matrix] = call->leading[matrix] * call_storage(call, matrix).lines;
  const enum element_type type = call_is_flipped(call) ? type_mirrored(call->type) : call->type;
  return strategy_choose(&product, &(struct target){kernels_for(isa, type), tuning, STRATEGY_ANY});
}

static void assert_all_are_reached(const struct shape_list *list, const struct isa *isa,
                                   const struct tuning *tuning) {
  unsigned strategies = 0;
  unsigned families = 0;
  FOR_EACH (shape, *list) {
    if (shape->call.routine || call_is_prepacked(&shape->call)) continue;
    const struct strategy strategy = strategy_for(&shape->call, isa, tuning);
    strategies |= 1U << strategy.kind;
    families |= 1U << strategy.kernel->family;
  }
  for (enum strategy_kind kind = 0; kind < STRATEGY_ANY; kind++) {
    if (!(strategies >> kind & 1))
      fail_msg("no shape reaches %s on %s", strategy_names[kind], isa->name);
  }
  for (enum kernel_family family = 0; family < FAMILY_COUNT; family++) {
    const bool exists = isa->lists[TYPE_F32]->kernels[family].multiply != NULL;
    if (exists && !(families >> family & 1))
      fail_msg("no shape reaches kernel family %d on %s", family, isa->name);
  }
}

TEST(every_strategy_and_kernel_family_is_reached) {
  struct shape_list list = gate_suite();
  for (int i = 0; kernels_supported(i); i++) {
    for (int t = 0; tuning_at(t); t++)
      assert_all_are_reached(&list, kernels_supported(i), tuning_at(t));
  }
  shape_list_free(&list);
}

TEST(every_type_and_routine_is_there_and_each_transpose_in_both_layouts) {
  struct shape_list list = gate_suite();
  unsigned types = 0;
  unsigned routines = 0;
  unsigned forms = 0;
  FOR_EACH (shape, list) {
    const struct call *call = &shape->call;
    types |= 1U << call->type;
    routines |= 1U << call->routine;
    if (call->type == TYPE_F32 && !call->routine)
      forms |= 1U << (4 * call->row_major + 2 * call->transposed[LHS] + call->transposed[RHS]);
  }
  assert_int_equal(types, (1U << TYPE_COUNT) - 1);
  assert_int_equal(routines, (1U << ROUTINE_COUNT) - 1);
  assert_int_equal(forms, 0xff);
  shape_list_free(&list);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_strategy_and_kernel_family_is_reached),
      cmocka_unit_test(every_type_and_routine_is_there_and_each_transpose_in_both_layouts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
