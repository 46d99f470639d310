// Fits a strategy to a machine: thread count, panel and block sizes, and the workspace layout.
// Nothing decided here changes a bit of the result. Pure functions.
#ifndef BLOCKMAP_PLAN_H
#define BLOCKMAP_PLAN_H

#include "blockmap/blockmap.h"
#include "blockmap/strategy.h"

enum { PLAN_MIN_WORKSPACE_BYTES = 3 << 19 };

struct resources {
  int threads;              // the most that may be used
  int64_t l2_bytes;         // a core's share; 0 if unknown
  int64_t workspace_bytes;  // for each thread, at least PLAN_MIN_WORKSPACE_BYTES
};

struct plan {
  struct strategy strategy;
  int threads;
  bool direct;  // one call of the kernel, in place, is all that an item takes
  bool packing_spares_l2;
  enum prefetch cold_prefetch, warm_prefetch;  // by whether the operands are likely in cache
  int64_t slab_depth;                          // in elements
  int64_t panel_rows;                          // rows of the lhs packed, and multiplied, at a time
  int64_t strip_stride[SIDES], last_rows_stride;  // words from one packed strip to the next
  // Bytes into a thread's workspace. Only the caller's has partial sums.
  int64_t packed_offset[SIDES], stage_offset, partial_sums_offset;
  struct blockmap map;
};

// From one strip of so many words to the next, in words, with the room that packing needs.
int64_t plan_strip_stride(int64_t words, int64_t word_bytes);

// How many threads the work can keep busy, however many there are.
int plan_useful_threads(const struct strategy *strategy, const struct tuning *tuning);

// Whether it is long enough for a sleeping worker to arrive in time.
bool plan_is_worth_waking(const struct strategy *strategy, const struct tuning *tuning);

// `product` is already transposed if the strategy says so.
void plan_make(const struct product *product, const struct target *target,
               const struct strategy *strategy, const struct resources *resources,
               struct plan *plan);

// The share of the multiply-adds issued that fall inside the product, from 0 to 1.
double plan_tile_fill(const struct product *product, const struct kernel_list *kernels,
                      const struct strategy *strategy);

#endif
