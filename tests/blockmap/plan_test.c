// Plans for random products, kernels and machines.
#include "blockmap/plan.h"

#include "tests/kernels/wide.h"
#include "tests/support/check.h"

struct trial {
  struct product product;
  struct target target;
  struct resources resources;
  struct plan plan;
};

static struct target random_target(uint64_t *seed) {
  const struct isa *isa = kernels_supported((int)draw_below(seed, KERNELS_MOST_ISAS + 1));
  const struct tuning *tuning = tuning_at((int)draw_below(seed, 8));
  const bool forces = draw_below(seed, 4) == 0;
  const enum element_type type = (enum element_type)draw_below(seed, isa ? TYPE_COUNT : TYPE_BF16);
  return (struct target){
      isa ? kernels_for(isa, type) : wide_isa.lists[type], tuning ? tuning : tuning_at(0),
      forces ? (enum strategy_kind)(STRATEGY_TILES + draw_below(seed, 3)) : STRATEGY_ANY};
}

static struct operand random_operand(uint64_t *seed, int64_t leading) {
  const bool along_depth = draw_below(seed, 2);
  return (struct operand){.outer_stride = along_depth ? leading : 1,
                          .depth_stride = along_depth ? 1 : leading};
}

static struct trial random_trial(uint64_t *seed, int64_t largest) {
  static const int64_t l2_sizes[] = {0, 1, 4096, 512 << 10, 2 << 20, INT64_MAX / 2};
  struct trial t = {.target = random_target(seed)};
  struct product *p = &t.product;
  do {
    *p = (struct product){.dst_row_stride = 1, .batch.items = 1};
    p->dst_col_stride = p->rows = draw_size(seed, largest);
    p->depth = draw_size(seed, largest);
    p->cols = draw_size(seed, largest);
    p->lhs = random_operand(seed, larger(p->rows, p->depth));
    p->rhs = random_operand(seed, larger(p->cols, p->depth));
    t.plan.strategy = strategy_choose(p, &t.target);
  } while (strategy_is_tiny(t.plan.strategy.kind));
  if (t.plan.strategy.transposed) product_transpose(p);
  t.resources = (struct resources){(int)draw_size(seed, 300), l2_sizes[draw_below(seed, 6)],
                                   draw_below(seed, 2) ? PLAN_MIN_WORKSPACE_BYTES : 4 << 20};
  const struct strategy strategy = t.plan.strategy;
  plan_make(p, &t.target, &strategy, &t.resources, &t.plan);
  return t;
}

static bool overlap(struct span a, struct span b) {
  return a.start < b.start + b.size && b.start < a.start + a.size;
}

static void assert_inside(struct span span, int64_t size) {
  assert_true(span.start >= 0 && span.size >= 1 && span.start + span.size <= size);
}

TEST(blocks_cover_the_product_exactly_once) {
  uint64_t seed = 1;
  for (int i = 0; i < 3000; i++) {
    const struct trial t = random_trial(&seed, 20000);
    struct block *blocks = test_calloc((size_t)t.plan.map.blocks, sizeof *blocks);
    int64_t volume = 0;
    for (int64_t id = 0; id < t.plan.map.blocks; id++) {
      const struct block b = blocks[id] = blockmap_block(&t.plan.map, id);
      assert_inside(b.rows, t.product.rows);
      assert_inside(b.depth, t.product.depth);
      assert_inside(b.cols, t.product.cols);
      volume += b.rows.size * b.depth.size * b.cols.size;
      for (const struct block *other = blocks; other < blocks + id; other++) {
        if (overlap(b.rows, other->rows) && overlap(b.cols, other->cols)) {
          assert_false(overlap(b.depth, other->depth) || b.piece == other->piece);
        }
      }
    }
    assert_int_equal(volume, t.product.rows * t.product.depth * t.product.cols);
    test_free(blocks);
  }
}

static void assert_block_fits(const struct trial *t, struct block block) {
  const struct plan *plan = &t->plan;
  const struct strategy *s = &plan->strategy;
  const struct kernel *kernel = s->kernel;
  const int64_t bytes = t->target.kernels->word_bytes;
  const int64_t lhs_strips =
      divide_up(smaller(plan->panel_rows, block.rows.size), kernel->strip_width[LHS]);
  const int64_t rhs_strips = divide_up(block.cols.size, kernel->strip_width[RHS]);
  const int64_t lhs_bytes =
      (s->access[LHS] != IN_PLACE) * lhs_strips * plan->strip_stride[LHS] * bytes;
  const int64_t rhs_bytes =
      (s->access[RHS] != IN_PLACE) * rhs_strips * plan->strip_stride[RHS] * bytes;
  const int64_t stage_bytes =
      s->staged * round_up(block.rows.size, t->target.kernels->lanes) * block.cols.size * bytes;
  assert_true(plan->packed_offset[LHS] + lhs_bytes <= plan->packed_offset[RHS]);
  assert_true(plan->packed_offset[RHS] + rhs_bytes <= plan->stage_offset);
  assert_true(plan->stage_offset + stage_bytes <= plan->partial_sums_offset);
  if (s->depth_pieces == 1) return;
  const int64_t sums_bytes = s->depth_pieces * t->product.rows * t->product.cols * bytes;
  assert_true(plan->partial_sums_offset + sums_bytes <= t->resources.workspace_bytes);
}

