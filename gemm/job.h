// One checked call on its way through the engine: it is planned, and then run.
#ifndef GEMM_JOB_H
#define GEMM_JOB_H

#include <stdalign.h>

#include "blockmap/plan.h"
#include "pool/pool.h"
#include "pool/workspace.h"
#include "trace/session.h"

#define INLINE static inline __attribute__((always_inline))

struct job {
  const struct target *target;
  const struct kernel_list *kernels;  // the target's, or their mirror if the strategy transposes
  struct product *product;            // the whole of it, as the kernels see it
  bool flipped;                       // the product is the transpose of the caller's
  struct trace_recorder *recorder;    // null unless this call is traced
  int earlier_flags;  // of floating point, which tracing holds back to see this call's own

  // Set by planning.
  const struct plan *plan;
  struct pool_team team;
  struct workspace workspace;  // the caller's
  struct shared_job *shared;   // room for a copy
};

// What other threads read: side by side, so that they fetch all of it at once. It is not on the
// caller's stack, whose busy lines their prefetchers would take along. The caller keeps to the
// original, since a read may take a line away from it.
struct shared_job {
  alignas(64) struct job job;
  struct product product;
};

// Computes a call's product, whose sizes are at least 1, and may transpose it. Thread-safe.
void job_perform(const struct call *call, struct product *product, struct call_origin origin);

// How it would be computed now.
struct plan_summary job_foresee(const struct call *call, struct product *product,
                                struct call_origin origin);

// The caller's name for one of the product's sides.
static inline enum side job_callers_side(const struct job *job, enum side side) {
  return (enum side)(side ^ job->flipped);
}

// In driver.c and tiny.c.
void job_run(const struct job *job);
void job_run_tiny(const struct job *job, const struct strategy *strategy);
void tiny_pack_and_multiply(const struct kernel *kernel, struct product *product);

// The reduction of a square dst, in one triangle only, if there is one.
void reduce_within(const struct kernel_list *kernels, enum triangle triangle,
                   const struct reduction *reduction);

#endif
