#include "blockmap/costs.h"

#include <math.h>

#include "blockmap/blockmap.h"

// Every core is taken to do two multiply-adds and two loads a cycle.
enum {
  FMA_LATENCY = 4,
  OUT_OF_ORDER_DEPTH = 16,  // chains this short overlap with the next tile's
  FOLLOWED_STREAMS = 16,    // lines of an operand that prefetchers keep up with
};

static const double tile_overhead_cycles = 8;
static const double unusual_tile_slowdown = 1.025;
static const double short_reads_slowdown = 3;  // for a tile less tall, packed by first use
static const double unhurried_strips = 14;
static const double slab_overhead_cycles = 60;
static const double from_l2_slowdown = 1.1;  // for a second operand that does not stay in L1
static const double dots_from_l2_slowdown = 1.06;
static const double straddling_slowdown = 1.04;  // for vectors that cross cache lines
static const double dot_overhead_cycles = 10;
static const double dot_column_cycles = 7;  // adding across lanes, and storing
static const double folded_step_cycles = 1.4;
static const double no_slack_slowdown = 1.12;    // for just enough sums to hide the latency
static const double broadcasts_slowdown = 1.12;  // for a load at every multiply-add
static const double detour_cycles = 50;          // to set up a copy, of any size
static const double item_cycles = 30;            // to go on to a batch's next item, but in a run
static const double interleaving_cycles = 0.4;   // for each vector of narrow elements
static const double diagonal_rows = 12;          // of a triangle, that are multiplied in vain

// What the estimates share.
struct model {
  const struct product *product;  // in steps and words
  const struct kernel_list *kernels;
  const struct cache_costs *cache;
  bool is_narrow, rhs_is_words;  // tiles can read only words in place
  double share;                  // of dst, that is multiplied
  int64_t word_bytes, lanes, tile_rows, tile_cols, slab_depth;
  double rows, depth, cols;
  double strips, latency, tile_cycles;
  bool is_usual;             // the tile
  double far_cycles[SIDES];  // to fetch that operand, if it outgrows L2
};

// In the caller's matrices.
static double step_bytes(const struct model *m) {
  return m->kernels->element_bytes * m->kernels->group;
}

static double max2(double a, double b) { return a > b ? a : b; }

// Arithmetic and fetching hide most of each other.
static double overlapped(double a, double b) { return a > b ? a + b / 8 : b + a / 8; }

static double copy_cycles(const struct model *m, double length, double lines, int64_t width) {
  const double interleaving = (m->kernels->group - 1) * interleaving_cycles;
  return max2(length / (double)width, 1) * lines * (m->cache->copy_cycles_a_vector + interleaving);
}

// Lines are transposed a vector's worth at a time, and half as far along them.
static double transpose_cycles(const struct model *m, int64_t lines, int64_t length) {
  return (double)divide_up(lines, m->lanes) * (double)round_up(length, larger(m->lanes / 2, 1)) *
         m->cache->transpose_cycles_a_vector;
}

// One step in depth of a row of tiles is bound by multiply-adds, loads or latency.
static double step_cycles(const struct model *m, double vectors) {
  const double multiply_adds = vectors * m->cols * m->kernels->step_cost;
  const double broadcasts = m->cols * m->kernels->broadcast_cost;
  const double loads = (vectors * m->strips + broadcasts) * broadcasts_slowdown;
  return max2(max2(multiply_adds, loads) / 2, m->strips * m->latency);
}

static double tile_cycles(const struct model *m) {
  const double whole_tiles = (double)(int64_t)(m->product->rows / m->tile_rows);
  const double edge_vectors = (double)divide_up(m->product->rows % m->tile_rows, m->lanes);
  const double vectors = (double)m->tile_rows / (double)m->lanes;
  const double a_step =
      whole_tiles * step_cycles(m, vectors) + (edge_vectors > 0 ? step_cycles(m, edge_vectors) : 0);
  const bool ragged = m->product->rows % m->lanes != 0;  // such a store mostly straddles two lines
  const double stores = (whole_tiles * vectors + edge_vectors + ragged) * m->cols;
  const double a_slab =
      stores + (whole_tiles + (edge_vectors > 0)) * m->strips * tile_overhead_cycles;
  return m->share * m->depth * (a_step + a_slab / (double)m->slab_depth);
}

// The memory that a slab read in place is spread over.
static double span_bytes(const struct model *m, enum side side) {
  return (double)m->slab_depth * (double)m->product->operands[side].depth_stride *
         (double)m->word_bytes;
}

