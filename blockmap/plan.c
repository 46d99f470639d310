#include "blockmap/plan.h"

#include <math.h>

#include "blockmap/costs.h"

enum {
  // Reported sizes are clamped to these, since virtual machines report anything.
  SMALLEST_L2_BYTES = 256 << 10,
  LARGEST_L2_BYTES = 2 << 20,
  SHORT_PANEL_BYTES = 16 << 10,
  MOST_THREADS = 1024,
  DEPTH_GRANULE_STEPS = 16,  // whole cache lines, so that pieces keep the operands' alignment
};

int plan_useful_threads(const struct strategy *strategy, const struct tuning *tuning) {
  // Joining costs more as the crowd grows, so beyond a few threads each needs more work.
  const double shares = strategy_all_cycles(strategy) / tuning->threads.cycles_a_thread;
  if (shares < 2) return 1;
  const double threads = shares <= 4 ? shares : 2 * sqrt(shares);
  return threads > MOST_THREADS ? MOST_THREADS : (int)threads;
}

bool plan_is_worth_waking(const struct strategy *strategy, const struct tuning *tuning) {
  return strategy_all_cycles(strategy) >= tuning->threads.cycles_worth_waking;
}

static int64_t whole_tiles(int64_t size, int64_t tile) { return larger(size / tile, 1) * tile; }

// The least multiple of a tile that fills cache lines.
static int64_t whole_lines(int64_t tile, int64_t word_bytes) {
  int64_t size = tile;
  while (size * word_bytes % CACHE_LINE_BYTES) size += tile;
  return size;
}

// An odd number of cache lines spreads consecutive strips over all cache sets, and the last one is
// the room that packing may spill into.
int64_t plan_strip_stride(int64_t words, int64_t word_bytes) {
  return ((divide_up(words * word_bytes, CACHE_LINE_BYTES) + 1) | 1) * CACHE_LINE_BYTES /
         word_bytes;
}

// A panel is one tile, whose strips share the prefetching of the next.
static bool fetches_next_tile(const struct product *product, const struct strategy *s) {
  return s->access[LHS] == PACKED_BY_FIRST_USE || (is_prepacked(&product->lhs) && s->short_panels);
}

// Sizes the packed operands and the stage, and limits blocks to what the workspace holds.
static void lay_out_workspace(const struct product *product, const struct target *target,
                              const struct resources *resources, struct plan *plan,
                              struct block_request *request) {
  const struct strategy *s = &plan->strategy;
  const struct kernel *kernel = s->kernel;
  const int64_t bytes = target->kernels->word_bytes;
  int64_t strip_bytes[SIDES];
  for (enum side side = LHS; side < SIDES; side++) {
    plan->strip_stride[side] = plan_strip_stride(kernel->strip_width[side] * s->slab_depth, bytes);
    strip_bytes[side] = plan->strip_stride[side] * bytes;
  }
  plan->last_rows_stride = plan_strip_stride(s->slab_depth, bytes);
  plan->partial_sums_offset = resources->workspace_bytes - PARTIAL_SUM_BYTES;
  plan->stage_offset = plan->partial_sums_offset - (s->staged ? STAGE_BYTES : 0);

  const int64_t l2_bytes =
      smaller(larger(resources->l2_bytes, SMALLEST_L2_BYTES), LARGEST_L2_BYTES);
  const int64_t panel_bytes =
      s->short_panels
          ? SHORT_PANEL_BYTES
          : smaller((int64_t)((double)l2_bytes * target->tuning->cache.panel_share_of_l2),
                    plan->partial_sums_offset / 3);
  plan->panel_rows =
      whole_tiles(panel_bytes / strip_bytes[LHS] * kernel->strip_width[LHS], kernel->tile[LHS]);
  if (fetches_next_tile(product, s)) plan->panel_rows = kernel->tile[LHS];
  const bool packs_lhs = s->access[LHS] != IN_PLACE;
  plan->packed_offset[LHS] = 0;
  plan->packed_offset[RHS] =
      packs_lhs ? plan->panel_rows / kernel->strip_width[LHS] * strip_bytes[LHS] : 0;
  const bool is_read_once = is_prepacked(&product->lhs) && product->cols <= kernel->tile[RHS];
  if ((s->kind == STRATEGY_DOT && !packs_lhs) || is_read_once || s->kind == STRATEGY_BATCH)
    plan->panel_rows = product->rows;

  if (s->staged || (s->kind == STRATEGY_STREAM && product->depth > s->slab_depth)) {
    const enum side longer = s->staged && product->cols > product->rows ? RHS : LHS;
    const int64_t across =
        longer == LHS ? product->cols : round_up(product->rows, target->kernels->lanes);
    struct axis *axis = longer == LHS ? &request->rows : &request->cols;
    if (longer == RHS) axis->granule = whole_lines(axis->granule, bytes);
    axis->largest = whole_tiles(STAGE_BYTES / (across * bytes), axis->granule);
  }
  if (s->access[RHS] != IN_PLACE) {
    const int64_t strips = (plan->stage_offset - plan->packed_offset[RHS]) / strip_bytes[RHS];
    request->cols.largest = smaller(
        request->cols.largest, whole_tiles(strips * kernel->strip_width[RHS], kernel->tile[RHS]));
  }
}