TEST(plans_fit_the_workspace_for_any_size_and_reported_cache) {
  uint64_t seed = 2;
  for (int i = 0; i < 50000; i++) {
    const struct trial t = random_trial(&seed, i % 2 ? 20000 : INT32_MAX);
    assert_in_range(t.plan.threads, 1, t.resources.threads);
    assert_true(t.plan.threads == 1 || t.plan.map.blocks <= BLOCKMAP_MAX_BLOCKS);
    assert_true(t.plan.strategy.cycles > 0);
    assert_block_fits(&t, blockmap_block(&t.plan.map, 0));
    assert_block_fits(&t, blockmap_block(&t.plan.map, draw_below(&seed, t.plan.map.blocks)));
    assert_block_fits(&t, blockmap_block(&t.plan.map, t.plan.map.blocks - 1));
  }
}

TEST(blocks_cover_each_items_triangle_once) {
  enum { LARGEST = 60, MOST_ITEMS = 40 };
  uint64_t seed = 3;
  for (int i = 0; i < 300; i++) {
    const int64_t size = draw_size(&seed, LARGEST);
    const struct block_request request = {.rows = {size, 4, 16, 1},
                                          .cols = {size, 3, 99, 1},
                                          .depth = 1,
                                          .depth_granule = 16,
                                          .depth_pieces = 1,
                                          .batch = draw_size(&seed, MOST_ITEMS),
                                          .triangle = (enum triangle)(i % 3),
                                          .threads = (int)draw_size(&seed, 20),
                                          .cycles = 1e6};
    struct blockmap map;
    blockmap_make(&request, &map);
    unsigned char visits[MOST_ITEMS][LARGEST * LARGEST] = {{0}};
    for (int64_t id = 0; id < map.blocks; id++) {
      const struct block b = blockmap_block(&map, id);
      for (int64_t at = 0; at < b.rows.size * b.cols.size; at++) {
        for (int64_t item = b.items.start; item < b.items.start + b.items.size; item++)
          visits[item]
                [(b.rows.start + at % b.rows.size) * size + b.cols.start + at / b.rows.size]++;
      }
      if (request.triangle == TRIANGLE_LOWER && b.rows.size)
        assert_true(b.rows.start >= b.cols.start);
    }
    for (int64_t at = 0; at < request.batch * size * size; at++) {
      const int64_t row = at / size % size;
      const int64_t col = at % size;
      const bool outside =
          request.triangle == (row < col ? TRIANGLE_LOWER : TRIANGLE_UPPER) && row != col;
      assert_in_range(visits[at / size / size][row * size + col], !outside, 1);
    }
  }
}

TEST(a_tile_that_fits_the_shape_better_is_taken) {
  const struct target target = {wide_isa.lists[TYPE_F32], tuning_at(0), STRATEGY_TILES};
  const struct product p = {.rows = 16,
                            .cols = 12,
                            .depth = 100,
                            .lhs = {NULL, 1, 16},
                            .rhs = {NULL, 100, 1},
                            .dst_row_stride = 1,
                            .dst_col_stride = 16,
                            .batch.items = 1};
  assert_int_equal(strategy_choose(&p, &target).kernel->tile[RHS], 12);
}

TEST(few_rows_do_not_transpose_an_rhs_that_outgrows_l1) {
  const struct target target = {wide_isa.lists[TYPE_F32], tuning_named("zen4"), STRATEGY_ANY};
  struct product product = {.rows = 8,
                            .depth = 128,
                            .cols = 256,
                            .dst_row_stride = 1,
                            .dst_col_stride = 8,
                            .batch.items = 1};
  product.lhs = (struct operand){.outer_stride = 1, .depth_stride = product.rows};
  product.rhs = (struct operand){.outer_stride = product.depth, .depth_stride = 1};
  assert_int_equal(strategy_choose(&product, &target).kind, STRATEGY_DOT);
}

TEST(cores_get_their_familys_table) {
  assert_string_equal(tuning_for("GenuineIntel", 6, 0x6a)->name, "intel-server");
  assert_string_equal(tuning_for("AuthenticAMD", 0x17, 0x31)->name, "zen2");
  assert_string_equal(tuning_for("AuthenticAMD", 0x19, 0x01)->name, "zen2");
  assert_string_equal(tuning_for("AuthenticAMD", 0x19, 0x11)->name, "zen4");
  assert_string_equal(tuning_for("AuthenticAMD", 0x1a, 0x02)->name, "zen4");
  assert_string_equal(tuning_for("", 0, 0)->name, "default");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_cover_the_product_exactly_once),
      cmocka_unit_test(plans_fit_the_workspace_for_any_size_and_reported_cache),
      cmocka_unit_test(blocks_cover_each_items_triangle_once),
      cmocka_unit_test(a_tile_that_fits_the_shape_better_is_taken),
      cmocka_unit_test(few_rows_do_not_transpose_an_rhs_that_outgrows_l1),
      cmocka_unit_test(cores_get_their_familys_table),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
