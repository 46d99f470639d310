#include "blockmap/strategy.h"

#include <math.h>

#include "blockmap/blockmap.h"
#include "blockmap/costs.h"
#include "blockmap/slabs.h"

const char *const strategy_names[STRATEGY_ANY] = {"tiny", "tiny-dot", "tiles", "stream", "dot"};

// Past this many columns, packing the lhs is too small a share of the work to be worth avoiding,
// and a slab of the rhs no longer fits L2 for dot products.
enum { FEW_COLS = 64 };

static const double piece_cycles = 40000;  // the least work worth a piece of a split depth

static bool can_compute(enum strategy_kind kind, const struct product *product) {
  const bool lhs_along_rows = product->lhs.outer_stride == 1;
  switch (kind) {
    case STRATEGY_TINY:
      return lhs_along_rows || larger(product->rows, product->depth) <= TINY_PACKED_SIZE;
    case STRATEGY_TINY_DOT:
      return product->lhs.depth_stride == 1 && product->rhs.depth_stride == 1;
    case STRATEGY_STREAM:
      return lhs_along_rows;
    default:
      return true;
  }
}

static bool is_worth_estimating(enum strategy_kind kind, const struct product *product, int lanes) {
  enum { SMALL_LHS = 128 << 10 };
  const bool small = (double)product->rows * (double)product->depth <= SMALL_LHS;
  if (kind == STRATEGY_STREAM) return product->cols <= (small ? FEW_COLS : FEW_COLS / 2);
  return kind != STRATEGY_DOT || (product->cols <= FEW_COLS && product->depth >= lanes);
}

// Few rows become few columns. Or an lhs that would need transposing is read in place, and a
// smaller dst is transposed.
static bool may_transpose(const struct product *product) {
  enum { NARROW = 192 };
  if (product->rows < product->cols && product->rows <= FEW_COLS) return true;
  return product->lhs.outer_stride != 1 && smaller(product->rows, product->cols) <= NARROW;
}

static enum strategy_kind forced_kind(const struct product *product, const struct target *target) {
  if (target->forced == STRATEGY_ANY || can_compute(target->forced, product)) return target->forced;
  struct product transposed = *product;
  product_transpose(&transposed);
  const bool can = !strategy_is_tiny(target->forced) && may_transpose(product) &&
                   can_compute(target->forced, &transposed);
  return can ? target->forced : STRATEGY_ANY;
}

bool strategy_choose_tiny(const struct product *product, const struct target *target,
                          struct strategy *strategy) {
  enum strategy_kind kind = forced_kind(product, target);
  if (kind == STRATEGY_ANY && product_is_tiny_for_dots(product)) kind = STRATEGY_TINY_DOT;
  if (kind == STRATEGY_ANY && product_is_tiny_for_tiles(product)) kind = STRATEGY_TINY;
  if (!strategy_is_tiny(kind)) return false;
  const struct kernel *kernels = target->kernels->kernels;
  const bool packs = kind == STRATEGY_TINY && product->lhs.outer_stride != 1;
  *strategy =
      (struct strategy){.kind = kind,
                        .access[LHS] = packs ? PACKED_PRIVATELY : IN_PLACE,
                        .kernel = kernel_for_tiny(product, kernels, kind == STRATEGY_TINY_DOT),
                        .slab_depth = product->depth,
                        .depth_pieces = 1};
  return true;
}

// The rows past the last whole vector, if one strip of dot products can take them. Otherwise 0.
static int64_t last_rows_for_dots(const struct product *product,
                                  const struct kernel_list *kernels) {
  enum { LEAST_COLS = 12, LEAST_DEPTH = 32, MOST_VECTORS = 24 };
  const int64_t rows = product->rows & (kernels->lanes - 1);
  const bool may_pay = product->rows > rows &&
                       product->rows < (int64_t)MOST_VECTORS * kernels->lanes &&
                       product->cols >= LEAST_COLS && product->depth >= LEAST_DEPTH;
  const bool can = product->rhs.depth_stride == 1 && rows <= kernels->kernels[FAMILY_DOT].tile[RHS];
  return may_pay && can ? rows : 0;
}

