// Products so small that planning would cost more than it saves. They run on the caller's stack.
#include <assert.h>
#include <stdalign.h>

#include "gemm/job_trace.h"
#include "kernels/kernels.h"

static_assert((int)TINY_PACKED_SIZE <= (int)KERNELS_FEW_ROWS, "a tiny lhs fits the stack buffer");

enum { PACKED_BYTES = KERNELS_FEW_ROWS_STEP_BYTES * TINY_PACKED_SIZE + KERNELS_VECTOR_BYTES };

static inline __attribute__((always_inline)) void pack(const struct kernel *kernel,
                                                       struct product *product, char *packed) {
  kernel->pack[LHS](&(struct packing){.outer = product->rows,
                                      .depth = product->depth,
                                      .packed = packed,
                                      .strip_stride = kernel->strip_width[LHS] * product->depth},
                    &product->lhs);
}

__attribute__((noinline)) void tiny_pack_and_multiply(const struct kernel *kernel,
                                                      struct product *product) {
  alignas(64) char packed[PACKED_BYTES];
  pack(kernel, product, packed);
  kernel->multiply(product);
  product->lhs.data = NULL;
}

void job_run_tiny(const struct job *job, const struct strategy *strategy) {
  struct trace_lane *lane = NULL;
  if (job->recorder) {
    const struct plan_summary summary = job_summarise(job, strategy);
    lane = trace_open_single_block(job->recorder, &summary, job_first_state(job, strategy));
  }
  alignas(64) char packed[PACKED_BYTES];
  struct product *product = job->product;
  if (strategy_packs(strategy)) {
    trace_packed(lane, product->rows * product->depth * job->kernels->element_bytes);
    pack(strategy->kernel, product, packed);
    trace_enter(lane, STATE_KERNEL);
  }
  if (product->triangle) {
    job->kernels->multiply_triangle(strategy->kernel, product, 0);
  } else {
    strategy->kernel->multiply(product);
  }
  product->lhs.data = NULL;
  if (lane) job_trace_close(job);
}
