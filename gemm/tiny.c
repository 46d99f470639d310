// Products so small that planning would cost more than it saves. They run on the caller's stack.
#include <assert.h>
#include <stdalign.h>

#include "gemm/job.h"

static_assert((int)TINY_PACKED_SIZE <= (int)KERNELS_FEW_ROWS, "a tiny lhs fits the stack buffer");

static __attribute__((noinline)) void pack_and_multiply(struct job *job, struct trace_lane *lane) {
  alignas(64) char packed[KERNELS_FEW_ROWS_STEP_BYTES * TINY_PACKED_SIZE + KERNELS_VECTOR_BYTES];
  struct product *product = &job->product;
  const int64_t width = job->kernels->tile_rows;
  const int64_t tile_stride = width * product->depth;
  job->kernels->pack(
      &(struct packing){product->lhs, product->rows, product->depth, packed, width, tile_stride});
  trace_packed(lane, product->rows * product->depth * job->kernels->element_bytes);
  trace_enter(lane, TRACE_KERNEL);
  product->lhs = (struct operand){packed, 1, width, tile_stride};
  job->kernels->multiply(product);
  product->lhs.data = NULL;
}

static __attribute__((noinline)) struct trace_lane *open_trace(struct job *job) {
  struct recent_plan entry;
  entry.kernels = NULL;
  job_choose_strategy(job, &entry);
  const struct trace_plan plan = job_describe_plan(job);
  job->plan = NULL;
  const enum trace_state first = plan.pack_lhs   ? TRACE_PACK_LHS
                                 : plan.pack_rhs ? TRACE_PACK_RHS
                                                 : TRACE_KERNEL;
  return trace_open_single_block(job->recorder, &plan, first);
}

void job_run_tiny(struct job *job, bool by_dots) {
  struct trace_lane *lane = job->recorder ? open_trace(job) : NULL;
  if (by_dots) {
    job->kernels->multiply_dot(&job->product);
  } else if (job->product.lhs.outer_stride == 1) {
    job->kernels->multiply(&job->product);
  } else {
    pack_and_multiply(job, lane);
  }
  if (lane) trace_close(job->recorder);
}
