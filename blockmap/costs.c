#include "blockmap/costs.h"

#include "blockmap/blockmap.h"

// Every core is taken to do two multiply-adds and two loads a cycle.
enum {
  FMA_LATENCY = 4,
  OUT_OF_ORDER_DEPTH = 16,  // chains this short overlap with the next tile's
  CACHE_LINE_BYTES = 64,
};

enum {
  // Columns of a streamed lhs read side by side. More of them revisit the sums less often, and
  // fewer suit the hardware prefetcher: halved for one or two columns, doubled for several strips.
  STREAM_SLAB_DEPTH = 16,
  // A dot tile's four rows fill half of L1. With few strips little is reused from there, and a
  // longer slab lengthens the streams.
  DOT_SLAB_BYTES = 4096,
  LONG_DOT_SLAB_BYTES = 16384,
};

static const double tile_overhead_cycles = 8;
static const double slab_overhead_cycles = 60;
static const double from_l2_slowdown = 1.1;      // for a second operand that does not stay in L1
static const double straddling_slowdown = 1.15;  // for vectors that cross cache lines
static const double dot_overhead_cycles = 14;
static const double dot_column_cycles = 7;  // adding across lanes, and storing
static const double scalar_store_cycles = 1.5;
static const double transposed_store_cycles = 0.5;

// What the estimates share.
struct model {
  const struct product *product;
  const struct cache_costs *cache;
  int64_t element_bytes, lanes, tile_rows, tile_cols, slab_depth;
  double rows, depth, cols;
  double strips;
  double far_cycles[SIDES];  // to fetch that operand, if it outgrows L2
};

static double max2(double a, double b) { return a > b ? a : b; }

int64_t costs_even_slab(int64_t depth, int64_t largest) {
  if (depth <= largest + largest / 4) return depth;
  return round_up(divide_up(depth, divide_up(depth, largest)), smaller(largest, 16));
}

// A long slab leaves the rhs in L2, which feeds only two cache lines of it for each step.
static int64_t dot_slab_bytes(const struct product *product, const struct kernel_list *kernels) {
  const bool line_a_vector = kernels->lanes * elements[kernels->type].bytes == CACHE_LINE_BYTES;
  const int64_t strips = divide_up(product->cols, kernels->kernels[FAMILY_DOT].tile[RHS]);
  const bool few = (line_a_vector ? product->cols : strips) <= 2;
  return few && product->lhs.depth_stride == 1 ? LONG_DOT_SLAB_BYTES : DOT_SLAB_BYTES;
}

int64_t costs_slab_depth(enum strategy_kind kind, const struct product *product,
                         const struct kernel_list *kernels) {
  if (kind == STRATEGY_TILES) return costs_even_slab(product->depth, kernels->slab_depth);
  if (kind == STRATEGY_DOT) {
    return costs_even_slab(product->depth,
                           dot_slab_bytes(product, kernels) / elements[kernels->type].bytes);
  }
  const bool one_strip = product->cols <= kernels->kernels[FAMILY_OUTER].tile[RHS];
  const int64_t columns = product->cols <= 2 ? STREAM_SLAB_DEPTH / 2
                          : one_strip        ? STREAM_SLAB_DEPTH
                                             : 2 * STREAM_SLAB_DEPTH;
  return smaller(product->depth, columns);
}

static double copy_cycles(const struct model *m, double length, double lines, int64_t width) {
  return max2(length / (double)width, 1) * lines * m->cache->copy_cycles_a_vector;
}

static double transpose_cycles(const struct model *m, double length, double lines) {
  if (lines < 4) return length * lines * scalar_store_cycles;
  return max2(length / (double)m->lanes, 1) * lines * m->cache->transpose_cycles_a_vector;
}

// One step in depth of a row of tiles is bound by multiply-adds, loads or latency.
static double step_cycles(const struct model *m, double vectors) {
  const double latency = m->slab_depth > OUT_OF_ORDER_DEPTH ? FMA_LATENCY : 2;
  const double multiply_adds = vectors * m->cols;
  const double loads = vectors * m->strips + m->cols;
  return max2(max2(multiply_adds, loads) / 2, m->strips * latency);
}

