// Plans and workers: however a product is cut up and shared, its bits stay the same.
#include <complex.h>
#include <fenv.h>
#include <stdlib.h>

#include "gemm/recent.h"
#include "tests/gemm/suite.h"

static struct strategy strategy_of(const struct sample *s) {
  const struct product product = {
      .rows = s->rows,
      .depth = s->depth,
      .cols = s->cols,
      .lhs = {.outer_stride = s->a.row_stride, .depth_stride = s->a.col_stride},
      .rhs = {.outer_stride = s->b.col_stride, .depth_stride = s->b.row_stride},
      .dst_row_stride = 1,
      .dst_col_stride = s->rows,
      .batch.items = s->items};
  return strategy_choose(&product, settings_target(type));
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
  struct sample batch = sample_plain(type, 5, 4, 3);
  batch.items = 100;
  sample_open(&batch);
  reached |= features_of(&batch);
  sample_close(&batch);
  if (type_is_real(type)) assert_int_equal(reached, (1U << FEATURES) - 1);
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

TEST(the_address_of_an_operand_does_not_change_a_bit) {
  for (int i = 0; i < VARIED; i++) {
    struct sample s = varied(i);
    sample_open(&s);
    void *expected = copy_of_result(&s);
    struct sample moved = s;
    struct matrix *const matrices[] = {&moved.a, &moved.b};
    char *copies[2];
    for (int m = 0; m < 2; m++) {
      const size_t offset = (size_t)(i + m + 1) % 16 * (size_t)type_format(type, LHS)->bytes;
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

static struct sample any_sample(int index, uint64_t *seed) {
  if (index < VARIED) return varied(index);
  return index % 3 ? random_routine(seed, 3000, 8e6) : sample_random(seed, type, 3000, 8e6);
}

TEST(thread_count_and_tracing_do_not_change_a_bit) {
  uint64_t seed = 7;
  for (int i = 0; i < VARIED + 2 * effort; i++) {
    struct sample s = any_sample(i, &seed);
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
  odd.cache = (struct cache_costs){.l1_bytes = 4096,
                                   .l2_bytes = 8192,
                                   .in_place_lhs_bytes = 1024,
                                   .far_bytes_a_cycle = 1,
                                   .copy_cycles_a_vector = 0.1,
                                   .transpose_cycles_a_vector = 30,
                                   .past_l1_transpose_surcharge = 5,
                                   .many_panels_rows = 8,
                                   .wide_cols = 8,
                                   .panel_share_of_l2 = 0.05,
                                   .short_panel_rhs_bytes = 1e9};
  odd.threads.cycles_a_thread = 500;
  odd.unaided_stream_bytes = odd.unaided_dst_bytes = 0;
  odd.spreads_dst_prefetch = true;
  enum { TUNINGS = 3 };
  const struct tuning *const tunings[TUNINGS] = {&odd, tuning_named("zen2"),
                                                 tuning_named("intel-server")};
  static struct target targets[TYPE_COUNT][TUNINGS];
  uint64_t seed = 8;
  for (int i = 0; i < VARIED + 2 * effort; i++) {
    struct sample s = any_sample(i, &seed);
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
    struct sample s = sample_plain(type, 29, 28, 27);
    s.trans_a = kind == STRATEGY_TINY_DOT;
    s.items = kind == STRATEGY_BATCH ? 2 : 1;
    sample_open(&s);
    const bool can = !type_is_narrow(type) || (kind != STRATEGY_TINY && kind != STRATEGY_BATCH);
    assert_true((strategy_of(&s).kind == kind) == can);
    sample_close(&s);
    for (int i = 0; i < effort; i++) {
      const int64_t largest = i % 2 ? 40 : 6000;
      assert_true(sample_passes(i % 3 ? sample_random(&seed, type, largest, 2e6)
                                      : random_routine(&seed, largest, 2e6)));
    }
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
                             &other.rhs.depth_stride,
                             &other.lhs.tile_stride,
                             &other.rhs.tile_stride,
                             &other.batch.items};
  assert_true(recent_holds(&entry, &other, usual));
  assert_false(recent_holds(&entry, &other, usual + 1));
  for (int i = 0; i < LENGTH_OF(fields); i++) {
    *fields[i] = 1;
    assert_false(recent_holds(&entry, &other, usual));
    *fields[i] = 0;
  }
  other.triangle = TRIANGLE_LOWER;
  assert_false(recent_holds(&entry, &other, usual));
  other = entry.product;
  other.batch.lists[DST] = (const void *[]){NULL};
  assert_false(recent_holds(&entry, &other, usual));
}

// Each call differs from the last in one thing, and runs until workers have surely had a part.
TEST(workers_see_every_change_between_calls_of_one_shape) {
  gemmscope_set_num_threads(4);
  struct sample s = sample_plain(type, 150, type_is_narrow(type) ? 240 : 60, 170);
  struct sample other = s;
  sample_open(&s);
  sample_open(&other);
  matrix_fill(&other.a, 2);
  matrix_fill(&other.b, 3);
  matrix_fill(&s.c_before, 1);
  for (int i = 0; i < 10 * (1 + effort / 10); i++) {
    struct sample changed = s;
    if (i % 5 == 0) changed.a = other.a;
    if (i % 5 == 1) changed.b = other.b;
    if (i % 5 == 2) changed.c = other.c;
    if (i % 5 == 3 && type_is_integer(type)) changed.zero_points[i % 2] = 1;
    if (i % 5 == 3 && !type_is_integer(type)) changed.alpha += type_is_complex(type) ? I : 1;
    if (i % 5 == 4) changed.beta = 1;
    for (int repeat = 0; repeat < 20; repeat++) assert_int_equal(sample_run(&s), GEMMSCOPE_OK);
    assert_int_equal(sample_run(&changed), GEMMSCOPE_OK);
    assert_true(sample_is_right(&changed));
  }
  sample_close(&s);
  sample_close(&other);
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
  if (!type_is_real(type)) return;
  struct sample s = sample_plain(type, 256, 128, 256);
  sample_open(&s);
  assert_workers_follow(&s, round_upward);
  s.alpha = type == TYPE_F32 ? 0x1p-126 : 0x1p-1022;
  assert_workers_follow(&s, flush_to_zero);
  sample_close(&s);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_strategy_is_reached_and_right),
      cmocka_unit_test(every_tile_is_right_and_gives_the_same_bits),
      cmocka_unit_test(the_address_of_an_operand_does_not_change_a_bit),
      cmocka_unit_test(thread_count_and_tracing_do_not_change_a_bit),
      cmocka_unit_test(no_tuning_table_changes_a_bit),
      cmocka_unit_test(a_forced_strategy_is_taken_where_it_can_be_and_is_right),
      cmocka_unit_test(a_remembered_plan_serves_only_its_own_product),
      cmocka_unit_test(workers_see_every_change_between_calls_of_one_shape),
      cmocka_unit_test(workers_use_the_callers_rounding_and_flush_modes),
  };
  return run_for_each_type(argc, argv, tests, LENGTH_OF(tests));
}