// Packing pays when an operand is too spread out for the caches, the more so if it is used again.
static bool lhs_needs_packing(const struct model *m) {
  enum { MANY_STRIPS = 8 };
  const struct product *product = m->product;
  if (is_prepacked(&product->lhs)) return false;
  if (product->lhs.outer_stride != 1 || m->is_narrow) return true;
  if (m->strips == 1) {
    return m->slab_depth > FOLLOWED_STREAMS && span_bytes(m, LHS) > m->cache->l2_bytes / 2;
  }
  if (m->strips >= MANY_STRIPS && span_bytes(m, LHS) > m->cache->in_place_lhs_bytes) return true;
  // In place, a vector that straddles cache lines costs two loads at every use.
  const bool straddles = product->lhs.depth_stride % m->lanes != 0;
  const bool many_uses = m->strips > 24 && product->rows > m->tile_rows;
  return span_bytes(m, LHS) > (straddles && many_uses ? 0.5 : 2) * m->cache->l1_bytes;
}

static bool rhs_needs_packing(const struct model *m) {
  enum { FEW_LINES = 128, MOST_STRIDED_BYTES = 4 << 20, CROWDING_BYTES = 512 };
  const struct product *product = m->product;
  if (is_prepacked(&product->rhs)) return false;
  if (!m->rhs_is_words) return true;
  // One that comes from memory for each of many panels is better fetched once.
  if (product->rows >= m->cache->many_panels_rows && product->cols >= m->cache->wide_cols &&
      m->far_cycles[RHS] > 0) {
    return true;
  }
  if (product->rhs.depth_stride == 1 || m->slab_depth <= FOLLOWED_STREAMS) return false;
  // A strip of a transposed one takes a cache line for each step in depth. They stay in L1 if they
  // are few, and do not crowd into the same sets.
  const bool crowds = product->rhs.depth_stride * m->word_bytes % CROWDING_BYTES == 0;
  const bool stays = m->slab_depth <= FEW_LINES && !crowds;
  if (!crowds && product->rows <= m->cache->strided_rhs_rows)
    return span_bytes(m, RHS) > MOST_STRIDED_BYTES;
  return span_bytes(m, RHS) > (stays ? m->cache->l2_bytes : 2 * m->cache->l1_bytes);
}

// A panel that fits L1 is the cheapest to pack. But each one reads the slab of the rhs again, and
// writes a short piece of every column of dst.
static bool short_panels_pay(const struct model *m) {
  const double bytes_a_row = m->cols * (double)m->word_bytes;
  return bytes_a_row * (double)m->slab_depth <= m->cache->short_panel_rhs_bytes &&
         (m->cols <= 2 * m->depth || bytes_a_row * m->rows <= m->cache->swept_dst_bytes);
}

// Fetching a shallow lhs from L2 for every strip would double the traffic of writing the dst.
static bool short_panels_pay_in_place(const struct model *m) {
  enum { MOST_COLS = 256 };
  if (is_prepacked(&m->product->lhs)) return m->strips > 1 && short_panels_pay(m);
  return m->cache->short_panel_rhs_bytes > 0 && m->depth <= FOLLOWED_STREAMS && m->strips > 1 &&
         m->cols <= MOST_COLS && span_bytes(m, LHS) > m->cache->l1_bytes / 2;
}

// With fewer strips, there are too few steps to prefetch the next tile in.
static bool first_use_pays(const struct model *m) {
  enum { FEWEST_STRIPS = 4 };
  const struct product *product = m->product;
  const bool can = product->lhs.outer_stride == 1 && !m->is_narrow && !product->triangle &&
                   !is_prepacked(&product->rhs);
  return can && m->strips >= FEWEST_STRIPS && short_panels_pay(m);
}

static double packing_cycles(const struct strategy *s, enum side side) {
  return s->access[side] == PACKED_PRIVATELY ? s->again_cycles[side] + detour_cycles : 0;
}

static double lhs_copy_cycles(const struct model *m) {
  if (m->product->lhs.outer_stride == 1) return copy_cycles(m, m->rows, m->depth, m->lanes);
  const double widening = m->kernels->widens ? m->rows * m->depth / (double)m->lanes : 0;
  const bool fits_l1 = m->rows * m->depth * step_bytes(m) <= m->cache->l1_bytes;
  const double slowdown =
      fits_l1 || !type_is_real(m->kernels->type) ? 1 : 1 + m->cache->past_l1_transpose_surcharge;
  return transpose_cycles(m, m->product->rows, m->product->depth) * slowdown + widening;
}