static double tile_cycles(const struct model *m) {
  const double whole_tiles = (double)(int64_t)(m->product->rows / m->tile_rows);
  const double edge_vectors = (double)divide_up(m->product->rows % m->tile_rows, m->lanes);
  const double vectors = (double)m->tile_rows / (double)m->lanes;
  const double a_step =
      whole_tiles * step_cycles(m, vectors) + (edge_vectors > 0 ? step_cycles(m, edge_vectors) : 0);
  const double stores = (whole_tiles * vectors + edge_vectors) * m->cols;
  const double a_slab =
      stores + (whole_tiles + (edge_vectors > 0)) * m->strips * tile_overhead_cycles;
  return m->depth * (a_step + a_slab / (double)m->slab_depth);
}

// The memory that a slab read in place is spread over.
static double span_bytes(const struct model *m, enum side side) {
  return (double)m->slab_depth * (double)m->product->operands[side].depth_stride *
         (double)m->element_bytes;
}

// Packing pays when an operand is too spread out for the caches, the more so if it is used again.
static bool lhs_needs_packing(const struct model *m) {
  const struct product *product = m->product;
  if (product->lhs.outer_stride != 1) return true;
  if (m->strips == 1) {
    return m->slab_depth > STREAM_SLAB_DEPTH && span_bytes(m, LHS) > m->cache->l2_bytes / 2;
  }
  // In place, a vector that straddles cache lines costs two loads at every use.
  const bool straddles = product->lhs.depth_stride % m->lanes != 0;
  const bool many_uses = m->strips > 24 && product->rows > m->tile_rows;
  return span_bytes(m, LHS) > (straddles && many_uses ? 0.5 : 2) * m->cache->l1_bytes;
}

static bool rhs_needs_packing(const struct model *m) {
  enum { FEW_LINES = 128, CROWDING_BYTES = 512 };
  const struct product *product = m->product;
  // One that comes from memory for each of many panels is better fetched once.
  if (product->rows >= m->cache->many_panels_rows && product->cols >= m->cache->wide_cols &&
      m->far_cycles[RHS] > 0) {
    return true;
  }
  if (product->rhs.depth_stride == 1 || m->slab_depth <= STREAM_SLAB_DEPTH) return false;
  // A strip of a transposed one takes a cache line for each step in depth. They stay in L1 if they
  // are few, and do not crowd into the same sets.
  const bool crowds = product->rhs.depth_stride * m->element_bytes % CROWDING_BYTES == 0;
  const bool stays = m->slab_depth <= FEW_LINES && !crowds;
  return span_bytes(m, RHS) > (stays ? m->cache->l2_bytes : 2 * m->cache->l1_bytes);
}

// With fewer strips, there are too few steps to prefetch the next tile in.
static bool first_use_pays(const struct model *m) {
  enum { FEWEST_STRIPS = 4 };
  return m->product->lhs.outer_stride == 1 && m->strips >= FEWEST_STRIPS &&
         m->product->rows > m->tile_rows &&
         m->cols * (double)(m->slab_depth * m->element_bytes) <= m->cache->first_use_rhs_bytes;
}

static double packing_cycles(const struct strategy *s, enum side side) {
  return s->access[side] == PACKED_PRIVATELY ? s->again_cycles[side] : 0;
}

static void by_tiles(const struct model *m, struct strategy *s) {
  const bool packs_rhs = rhs_needs_packing(m);
  s->access[LHS] = !lhs_needs_packing(m) ? IN_PLACE
                   : first_use_pays(m)   ? PACKED_BY_FIRST_USE
                                         : PACKED_PRIVATELY;
  s->access[RHS] = packs_rhs ? PACKED_PRIVATELY : IN_PLACE;
  const double lhs_copy = m->product->lhs.outer_stride == 1
                              ? copy_cycles(m, m->rows, m->depth, m->lanes)
                              : transpose_cycles(m, m->rows, m->depth);
  s->again_cycles[LHS] = lhs_copy + m->far_cycles[LHS];
  s->again_cycles[RHS] = packs_rhs
                             ? copy_cycles(m, m->cols, m->depth, m->tile_cols) + m->far_cycles[RHS]
                             : m->cols * m->depth / (double)m->lanes / 2;
  double multiplying = max2(tile_cycles(m), packs_rhs ? 0 : m->far_cycles[RHS]);
  if (s->access[LHS] == PACKED_BY_FIRST_USE)
    multiplying = max2(multiplying, m->far_cycles[LHS]) + lhs_copy;
  s->cycles = multiplying + packing_cycles(s, LHS) + packing_cycles(s, RHS);
}