// Cutting one axis makes each part fetch the other side's operand again.
static struct axis axis_of(const struct product *product, const struct strategy *s,
                           enum side side) {
  const struct operand *operand = &product->operands[side];
  const int64_t granule = is_prepacked(operand) ? operand->depth_stride : s->kernel->tile[side];
  return (struct axis){.size = product->outer[side],
                       .granule = granule,
                       .largest = product->outer[side] + granule,
                       .cut_cost = s->again_cycles[!side] + 1};
}

// A cut across the lines of dst splits a prefetch stream in each, and mostly a cache line too.
static void charge_for_cutting_dst(const struct product *product, int64_t bytes,
                                   const struct strategy *s, const struct thread_costs *costs,
                                   struct block_request *request) {
  const bool by_columns = product->dst_row_stride == 1 || s->depth_pieces > 1;
  if (s->kind == STRATEGY_DOT && by_columns) return;  // it has few
  const int64_t stride = by_columns ? product->dst_col_stride : product->dst_row_stride;
  const bool shares_lines = !by_columns || stride * bytes % CACHE_LINE_BYTES != 0;
  (by_columns ? &request->rows : &request->cols)->cut_cost +=
      (double)(by_columns ? product->cols : product->rows) *
      (costs->row_cut_cycles_a_column + shares_lines * costs->shared_line_cycles);
}

// What the choice of prefetching looks at. A warm product's largest matrix is in cache if it fits.
struct traffic {
  const struct product *product;
  const struct tuning *tuning;
  const struct plan *plan;
  bool warm;
  double lhs_bytes, rhs_and_dst_bytes;
  int64_t lhs_column_bytes;
};

enum { FEW_BYTES = 32 << 10 };

// For streams and dot products, which read the lhs once.
static enum prefetch prefetch_for_one_pass(const struct traffic *t) {
  enum { FEW_DOT_COLS = 4 };
  const int64_t cols = t->product->cols;
  const struct strategy *s = &t->plan->strategy;
  const bool streams = s->kind == STRATEGY_STREAM;
  if (streams && s->access[LHS] != IN_PLACE) return PREFETCH_NONE;  // packing has its own
  const bool unaided = t->warm && (streams || cols <= FEW_DOT_COLS);
  // From L3, the hardware cannot feed one column of sums from streams that are pages apart.
  const bool starved = cols == 1 && t->lhs_column_bytes >= PAGE_BYTES &&
                       t->lhs_bytes / t->plan->threads > t->tuning->unaided_stream_bytes / 3;
  const double most_bytes = unaided && !starved ? t->tuning->unaided_stream_bytes : FEW_BYTES;
  if (t->lhs_bytes + t->rhs_and_dst_bytes <= most_bytes) return PREFETCH_NONE;
  if (streams) return PREFETCH_LHS;
  if (cols <= t->tuning->unaided_dot_cols) return PREFETCH_NONE;
  return t->tuning->prefetches_into_l1 ? PREFETCH_LHS : PREFETCH_LHS_INTO_L2;
}

static enum prefetch prefetch_for_tiles(const struct traffic *t) {
  const struct product *product = t->product;
  const struct strategy *s = &t->plan->strategy;
  if (is_prepacked(&product->rhs)) return PREFETCH_NONE;
  if (is_prepacked(&product->lhs) && (s->short_panels || product->cols <= s->kernel->tile[RHS])) {
    const bool is_near = t->lhs_bytes <= (t->warm ? t->tuning->cache.l2_bytes : FEW_BYTES);
    return is_near ? PREFETCH_NONE : PREFETCH_NEXT_LHS;
  }
  const bool shallow = product->depth <= SHALLOW_DEPTH;
  if (t->warm && shallow && t->lhs_bytes + t->rhs_and_dst_bytes <= t->tuning->unaided_dst_bytes)
    return PREFETCH_NONE;
  if (s->access[LHS] == PACKED_BY_FIRST_USE) return PREFETCH_NEXT_LHS;
  if (t->rhs_and_dst_bytes <= (t->warm ? SMALLEST_L2_BYTES / 2 : FEW_BYTES)) return PREFETCH_NONE;
  // One shallow tile after another reads and writes in order, which the hardware foresees.
  if (shallow && product->rows <= s->kernel->tile[LHS])
    return product->rhs.depth_stride == 1 ? PREFETCH_NONE : PREFETCH_RHS;
  const bool goes_down = !s->short_panels || s->access[LHS] == IN_PLACE;
  return shallow && t->tuning->spreads_dst_prefetch && goes_down ? PREFETCH_DST : PREFETCH_RHS;
}