static double rhs_copy_cycles(const struct model *m) {
  if (m->is_narrow && m->product->rhs.depth_stride == 1)
    return m->cols * (m->depth / (double)m->lanes + 4) * m->cache->copy_cycles_a_vector;
  return copy_cycles(m, m->cols, m->depth, m->tile_cols);
}

static void by_tiles(const struct model *m, struct strategy *s) {
  const bool packs_rhs = rhs_needs_packing(m);
  s->access[LHS] = !lhs_needs_packing(m) ? IN_PLACE
                   : first_use_pays(m)   ? PACKED_BY_FIRST_USE
                                         : PACKED_PRIVATELY;
  s->short_panels = s->access[LHS] == IN_PLACE ? short_panels_pay_in_place(m) : short_panels_pay(m);
  s->access[RHS] = packs_rhs ? PACKED_PRIVATELY : IN_PLACE;
  const double lhs_copy = lhs_copy_cycles(m);
  s->again_cycles[LHS] = lhs_copy + m->far_cycles[LHS];
  s->again_cycles[RHS] = packs_rhs ? rhs_copy_cycles(m) + m->far_cycles[RHS]
                                   : m->cols * m->depth / (double)m->lanes / 2;
  double multiplying = overlapped(m->tile_cycles, packs_rhs ? 0 : m->far_cycles[RHS]);
  if (is_prepacked(&m->product->lhs)) multiplying = overlapped(multiplying, m->far_cycles[LHS]);
  if (is_prepacked(&m->product->rhs)) multiplying *= from_l2_slowdown;
  if (s->access[LHS] == PACKED_BY_FIRST_USE) {
    // Few strips prefetch the next tile in a hurry, and a short tile reads short pieces.
    const double slowdown =
        max2(unhurried_strips / m->strips, m->is_usual ? 1 : short_reads_slowdown);
    multiplying = overlapped(multiplying, m->far_cycles[LHS] * slowdown) + lhs_copy;
  }
  s->cycles = multiplying + packing_cycles(s, LHS) + packing_cycles(s, RHS);
}

// A stage holds a few of many columns, and the lhs is packed again for each such block. Writing it
// out costs more than packing, since its stores are scattered.
static double staging_cycles(const struct model *m, const struct strategy *s) {
  const double bytes = m->rows * m->cols * (double)m->word_bytes;
  const double repacking = m->cols > m->rows ? packing_cycles(s, LHS) * bytes / STAGE_BYTES : 0;
  const double writing = m->product->cols <= 2
                             ? m->rows * m->cols * 0.6
                             : transpose_cycles(m, m->product->cols, m->product->rows);
  return repacking + detour_cycles + writing * (bytes > m->cache->l1_bytes ? 2.2 : 1.6);
}

static void by_streaming(const struct model *m, struct strategy *s) {
  s->again_cycles[LHS] = m->rows * m->depth / (double)m->lanes + m->far_cycles[LHS];
  s->again_cycles[RHS] =
      m->cols * m->depth + s->again_cycles[LHS] / 64;  // cuts shorten the streams
  // Only the first strip overlaps with the fetch. Later ones find the lhs in cache.
  const double tiles = m->tile_cycles;
  const double first_strip = overlapped(tiles * (1 / m->strips), m->far_cycles[LHS]);
  const double later_strips = tiles * (1 - 1 / m->strips) * from_l2_slowdown;
  s->cycles = first_strip + later_strips + slab_overhead_cycles * m->depth / (double)m->slab_depth;
}

// Narrow elements become words in L1, while the next ones arrive.
static void by_streaming_narrow(const struct model *m, struct strategy *s) {
  by_streaming(m, s);
  s->access[LHS] = PACKED_PRIVATELY;
  s->access[RHS] = m->rhs_is_words ? IN_PLACE : PACKED_PRIVATELY;
  s->short_panels = true;
  const double slabs = m->depth / (double)m->slab_depth;
  s->cycles = overlapped(m->tile_cycles + lhs_copy_cycles(m), m->far_cycles[LHS]) +
              (m->rhs_is_words ? 0 : rhs_copy_cycles(m)) + 2 * slab_overhead_cycles * slabs;
}

// The kernel itself transposes the lhs if it must.
static void by_batch(const struct model *m, struct strategy *s) {
  s->again_cycles[LHS] = s->again_cycles[RHS] = m->tile_cycles;
  s->cycles = m->tile_cycles + (m->product->lhs.outer_stride == 1 ? 0 : lhs_copy_cycles(m));
}

