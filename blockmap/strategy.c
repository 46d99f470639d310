#include "blockmap/strategy.h"

#include <math.h>

#include "blockmap/blockmap.h"
#include "blockmap/costs.h"
#include "blockmap/slabs.h"

const char *const strategy_names[STRATEGY_ANY] = {"tiny",   "tiny-dot", "tiles",
                                                  "stream", "dot",      "batch"};

// Past this many columns, packing the lhs is too small a share of the work to be worth avoiding,
// and a slab of the rhs no longer fits L2 for dot products.
enum { FEW_COLS = 64 };

static const double piece_cycles = 40000;  // the least work worth a piece of a split depth

const struct product *product_in_steps(const struct product *product,
                                       const struct kernel_list *kernels, struct product *room) {
  if (kernels->group == 1) return product;
  *room = *product;
  room->depth = divide_up(product->depth, kernels->group);
  for (struct operand *operand = room->operands; operand < room->operands + SIDES; operand++) {
    if (operand->outer_stride != 1)
      operand->outer_stride = larger(operand->outer_stride / kernels->group, 2);
  }
  return room;
}

static bool has_prepacked(const struct product *product) {
  return is_prepacked(&product->lhs) || is_prepacked(&product->rhs);
}

static bool can_compute(enum strategy_kind kind, const struct product *product,
                        const struct kernel_list *kernels) {
  if (has_prepacked(product)) return kind == STRATEGY_TILES;
  const bool lhs_along_rows = product->lhs.outer_stride == 1;
  const bool is_single = product->batch.items == 1;
  switch (kind) {
    case STRATEGY_TINY:
      return is_single && !kernels_are_narrow(kernels) &&
             (lhs_along_rows || product_has_tiny_lhs(product, kernels->type));
    case STRATEGY_TINY_DOT:
      return is_single && product->lhs.depth_stride == 1 && product->rhs.depth_stride == 1;
    case STRATEGY_STREAM:
      return lhs_along_rows;
    case STRATEGY_BATCH:
      return !is_single && !product->batch.lists[DST] && !kernels_are_narrow(kernels) &&
             product->dst_row_stride == 1 &&
             (lhs_along_rows || product->depth <= KERNEL_BATCH_PACKED_BYTES / kernels->word_bytes /
                                                      round_up(product->rows, kernels->lanes));
    default:
      return true;
  }
}

static bool is_worth_estimating(enum strategy_kind kind, const struct product *product,
                                const struct kernel_list *kernels) {
  enum { SMALL_LHS = 128 << 10, SMALL_ITEM_BYTES = 40 << 10 };
  const double lhs_size = (double)product->rows * (double)product->depth;
  const double other_sizes = (double)(product->rows + product->depth) * (double)product->cols;
  switch (kind) {
    case STRATEGY_STREAM:
      return product->cols <= (lhs_size <= SMALL_LHS ? FEW_COLS : FEW_COLS / 2);
    case STRATEGY_DOT:
      return product->cols <= FEW_COLS && product->depth >= kernels->lanes;
    case STRATEGY_BATCH:
      return (lhs_size + other_sizes) * kernels->word_bytes <= SMALL_ITEM_BYTES;
    default:
      return true;
  }
}

// Few rows become few columns. Or an lhs that would need transposing is read in place, or a
// prepacked rhs as vectors, and a smaller dst is transposed.
static bool may_transpose(const struct product *product) {
  enum { NARROW = 192 };
  if (product->triangle || is_prepacked(&product->lhs)) return false;
  if (product->rows < product->cols && product->rows <= FEW_COLS) return true;
  if (is_prepacked(&product->rhs)) return product->rows <= NARROW;
  return product->lhs.outer_stride != 1 && smaller(product->rows, product->cols) <= NARROW;
}

static enum strategy_kind forced_kind(const struct product *product, const struct target *target) {
  if (target->forced == STRATEGY_ANY || can_compute(target->forced, product, target->kernels))
    return target->forced;
  struct product transposed = *product;
  product_transpose(&transposed);
  const bool can = !strategy_is_tiny(target->forced) && may_transpose(product) &&
                   can_compute(target->forced, &transposed, target->kernels);
  return can ? target->forced : STRATEGY_ANY;
}

static bool may_fold(const struct product *product, const struct kernel_list *kernels) {
  return type_is_real(kernels->type) && !product->triangle && !has_prepacked(product);
}

