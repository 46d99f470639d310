// Each caller's recent plans. Programs repeat their shapes, and planning takes some 100 ns, which
// is as long as a small product.
#ifndef GEMM_RECENT_H
#define GEMM_RECENT_H

#include "gemm/job.h"

enum { RECENT_PLAN_BITS = 6 };

struct recent_plan {
  alignas(64) struct product product;  // only its sizes and strides count
  const struct target *target;         // null in an unused entry
  int threads;                         // that `plan` was made for; 0 if it has only a strategy
  int useful_threads;
  struct strategy strategy;
  struct plan plan;
};

// All zeros is an empty one.
struct recent_plans {
  struct recent_plan entries[1 << RECENT_PLAN_BITS];
  const void *last_matrix;
  struct shared_job running;
};

// Where this product's plan is kept. It may hold another's.
static inline struct recent_plan *recent_entry(struct recent_plans *recent, const struct product *p,
                                               const struct target *target) {
  const uint64_t hash =
      (uint64_t)(p->rows + 7 * p->lhs.outer_stride) * 0x9e3779b97f4a7c15 +
      ((uint64_t)(p->depth + 3 * p->batch.items) + (uintptr_t)target) * 0xbf58476d1ce4e5b9 +
      (uint64_t)(p->cols + 5 * p->rhs.outer_stride) * 0x94d049bb133111eb;
  return &recent->entries[hash >> (64 - RECENT_PLAN_BITS)];
}

// Whether the largest matrix was also the last call's, and so is in cache if it fits. A batch is
// taken not to.
static inline bool recent_note_matrices(struct recent_plans *recent, const struct product *p) {
  const int64_t shortest = smaller(smaller(p->rows, p->cols), p->depth);
  const void *largest = shortest == p->cols   ? p->lhs.data
                        : shortest == p->rows ? p->rhs.data
                                              : p->dst;
  const bool warm = largest == recent->last_matrix && p->batch.items == 1;
  recent->last_matrix = largest;
  return warm;
}

static inline bool same_strides(const struct operand *a, const struct operand *b) {
  return a->outer_stride == b->outer_stride && a->depth_stride == b->depth_stride &&
         a->tile_stride == b->tile_stride;
}

static inline bool recent_holds(const struct recent_plan *entry, const struct product *p,
                                const struct target *target) {
  const struct product *q = &entry->product;
  return entry->target == target && q->rows == p->rows && q->depth == p->depth &&
         q->cols == p->cols && same_strides(&q->lhs, &p->lhs) && same_strides(&q->rhs, &p->rhs) &&
         q->dst_col_stride == p->dst_col_stride && q->triangle == p->triangle &&
         q->batch.items == p->batch.items && !q->batch.lists[DST] == !p->batch.lists[DST];
}

#endif