static double dot_cycles(const struct model *m, bool straddles) {
  const double widenings = m->kernels->widens ? m->cols + m->strips * (double)m->tile_rows : 0;
  const double multiply_adds =
      m->cols * (double)m->tile_rows * m->kernels->step_cost + widenings / 2;
  const bool rhs_in_l1 = m->cols * (double)m->slab_depth * step_bytes(m) <= m->cache->l1_bytes;
  const double for_whole_lines =
      (rhs_in_l1 ? 1 : dots_from_l2_slowdown) * (straddles ? straddling_slowdown : 1);
  const double slowdown =
      1 + (for_whole_lines - 1) * (double)(m->lanes * m->word_bytes) / CACHE_LINE_BYTES;
  const double a_step = max2(multiply_adds / 2 * slowdown, m->strips * FMA_LATENCY);
  const double steps = (double)divide_up(m->slab_depth, m->lanes);
  const double finishing =
      m->cols * dot_column_cycles * m->kernels->step_cost * m->kernels->step_cost +
      m->strips * dot_overhead_cycles;
  const double row_groups = (double)divide_up(m->product->rows, m->tile_rows);
  return m->share * row_groups * (steps * a_step + finishing) * m->depth / (double)m->slab_depth;
}

static void by_dots(const struct model *m, struct strategy *s) {
  const struct product *product = m->product;
  // With many rows, a copy of the rhs costs nothing, and keeps it clear of the lhs's cache sets.
  const bool copy_is_free = m->strips > 2 && product->rows >= 16 * product->cols;
  bool straddles = false;
  for (enum side side = LHS; side < SIDES; side++) {
    const struct operand *operand = &product->operands[side];
    const bool packs = operand->depth_stride != 1 || (side == RHS && copy_is_free);
    s->access[side] = packs ? PACKED_PRIVATELY : IN_PLACE;
    const double one_by_one = (double)product->outer[side] * m->depth * m->kernels->group;
    s->again_cycles[side] =
        m->far_cycles[side] + (m->is_narrow && operand->depth_stride != 1
                                   ? one_by_one
                                   : transpose_cycles(m, product->depth, product->outer[side]));
    straddles |= !packs && operand->outer_stride % m->lanes != 0;
  }
  const double lhs_stream = s->access[LHS] == IN_PLACE ? m->far_cycles[LHS] : 0;
  const double rhs_fetch = s->access[RHS] == IN_PLACE ? m->far_cycles[RHS] : s->again_cycles[RHS];
  const double scattering = product->dst_row_stride == 1 ? 0 : m->rows * m->cols * 0.8;
  // Several strips hide only about half of the fetch.
  const double unhidden = m->strips > 2 ? lhs_stream / 2 : 0;
  s->cycles = max2(dot_cycles(m, straddles) + unhidden, lhs_stream) + packing_cycles(s, LHS) +
              rhs_fetch + scattering;
}

static void set_tile(struct model *m, const struct kernel *kernel, bool is_usual) {
  m->is_usual = is_usual;
  m->tile_rows = kernel->tile[LHS];
  m->tile_cols = kernel->tile[RHS];
  m->strips = (double)divide_up(m->product->cols, m->tile_cols);
  m->latency = kernel->family == FAMILY_CHAINS      ? 1.4
               : m->slab_depth > OUT_OF_ORDER_DEPTH ? FMA_LATENCY * no_slack_slowdown
                                                    : 2;
  if (kernel->family != FAMILY_DOT)
    m->tile_cycles = tile_cycles(m) * (is_usual ? 1 : unusual_tile_slowdown);
}

// Each vector takes a permuted load and a multiply-add for a step in depth.
static void by_folding(const struct model *m, struct strategy *s) {
  const double vectors = m->cols / (double)product_fold(m->product, (int)m->lanes);
  s->access[LHS] = m->product->lhs.outer_stride == 1 ? IN_PLACE : PACKED_PRIVATELY;
  s->again_cycles[LHS] = transpose_cycles(m, m->product->rows, m->product->depth);
  s->again_cycles[RHS] = vectors * m->depth;
  const double multiplying = (vectors + 2) * (m->depth + 1) * folded_step_cycles;
  s->cycles = overlapped(multiplying, m->far_cycles[RHS]) + packing_cycles(s, LHS);
}

