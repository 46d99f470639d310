// Picks the way to compute a product, by estimating the cycles of each. Pure functions.
//
// The kind, the kernel, the slab depth, the last rows and the depth split fix every element's order
// of sums. So they are chosen for a nominal core, from shape, strides and kernel sizes alone. The
// tuning table then picks what is packed.
#ifndef BLOCKMAP_STRATEGY_H
#define BLOCKMAP_STRATEGY_H

#include "blockmap/tuning.h"
#include "call/kernel.h"

enum strategy_kind {
  STRATEGY_TINY,      // tiles, with no plan, pool or heap
  STRATEGY_TINY_DOT,  // dot products, likewise
  STRATEGY_TILES,     // tiles over long slabs, packing what pays
  STRATEGY_STREAM,    // tiles over short slabs, so that a large operand is read once, in place
  STRATEGY_DOT,       // dot products along the depth
  STRATEGY_BATCH,     // tiles that go from one small item of a batch to the next
  STRATEGY_ANY,
};

extern const char *const strategy_names[STRATEGY_ANY];

// Where a kernel finds an operand. By first use, the strip that first reads a tile of the lhs also
// copies it, and the other strips prefetch the next tile. A prepacked operand is in place.
enum access { IN_PLACE, PACKED_PRIVATELY, PACKED_BY_FIRST_USE };

struct strategy {
  enum strategy_kind kind;
  bool transposed;    // compute dst' = rhs' lhs'; the fields below describe that product
  bool staged;        // sums gather in the workspace, because tiles cannot store to this dst
  bool short_panels;  // a packed panel of the lhs stays in L1, or is one tile
  enum access access[SIDES];
  const struct kernel *kernel;
  int64_t slab_depth, depth_pieces;  // a slab's depth counts the kernel's steps
  int64_t items;
  int64_t last_rows;  // that would leave most of a vector empty, and are dot products instead
  double cycles;      // estimated, for one item on one core
  double again_cycles[SIDES];  // to pack, or to read, that operand one more time
};

// What a strategy is chosen for, beyond the product.
struct target {
  const struct kernel_list *kernels;
  const struct tuning *tuning;
  enum strategy_kind forced;  // taken wherever it can compute the product
};

enum {
  TINY_PACKED_SIZE = 32,    // the most rows, and depth, that a tiny product packs
  STAGE_BYTES = 128 << 10,  // of a block's sums that are revisited at every slab, and so stay in L2
  PARTIAL_SUM_BYTES = 512 << 10,  // all pieces of a split depth together
};

static inline bool is_prepacked(const struct operand *operand) { return operand->tile_stride != 0; }

// The product as the cost model sees it, with its depth in steps and its strides in words. That is
// the product itself unless a word holds several elements, and then it is made in `room`.
const struct product *product_in_steps(const struct product *product,
                                       const struct kernel_list *kernels, struct product *room);

static inline bool kernels_are_narrow(const struct kernel_list *kernels) {
  return type_is_narrow(kernels->type);
}

// On the stack, which holds half as many complex steps.
static inline bool product_has_tiny_lhs(const struct product *product, enum element_type type) {
  return product->rows <= TINY_PACKED_SIZE &&
         product->depth <= TINY_PACKED_SIZE >> type_is_complex(type);
}

// A permutation at every step costs as much as two more columns would.
static inline bool product_is_worth_folding(const struct product *product, int lanes) {
  enum { LEAST_COLS = 10, MOST_DEPTH = 24 };
  return product->cols >= LEAST_COLS && product->depth <= MOST_DEPTH &&
         product_fold(product, lanes) > (product->depth > 2 ? 2 : 1);
}

// Up to the tile steps of 32x32x32, choosing would cost more than it could save. With very few
// rows the lanes are mostly empty, and it pays sooner.
static inline bool product_is_tiny_for_tiles(const struct product *product,
                                             enum element_type type) {
  enum { MOST_STEPS = 2 * 8 * 36, MOST_STEPS_FOR_FEW_ROWS = 112, FEW_ROWS = 8, LONGEST = 4096 };
  if ((product->rows | product->depth | product->cols) >= LONGEST || type_is_narrow(type))
    return false;
  const bool packable = product_has_tiny_lhs(product, type);
  const int64_t tiles = ((product->rows + 15) >> 4) * ((product->cols + 3) >> 2);
  const bool folds_well = product->rows == 2 && product->dst_col_stride == 2 && product->depth <= 4;
  const bool mostly_empty =
      product->rows <= (product->depth < 16 ? 2 : FEW_ROWS) && tiles > 1 && !folds_well;
  return (packable || product->lhs.outer_stride == 1) &&
         tiles * (product->depth + 4) <= (mostly_empty ? MOST_STEPS_FOR_FEW_ROWS : MOST_STEPS);
}

// A few short dot products, read in place, that would leave most of a tile empty.
static inline bool product_is_tiny_for_dots(const struct product *product) {
  enum { LEAST_DEPTH = 16, NARROW = 4, MOST_WORK = 2048 };
  if (product->depth < LEAST_DEPTH || product->lhs.depth_stride != 1 ||
      product->rhs.depth_stride != 1 || (product->rows > NARROW && product->cols > NARROW) ||
      (product->rows | product->depth | product->cols) >= MOST_WORK) {
    return false;
  }
  return ((product->rows + 3) >> 2) * product->cols * (product->depth + 64) <= MOST_WORK;
}

// One chain of sums for each element would keep this product waiting for its multiply-adds.
static inline bool product_needs_chains(const struct product *product,
                                        const struct kernel *chains) {
  enum { LEAST_DEPTH = 24 };
  return product->depth >= LEAST_DEPTH && product->rows <= chains->tile[LHS] &&
         product->cols <= chains->tile[RHS] &&
         ((product->rows + chains->lanes - 1) & -chains->lanes) * product->cols <=
             (int64_t)chains->most_sums * chains->lanes;
}

static inline const struct kernel *kernel_for_tiny(const struct product *product,
                                                   const struct kernel *kernels, bool by_dots,
                                                   bool may_fold) {
  if (by_dots) return &kernels[FAMILY_DOT];
  if (may_fold && product_is_worth_folding(product, kernels->lanes)) return &kernels[FAMILY_FOLDED];
  return &kernels[product_needs_chains(product, &kernels[FAMILY_CHAINS]) ? FAMILY_CHAINS
                                                                         : FAMILY_OUTER];
}

static inline bool strategy_is_tiny(enum strategy_kind kind) { return kind <= STRATEGY_TINY_DOT; }

static inline bool strategy_packs(const struct strategy *strategy) {
  return strategy->access[LHS] != IN_PLACE || strategy->access[RHS] != IN_PLACE;
}

static inline double strategy_all_cycles(const struct strategy *strategy) {
  return strategy->cycles * (double)strategy->items;
}

// The kernels that it takes its own from.
static inline const struct kernel_list *strategy_kernels(const struct strategy *strategy,
                                                         const struct target *target) {
  return strategy->transposed ? target->kernels->mirrored : target->kernels;
}

// Both need dst_row_stride = 1, and look at no data. The first is false unless the product is tiny.
bool strategy_choose_tiny(const struct product *product, const struct target *target,
                          struct strategy *strategy);
struct strategy strategy_choose(const struct product *product, const struct target *target);

#endif