// A stage holds a few of many columns, and the lhs is packed again for each such block.
static double staging_cycles(const struct model *m, const struct strategy *s) {
  const double bytes = m->rows * m->cols * (double)m->element_bytes;
  const double repacking = m->cols > m->rows ? packing_cycles(s, LHS) * bytes / STAGE_BYTES : 0;
  const double by_vectors = (double)(m->product->cols - m->product->cols % m->lanes);
  return repacking + m->rows * (by_vectors * transposed_store_cycles +
                                (m->cols - by_vectors) * scalar_store_cycles);
}

static void by_streaming(const struct model *m, struct strategy *s) {
  s->again_cycles[LHS] = m->rows * m->depth / (double)m->lanes + m->far_cycles[LHS];
  s->again_cycles[RHS] =
      m->cols * m->depth + s->again_cycles[LHS] / 64;  // cuts shorten the streams
  // Only the first strip overlaps with the fetch. Later ones find the lhs in cache.
  const double tiles = tile_cycles(m);
  const double first_strip = max2(tiles * (1 / m->strips), m->far_cycles[LHS]);
  const double later_strips = tiles * (1 - 1 / m->strips) * from_l2_slowdown;
  s->cycles = first_strip + later_strips + slab_overhead_cycles * m->depth / (double)m->slab_depth;
}

static double dot_cycles(const struct model *m, bool straddles) {
  const double multiply_adds = m->cols * (double)m->tile_rows;
  const double slowdown = from_l2_slowdown * (straddles ? straddling_slowdown : 1);
  const double a_step = max2(multiply_adds / 2 * slowdown, m->strips * FMA_LATENCY);
  const double steps = (double)divide_up(m->slab_depth, m->lanes);
  const double finishing = m->cols * dot_column_cycles + m->strips * dot_overhead_cycles;
  const double row_groups = (double)divide_up(m->product->rows, m->tile_rows);
  return row_groups * (steps * a_step + finishing) * m->depth / (double)m->slab_depth;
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
    s->again_cycles[side] =
        transpose_cycles(m, m->depth, (double)product->outer[side]) + m->far_cycles[side];
    straddles |= !packs && operand->outer_stride % m->lanes != 0;
  }
  const double lhs_stream = s->access[LHS] == IN_PLACE ? m->far_cycles[LHS] : 0;
  const double rhs_fetch = s->access[RHS] == IN_PLACE ? m->far_cycles[RHS] : s->again_cycles[RHS];
  const double scattering = product->dst_row_stride == 1 ? 0 : m->rows * m->cols / 2;
  // Several strips hide only about half of the fetch.
  const double unhidden = m->strips > 2 ? lhs_stream / 2 : 0;
  s->cycles = max2(dot_cycles(m, straddles) + unhidden, lhs_stream) + packing_cycles(s, LHS) +
              rhs_fetch + scattering;
}

void costs_estimate(const struct product *product, const struct kernel_list *kernels,
                    const struct cache_costs *cache, struct strategy *strategy) {
  struct model m = {
      .product = product,
      .cache = cache,
      .element_bytes = elements[kernels->type].bytes,
      .lanes = kernels->lanes,
      .tile_rows = strategy->kernel->tile[LHS],
      .tile_cols = strategy->kernel->tile[RHS],
      .slab_depth = strategy->slab_depth,
      .rows = (double)product->rows,
      .depth = (double)product->depth,
      .cols = (double)product->cols,
      .strips = (double)divide_up(product->cols, strategy->kernel->tile[RHS]),
  };
  for (enum side side = LHS; side < SIDES; side++) {
    const double bytes = (double)product->outer[side] * m.depth * (double)m.element_bytes;
    m.far_cycles[side] = bytes > cache->l2_bytes ? bytes / cache->far_bytes_a_cycle : 0;
  }
  static void (*const estimates[])(const struct model *, struct strategy *) = {
      [STRATEGY_TILES] = by_tiles, [STRATEGY_STREAM] = by_streaming, [STRATEGY_DOT] = by_dots};
  estimates[strategy->kind](&m, strategy);
  if (strategy->staged) strategy->cycles += staging_cycles(&m, strategy);
}