static void estimate(const struct model *m, struct strategy *s) {
  if (s->kernel && s->kernel->family == FAMILY_FOLDED) {
    by_folding(m, s);
  } else if (s->kind == STRATEGY_STREAM) {
    (m->is_narrow ? by_streaming_narrow : by_streaming)(m, s);
  } else {
    (s->kind == STRATEGY_TILES ? by_tiles : s->kind == STRATEGY_DOT ? by_dots : by_batch)(m, s);
  }
  if (s->staged) s->cycles += staging_cycles(m, s);
  if (m->product->batch.items > 1 && s->kind != STRATEGY_BATCH) s->cycles += item_cycles;
}

// For an lhs in cache the arithmetic decides, which is quicker to work out. A dst in memory is
// written faster as more streams.
static const struct kernel *choose_tile(struct model *m, const struct kernel_list *list,
                                        struct strategy trial) {
  if (product_needs_chains(m->product, &list->kernels[FAMILY_CHAINS]))
    return &list->kernels[FAMILY_CHAINS];
  enum { FAR_DST_BYTES = 8 << 20 };
  const double dst_bytes = m->rows * m->cols * (double)m->word_bytes;
  const double far_dst_cycles =
      dst_bytes > FAR_DST_BYTES ? dst_bytes / m->cache->far_bytes_a_cycle : 0;
  const struct kernel *best = NULL;
  double least = INFINITY;
  for (const struct kernel *kernel = list->kernels; kernel < list->kernels + list->count;
       kernel++) {
    // A very narrow tile would load the lhs again for too few multiply-adds.
    const bool too_narrow = best && kernel->tile[RHS] <= 2 && m->product->cols > kernel->tile[RHS];
    if (kernel->family != FAMILY_OUTER || too_narrow) continue;
    set_tile(m, kernel, !best);
    trial.cycles = m->tile_cycles;
    if (m->far_cycles[LHS] > 0) estimate(m, &trial);
    trial.cycles = overlapped(trial.cycles, far_dst_cycles * (1 + 1 / (double)m->tile_cols));
    if (trial.cycles >= least) continue;
    least = trial.cycles;
    best = kernel;
  }
  return best;
}

// One strip of dot products for each slab, which reads the rhs once more.
static double last_rows_cycles(const struct model *m, const struct strategy *s) {
  const double rows = (double)s->last_rows;
  const double slabs = (double)divide_up(m->product->depth, m->slab_depth);
  const double steps = (double)divide_up(m->slab_depth, m->lanes);
  const double a_column =
      steps * max2(rows / 2 * from_l2_slowdown, 1.5) + rows * 3 + dot_overhead_cycles / 4;
  const double slab_bytes = m->cols * (double)(m->slab_depth * m->word_bytes);
  const double fetching = slab_bytes > m->cache->l2_bytes ? m->far_cycles[RHS] / 2 : 0;
  return overlapped(slabs * m->cols * a_column, fetching) + slabs * 3 * detour_cycles +
         transpose_cycles(m, m->product->depth, s->last_rows);
}

void costs_estimate(const struct product *product, const struct kernel_list *kernels,
                    const struct cache_costs *cache, struct strategy *strategy) {
  const struct operand *rhs = &product->rhs;
  const bool is_in_groups = rhs->depth_stride == 1 && product->depth % kernels->group == 0 &&
                            (product->cols == 1 || rhs->outer_stride % kernels->group == 0);
  struct product changed;
  product = product_in_steps(product, kernels, &changed);
  if (strategy->last_rows) {
    changed = *product;
    changed.rows -= strategy->last_rows;
    product = &changed;
  }
  const double size = (double)product->rows;
  struct model m = {
      .product = product,
      .kernels = kernels,
      .cache = cache,
      .is_narrow = kernels_are_narrow(kernels),
      .rhs_is_words = !kernels_are_narrow(kernels) || (!kernels->widens && is_in_groups),
      .share = product->triangle && size > diagonal_rows ? (size + diagonal_rows) / (2 * size) : 1,
      .word_bytes = kernels->word_bytes,
      .lanes = kernels->lanes,
      .slab_depth = strategy->slab_depth,
      .rows = (double)product->rows,
      .depth = (double)product->depth,
      .cols = (double)product->cols,
  };
  for (enum side side = LHS; side < SIDES; side++) {
    const double bytes = (double)product->outer[side] * m.depth * step_bytes(&m);
    m.far_cycles[side] = bytes > cache->l2_bytes ? bytes / cache->far_bytes_a_cycle : 0;
  }
  if (!strategy->kernel) strategy->kernel = choose_tile(&m, kernels, *strategy);
  set_tile(&m, strategy->kernel, strategy->kernel == kernels->kernels);
  estimate(&m, strategy);
  if (strategy->last_rows) strategy->cycles += last_rows_cycles(&m, strategy);
}