// Prefetching costs up to a tenth for operands that are in cache, and gains a half for others.
static enum prefetch choose_prefetch(const struct product *product, int64_t word_bytes,
                                     const struct tuning *tuning, const struct plan *plan,
                                     bool warm) {
  if (plan->strategy.kind == STRATEGY_BATCH) return PREFETCH_NONE;
  const double rows = (double)product->rows;
  const struct traffic traffic = {
      .product = product,
      .tuning = tuning,
      .plan = plan,
      .warm = warm,
      .lhs_bytes = rows * (double)(product->depth * word_bytes),
      .rhs_and_dst_bytes = (rows + (double)product->depth) * (double)(product->cols * word_bytes),
      .lhs_column_bytes = product->lhs.depth_stride * word_bytes};
  return (plan->strategy.kind == STRATEGY_TILES ? prefetch_for_tiles
                                                : prefetch_for_one_pass)(&traffic);
}

// Short panels sweep across a wide dst, and so lead the prefetchers into the next thread's lines.
// Among many threads a block has few rows, so a packed rhs would serve few panels. Reading it in
// place hides behind the arithmetic, but still takes its share of the bandwidth.
static struct strategy for_threads(const struct product *product, const struct target *target,
                                   const struct strategy *strategy, int threads) {
  const bool crowd = threads >= BLOCKMAP_CROWD_THREADS;
  struct cache_costs cache = target->tuning->cache;
  cache.swept_dst_bytes = 0;
  if (crowd) cache.many_panels_rows = (int)(cache.many_panels_rows * sqrt(threads) / 2);
  struct strategy fitted = *strategy;
  costs_estimate(product, strategy_kernels(strategy, target), &cache, &fitted);
  const double rhs_bytes =
      (double)product->cols * (double)product->depth * target->kernels->element_bytes;
  if (crowd && fitted.access[RHS] == IN_PLACE)
    fitted.again_cycles[RHS] += rhs_bytes / cache.far_bytes_a_cycle / 2;
  return fitted;
}

void plan_make(const struct product *product, const struct target *target,
               const struct strategy *strategy, const struct resources *resources,
               struct plan *plan) {
  const int threads =
      (int)smaller(resources->threads, plan_useful_threads(strategy, target->tuning));
  const bool shares_tiles = threads > strategy->items && strategy->kind == STRATEGY_TILES;
  plan->strategy = shares_tiles ? for_threads(product, target, strategy, threads) : *strategy;
  const struct strategy *s = &plan->strategy;
  const struct tuning *tuning = target->tuning;
  const int64_t bytes = target->kernels->word_bytes;
  struct product room;
  const struct product *steps = product_in_steps(product, target->kernels, &room);
  struct block_request request = {
      .rows = axis_of(product, s, LHS),
      .cols = axis_of(product, s, RHS),
      .depth = product->depth,
      .depth_pieces = s->depth_pieces,
      .depth_granule = (int64_t)DEPTH_GRANULE_STEPS * target->kernels->group,
      .batch = s->items,
      .triangle = product->triangle,
      .threads = threads,
      .cycles = s->cycles,
      .block_cycles = tuning->threads.block_cycles,
  };
  if (shares_tiles && threads >= BLOCKMAP_CROWD_THREADS && !is_prepacked(&product->lhs))
    request.rows.granule = target->kernels->lanes;  // whole tiles would be too coarse
  charge_for_cutting_dst(product, bytes, s, &tuning->threads, &request);
  lay_out_workspace(steps, target, resources, plan, &request);
  if (s->kind == STRATEGY_BATCH) {  // whose items are not cut
    request.rows.granule = request.rows.largest = product->rows;
    request.cols.granule = request.cols.largest = product->cols;
  }
  blockmap_make(&request, &plan->map);
  plan->threads = (int)smaller(request.threads, plan->map.blocks);
  if (plan->map.blocks > BLOCKMAP_MAX_BLOCKS) plan->threads = 1;
  plan->slab_depth = s->slab_depth * target->kernels->group;
  plan->cold_prefetch = choose_prefetch(steps, bytes, tuning, plan, false);
  plan->warm_prefetch = choose_prefetch(steps, bytes, tuning, plan, true);
  plan->direct = plan->map.blocks_an_item == 1 && !strategy_packs(s) && !s->staged &&
                 !s->last_rows && steps->depth <= s->slab_depth &&
                 product->rows <= plan->panel_rows && plan->cold_prefetch != PREFETCH_NEXT_LHS;
  plan->packing_spares_l2 = !tuning->prefetches_into_l1;
}

// A dot product's vectors lie along the depth, and any other's down the rows.
double plan_tile_fill(const struct product *product, const struct kernel_list *kernels,
                      const struct strategy *strategy) {
  const int lanes = kernels->lanes;
  const struct kernel *kernel = strategy->kernel;
  if (strategy->last_rows) return 1;
  if (kernel->family == FAMILY_FOLDED)
    return (double)(product_fold(product, lanes) * product->rows) / lanes;
  const int64_t row_group = kernel->family == FAMILY_DOT ? kernel->tile[LHS] : lanes;
  const double row_fill = (double)product->rows / (double)round_up(product->rows, row_group);
  return row_fill * (double)product->depth /
         (double)round_up(product->depth, (int64_t)kernel->depth_group * kernels->group);
}
