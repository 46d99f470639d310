// One checked call on its way through the engine.
#ifndef GEMM_JOB_H
#define GEMM_JOB_H

#include "gemm/recent.h"
#include "pool/pool.h"
#include "trace/session.h"

struct job {
  const struct kernels *kernels;
  struct product product;           // the whole of it, as the kernels see it
  bool flipped;                     // the product is the transpose of the caller's
  struct trace_recorder *recorder;  // null unless this call is traced
  const struct call_origin *origin;
  char *partial_sums;
  const struct plan *plan;
};

static inline struct problem job_problem(const struct job *job) {
  const struct product *p = &job->product;
  return (struct problem){p->rows,
                          p->depth,
                          p->cols,
                          p->lhs.outer_stride,
                          p->lhs.depth_stride,
                          p->rhs.outer_stride,
                          p->rhs.depth_stride,
                          p->dst_row_stride,
                          p->dst_col_stride};
}

// Planning takes three steps. Each reuses what `entry` holds if it can, and the job then points
// into it. The first also transposes the product, if that is part of the strategy.
void job_choose_strategy(struct job *job, struct recent_plan *entry);
struct pool_request job_request(const struct job *job, const struct recent_plan *entry);
void job_make_plan(const struct job *job, struct recent_plan *entry, int threads,
                   int64_t workspace_bytes);

// The plan in the caller's terms, for a caller that works alone. A tiny product needs only its
// strategy chosen.
struct trace_plan job_describe_plan(const struct job *job);

// Compute a product whose sizes are at least 1 and whose dst_row_stride is 1.
void job_run(struct job *job);
void job_run_tiny(struct job *job, bool by_dots);

#endif
