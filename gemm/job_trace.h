// Tells the tracer about a job, in the caller's coordinates.
#ifndef GEMM_JOB_TRACE_H
#define GEMM_JOB_TRACE_H

#include "gemm/job.h"

// As for one block on the caller alone.
struct plan_summary job_summarise(const struct job *job, const struct strategy *strategy);

// What a thread does first with a block.
enum state job_first_state(const struct job *job, const struct strategy *strategy);

// Around the whole of a job. The first sets its recorder, unless this call is not to be traced.
void job_trace_claim(struct job *job, const struct call *call);
void job_trace_close(const struct job *job);

// Around the run of a traced job, while it has its team.
void job_trace_planned(const struct job *job);
void job_trace_done(const struct job *job);

// Locates a block that has just been reserved, and starts its record.
struct block job_trace_block(const struct job *job, struct trace_lane *lane, int64_t id);

static inline enum state job_packing_state(const struct job *job, enum side side,
                                           enum access access) {
  const enum side callers = job_callers_side(job, side);
  return access == PACKED_BY_FIRST_USE ? state_of_kernel_packing(callers)
                                       : state_of_packing(callers);
}

#endif
