#include "tests/gemm/suite.h"

#include <stdlib.h>

#include "blockmap/blockmap.h"
#include "tests/kernels/wide.h"

enum { SKIPPED = 77 };

enum element_type type;
struct target usual[TYPE_COUNT];
int effort;

struct sample varied(int index) {
  static const int64_t shapes[VARIED / 4][3] = {
      {3, 5, 2},     {2, 70, 3},     {67, 33, 29},   {203, 700, 3}, {3, 700, 203},
      {5, 30011, 7}, {131, 530, 77}, {531, 301, 32}, {33, 200, 90}, {13, 200, 90},
      {2, 45, 1},    {901, 40, 1},   {2, 2, 1003}};
  const int64_t *size = shapes[index / 4];
  struct sample s = sample_plain(type, size[0], size[1], size[2]);
  s.trans_a = index & 1;
  s.trans_b = index & 2;
  return s;
}

static void make_gemv(uint64_t *seed, struct sample *s) {
  static const int64_t increments[] = {1, 1, 1, 2, 7, -1, -3};
  s->routine = ROUTINE_GEMV;
  for (int i = 0; i < 2; i++)
    s->increments[i] = increments[draw_below(seed, LENGTH_OF(increments))];
}

static void make_syrk(uint64_t *seed, struct sample *s) {
  s->routine = ROUTINE_SYRK;
  s->triangle = draw_below(seed, 2) ? TRIANGLE_LOWER : TRIANGLE_UPPER;
  s->rows = (int64_t)sqrt((double)(s->rows * s->cols));
}

static void make_batch(uint64_t *seed, double most_work, struct sample *s) {
  const int64_t item_work = (s->rows + 8) * (s->depth + 8) * (s->cols + 8);
  s->items = 1 + draw_size(seed, (int64_t)most_work / 4 / item_work + 1);
  s->gap = draw_below(seed, 3) ? 0 : draw_below(seed, 9);
  for (enum side side = LHS; side < SIDES; side++) s->shared[side] = !draw_below(seed, 5);
  if (!type_is_narrow(type) && !draw_below(seed, 3))
    s->batching = draw_below(seed, 2) ? BY_LISTS : BY_SHUFFLED_LISTS;
}

static void make_prepacked(uint64_t *seed, struct sample *s) {
  const int64_t sides = 1 + draw_below(seed, 3);
  s->items = draw_below(seed, 6) ? 1 : 3;
  for (enum side side = LHS; side < SIDES; side++)
    s->prepacked[side] = s->shared[side] = sides >> side & 1;
}

struct sample random_routine(uint64_t *seed, int64_t largest, double most_work) {
  enum { BATCH, SMALL_BATCH, PREPACKED, GEMV, SYRK, KINDS };
  const int64_t kind = draw_below(seed, type_is_real(type) ? KINDS : GEMV);
  const int64_t sizes[KINDS] = {smaller(largest, 150), 6, largest, largest, largest};
  struct sample s = sample_random(seed, type, sizes[kind], most_work);
  if (kind <= SMALL_BATCH) make_batch(seed, most_work, &s);
  if (kind == PREPACKED) make_prepacked(seed, &s);
  if (kind == GEMV) make_gemv(seed, &s);
  if (kind == SYRK) make_syrk(seed, &s);
  return s;
}

void *copy_of_result(const struct sample *s) {
  assert_int_equal(sample_run(s), GEMMSCOPE_OK);
  return sample_copy_result(s);
}

void assert_result_is(const struct sample *s, const void *expected) {
  assert_int_equal(sample_run(s), GEMMSCOPE_OK);
  assert_true(memcmp(s->c.data, expected, s->c.bytes) == 0);
}

static const struct isa *isa_named(const char *name) {
  for (int i = 0; kernels_built(i); i++) {
    if (strcmp(kernels_built(i)->name, name) == 0) return kernels_built(i);
  }
  return strcmp(name, wide_isa.name) == 0 ? &wide_isa : NULL;
}

int run_for_each_type(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
  const struct isa *isa = argc == 3 ? isa_named(argv[1]) : NULL;
  if (!isa) return EXIT_FAILURE;
  if (isa->is_supported && !isa->is_supported()) return SKIPPED;
  for (type = 0; type < TYPE_COUNT; type++) {
    usual[type] = (struct target){isa->lists[type], settings_target(type)->tuning, STRATEGY_ANY};
    if (isa->lists[type]) settings_set_target(&usual[type]);
  }
  int failures = 0;
  for (type = 0; type < TYPE_COUNT; type++) {
    // The other types are made by the same templates.
    effort = (int)strtol(argv[2], NULL, 10) / (type_is_real(type) ? 1 : 3);
    if (isa->lists[type])
      failures += _cmocka_run_group_tests(elements[type].name, tests, count, NULL, NULL);
  }
  return failures;
}