bool strategy_choose_tiny(const struct product *product, const struct target *target,
                          struct strategy *strategy) {
  if (product->batch.items > 1 || has_prepacked(product)) return false;
  enum strategy_kind kind = forced_kind(product, target);
  if (kind == STRATEGY_ANY && product_is_tiny_for_dots(product)) kind = STRATEGY_TINY_DOT;
  if (kind == STRATEGY_ANY && product_is_tiny_for_tiles(product, target->kernels->type))
    kind = STRATEGY_TINY;
  if (!strategy_is_tiny(kind)) return false;
  const bool packs = kind == STRATEGY_TINY && product->lhs.outer_stride != 1;
  *strategy = (struct strategy){
      .kind = kind,
      .access[LHS] = packs ? PACKED_PRIVATELY : IN_PLACE,
      .kernel = kernel_for_tiny(product, target->kernels->kernels, kind == STRATEGY_TINY_DOT,
                                may_fold(product, target->kernels)),
      .slab_depth = divide_up(product->depth, target->kernels->group),
      .depth_pieces = 1,
      .items = 1};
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
  const bool can = type_is_real(kernels->type) && !product->triangle && !has_prepacked(product) &&
                   product->rhs.depth_stride == 1 && rows <= kernels->kernels[FAMILY_DOT].tile[RHS];
  return may_pay && can ? rows : 0;
}

static void consider(const struct product *product, const struct kernel_list *kernels,
                     struct strategy *candidate, struct strategy *best) {
  costs_estimate(product, kernels, tuning_nominal_costs(kernels->lanes * kernels->word_bytes),
                 candidate);
  if (candidate->cycles < best->cycles) *best = *candidate;
}

// Null if any tile will do. Prepacking is made for the usual one.
static const struct kernel *required_kernel(enum strategy_kind kind, const struct product *product,
                                            const struct kernel_list *kernels) {
  if (kind == STRATEGY_DOT) return &kernels->kernels[FAMILY_DOT];
  if (kind == STRATEGY_BATCH) return &kernels->kernels[FAMILY_BATCH];
  return has_prepacked(product) ? kernels->kernels : NULL;
}

static void consider_kinds(const struct product *product, const struct kernel_list *kernels,
                           enum strategy_kind forced, bool transposed, struct strategy *best) {
  for (enum strategy_kind kind = STRATEGY_TILES; kind < STRATEGY_ANY; kind++) {
    const bool wanted =
        forced == STRATEGY_ANY ? is_worth_estimating(kind, product, kernels) : kind == forced;
    if (!wanted || !can_compute(kind, product, kernels)) continue;
    struct strategy candidate = {.kind = kind,
                                 .transposed = transposed,
                                 .staged = kind != STRATEGY_DOT && product->dst_row_stride != 1,
                                 .kernel = required_kernel(kind, product, kernels),
                                 .slab_depth = slabs_depth(kind, product, kernels)};
    struct strategy with_last_rows = candidate;
    consider(product, kernels, &candidate, best);
    with_last_rows.last_rows = kind == STRATEGY_TILES ? last_rows_for_dots(product, kernels) : 0;
    if (with_last_rows.last_rows) consider(product, kernels, &with_last_rows, best);
  }
}

static void consider_folding(const struct product *product, const struct kernel_list *kernels,
                             struct strategy *best) {
  if (!may_fold(product, kernels) || !product_is_worth_folding(product, kernels->lanes)) return;
  struct strategy folded = {.kind = STRATEGY_TILES,
                            .kernel = &kernels->kernels[FAMILY_FOLDED],
                            .slab_depth = product->depth};
  consider(product, kernels, &folded, best);
}

// A small dst gives threads too little to share, and cutting it makes each read the same operands.
// A streamed lhs is cut by depth for another reason: that keeps its columns whole.
// A batch has its items to share.
static int64_t choose_depth_pieces(const struct product *product, int word_bytes,
                                   const struct strategy *s) {
  enum { MOST_PIECES = 64, LEAST_PIECE_DEPTH = 256, DEEP = 8 };
  const bool deep = product->depth / DEEP >= larger(product->rows, product->cols);
  if ((!deep && s->kind != STRATEGY_STREAM) || product->batch.items > 1) return 1;
  const double dst_bytes = (double)product->rows * (double)product->cols * word_bytes;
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
  if (may_transpose(product))
    consider_kinds(&transposed, target->kernels->mirrored, forced, true, &nominal);

  struct strategy chosen = nominal;  // what the tuning table changes leaves every bit alone
  costs_estimate(nominal.transposed ? &transposed : product, strategy_kernels(&chosen, target),
                 &target->tuning->cache, &chosen);
  const struct product *steps = product_in_steps(product, target->kernels, &transposed);
  chosen.items = product->batch.items;
  chosen.depth_pieces = choose_depth_pieces(steps, target->kernels->word_bytes, &nominal);
  if (chosen.depth_pieces > 1) {
    chosen.staged = false;  // the pieces' sums are in the workspace already
    const int64_t piece_depth = round_up(divide_up(steps->depth, chosen.depth_pieces), 16);
    if (chosen.kind != STRATEGY_STREAM)
      chosen.slab_depth = slabs_even_depth(piece_depth, chosen.slab_depth);
  }
  return chosen;
}
