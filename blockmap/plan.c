#include "blockmap/plan.h"

#include <math.h>

enum {
  CACHE_LINE_BYTES = 64,
  // Reported sizes are clamped to these, since virtual machines report anything.
  SMALLEST_L2_BYTES = 256 << 10,
  LARGEST_L2_BYTES = 2 << 20,
  MOST_THREADS = 1024,
};

// Handing work to a spinning worker and collecting it moves several cache lines between cores.
static const double cycles_a_thread = 8000;

// A cut through the rows splits a prefetch stream in every column of dst. Unless the columns are
// whole cache lines, two threads also write one line there.
static const double row_cut_cycles_a_column = 20;
static const double shared_line_cycles = 40;

// A sleeping worker takes some 50 us to arrive, and its wake-up costs the caller a system call.
static const double cycles_worth_waking = 300000;

int plan_useful_threads(const struct strategy *strategy) {
  // Joining costs more as the crowd grows, so beyond a few threads each needs more work.
  const double shares = strategy->cycles / cycles_a_thread;
  if (shares < 2) return 1;
  const double threads = shares <= 4 ? shares : 2 * sqrt(shares);
  return threads > MOST_THREADS ? MOST_THREADS : (int)threads;
}

bool plan_is_worth_waking(const struct strategy *strategy) {
  return strategy->cycles >= cycles_worth_waking;
}

static int64_t whole_tiles(int64_t size, int64_t tile) { return larger(size / tile, 1) * tile; }

// An odd number of cache lines spreads consecutive tiles over all cache sets, and the last one is
// the room that packing may spill into.
static int64_t padded_stride(int64_t elements, const struct geometry *geometry) {
  const int64_t lines = divide_up(elements * geometry->element_bytes, CACHE_LINE_BYTES) + 1;
  return (lines | 1) * CACHE_LINE_BYTES / geometry->element_bytes;
}

// Sizes the packed operands and the stage, and limits blocks to what the workspace holds.
static void lay_out_workspace(const struct problem *problem, const struct geometry *geometry,
                              const struct resources *resources, struct plan *plan,
                              struct block_request *request) {
  const struct strategy *s = &plan->strategy;
  const bool dots = strategy_uses_dots(s->kind);
  const int64_t lhs_width = dots ? 1 : geometry->tile_rows;
  const int64_t rhs_width = dots ? 1 : geometry->tile_cols;
  const int64_t bytes = geometry->element_bytes;
  plan->lhs_tile_stride = padded_stride(lhs_width * s->slab_depth, geometry);
  plan->rhs_tile_stride = padded_stride(rhs_width * s->slab_depth, geometry);
  plan->partial_sums_offset = resources->workspace_bytes - PARTIAL_SUM_BYTES;

  // A panel takes a little under half of L2, and leaves the rest to the rhs and dst passing
  // through.
  const int64_t l2_bytes =
      smaller(larger(resources->l2_bytes, SMALLEST_L2_BYTES), LARGEST_L2_BYTES);
  const int64_t panel_bytes = smaller(l2_bytes * 7 / 16, plan->partial_sums_offset / 3);
  const int64_t panel_rows = panel_bytes / (plan->lhs_tile_stride * bytes) * lhs_width;
  plan->panel_rows = whole_tiles(panel_rows, request->rows.granule);
  plan->rhs_offset = s->pack_lhs ? plan->panel_rows / lhs_width * plan->lhs_tile_stride * bytes : 0;
  if (dots && !s->pack_lhs) plan->panel_rows = problem->rows;

  // Streaming and staging revisit a block's sums at every slab, so those stay in L2.
  const int64_t sums_bytes = SMALLEST_L2_BYTES / 2;
  plan->stage_offset = plan->partial_sums_offset - (s->staged ? sums_bytes : 0);
  if (s->staged || (s->kind == STRATEGY_STREAM && problem->depth > s->slab_depth)) {
    request->rows.largest = whole_tiles(sums_bytes / (problem->cols * bytes), geometry->tile_rows);
  }
  if (s->pack_rhs) {
    const int64_t tiles = (plan->stage_offset - plan->rhs_offset) / (plan->rhs_tile_stride * bytes);
    request->cols.largest = whole_tiles(tiles * rhs_width, request->cols.granule);
  }
}

void plan_make(const struct problem *problem, const struct geometry *geometry,
               const struct resources *resources, struct plan *plan) {
  const struct strategy *s = &plan->strategy;
  const bool dots = strategy_uses_dots(s->kind);
  const int64_t row_granule = dots ? geometry->dot_rows : geometry->tile_rows;
  const int64_t col_granule = dots ? geometry->dot_cols : geometry->tile_cols;
  struct block_request request = {
      .rows = {problem->rows, row_granule, problem->rows + row_granule, s->rhs_cycles + 1},
      .cols = {problem->cols, col_granule, problem->cols + col_granule, s->lhs_cycles + 1},
      .depth = problem->depth,
      .depth_pieces = s->depth_pieces,
      .threads = (int)smaller(resources->threads, plan_useful_threads(s)),
      .cycles = s->cycles,
  };
  const bool shares_lines =
      problem->dst_col_stride * geometry->element_bytes % CACHE_LINE_BYTES != 0;
  if (!dots)
    request.rows.cut_cost +=
        (double)problem->cols * (row_cut_cycles_a_column + shares_lines * shared_line_cycles);
  lay_out_workspace(problem, geometry, resources, plan, &request);
  blockmap_make(&request, &plan->map);
  plan->threads = (int)smaller(request.threads, plan->map.blocks);
  if (plan->map.blocks > BLOCKMAP_MAX_BLOCKS) plan->threads = 1;
  plan->direct = plan->map.blocks == 1 && !s->pack_lhs && !s->pack_rhs && !s->staged &&
                 problem->depth <= s->slab_depth && problem->rows <= plan->panel_rows;
  const double elements = (double)(problem->rows + problem->depth) * (double)problem->cols;
  plan->prefetches = elements * (double)geometry->element_bytes > 0.5 * SMALLEST_L2_BYTES;
}

double plan_tile_fill(const struct problem *problem, const struct geometry *geometry,
                      const struct strategy *strategy) {
  const double rows = (double)problem->rows;
  if (!strategy_uses_dots(strategy->kind))
    return rows / (double)round_up(problem->rows, geometry->lanes);
  return rows / (double)round_up(problem->rows, geometry->dot_rows) * (double)problem->depth /
         (double)round_up(problem->depth, geometry->lanes);
}