static void consider(const struct product *product, const struct kernel_list *kernels,
                     struct strategy *candidate, struct strategy *best) {
  costs_estimate(product, kernels,
                 tuning_nominal_costs(kernels->lanes * elements[kernels->type].bytes), candidate);
  if (candidate->cycles < best->cycles) *best = *candidate;
}

static void consider_kinds(const struct product *product, const struct kernel_list *kernels,
                           enum strategy_kind forced, bool transposed, struct strategy *best) {
  for (enum strategy_kind kind = STRATEGY_TILES; kind < STRATEGY_ANY; kind++) {
    const bool wanted = forced == STRATEGY_ANY ? is_worth_estimating(kind, product, kernels->lanes)
                                               : kind == forced;
    if (!wanted || !can_compute(kind, product)) continue;
    struct strategy candidate = {
        .kind = kind,
        .transposed = transposed,
        .staged = kind != STRATEGY_DOT && product->dst_row_stride != 1,
        .kernel = kind == STRATEGY_DOT ? &kernels->kernels[FAMILY_DOT] : NULL,
        .slab_depth = slabs_depth(kind, product, kernels)};
    struct strategy with_last_rows = candidate;
    consider(product, kernels, &candidate, best);
    with_last_rows.last_rows = kind == STRATEGY_TILES ? last_rows_for_dots(product, kernels) : 0;
    if (with_last_rows.last_rows) consider(product, kernels, &with_last_rows, best);
  }
}

static void consider_folding(const struct product *product, const struct kernel_list *kernels,
                             struct strategy *best) {
  if (!product_is_worth_folding(product, kernels->lanes)) return;
  struct strategy folded = {.kind = STRATEGY_TILES,
                            .kernel = &kernels->kernels[FAMILY_FOLDED],
                            .slab_depth = product->depth};
  consider(product, kernels, &folded, best);
}

// A small dst gives threads too little to share, and cutting it makes each read the same operands.
// A streamed lhs is cut by depth for another reason: that keeps its columns whole.
static int64_t choose_depth_pieces(const struct product *product, int element_bytes,
                                   const struct strategy *s) {
  enum { MOST_PIECES = 64, LEAST_PIECE_DEPTH = 256, DEEP = 8 };
  const bool deep = product->depth / DEEP >= larger(product->rows, product->cols);
  if (!deep && s->kind != STRATEGY_STREAM) return 1;
  const double dst_bytes = (double)product->rows * (double)product->cols * element_bytes;
  int64_t pieces = 1;
  for (int64_t more = 2; more <= MOST_PIECES; more *= 2) {
    // Pieces grow as they multiply, so that a few threads do not pay for many.
    const double work = piece_cycles * (double)(more * larger(more / 4, 1));
    if (s->cycles < work || product->depth < more * LEAST_PIECE_DEPTH) break;
    if (dst_bytes * (double)more > PARTIAL_SUM_BYTES) break;
    pieces = more;
  }
  return pieces;
}

struct strategy strategy_choose(const struct product *product, const struct target *target) {
  struct strategy nominal = {.kernel = target->kernels->kernels, .cycles = INFINITY};
  if (strategy_choose_tiny(product, target, &nominal)) return nominal;
  const enum strategy_kind forced = forced_kind(product, target);
  struct product transposed = *product;
  product_transpose(&transposed);
  consider_kinds(product, target->kernels, forced, false, &nominal);
  if (forced == STRATEGY_ANY || forced == STRATEGY_TILES)
    consider_folding(product, target->kernels, &nominal);
  if (may_transpose(product)) consider_kinds(&transposed, target->kernels, forced, true, &nominal);

  struct strategy chosen = nominal;  // what the tuning table changes leaves every bit alone
  costs_estimate(nominal.transposed ? &transposed : product, target->kernels,
                 &target->tuning->cache, &chosen);
  chosen.depth_pieces =
      choose_depth_pieces(product, elements[target->kernels->type].bytes, &nominal);
  if (chosen.depth_pieces > 1) {
    chosen.staged = false;  // the pieces' sums are in the workspace already
    const int64_t piece_depth = round_up(divide_up(product->depth, chosen.depth_pieces), 16);
    if (chosen.kind != STRATEGY_STREAM)
      chosen.slab_depth = slabs_even_depth(piece_depth, chosen.slab_depth);
  }
  return chosen;
}
