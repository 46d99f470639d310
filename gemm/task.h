// Checks any task, and carries it out. Thread-safe.
#ifndef GEMM_TASK_H
#define GEMM_TASK_H

#include "call/task.h"
#include "gemmscope.h"
#include "pool/host.h"

static inline __attribute__((always_inline)) bool leading_is_short(const struct call *call,
                                                                   enum side matrix) {
  return call->leading[matrix] < call_storage(call, matrix).length;
}

// Sets what product_of_call does not.
static inline __attribute__((always_inline)) void task_complete_product(const struct task *task,
                                                                        struct product *product) {
  const bool flipped = call_is_flipped(&task->call);
  const struct refinements *refinements = &task->refinements;
  product->alpha = task->alpha;
  product->beta = task->beta;
  product->refinements =
      (struct refinements){refinements->alpha_imaginary,
                           refinements->beta_imaginary,
                           {refinements->zero_points[flipped], refinements->zero_points[!flipped]},
                           {refinements->conjugated[flipped], refinements->conjugated[!flipped]},
                           false,
                           {refinements->sums[flipped], refinements->sums[!flipped]}};
  const struct batch *batch = &task->batch;
  product->batch =
      (struct batch){batch->items,
                     {batch->strides[flipped], batch->strides[!flipped], batch->strides[DST]},
                     {batch->lists[flipped], batch->lists[!flipped], batch->lists[DST]}};
  product->triangle = flipped ? triangle_transposed(task->call.triangle) : task->call.triangle;
}

// A bad argument is named as gemm's would be.
gemmscope_status task_check(const struct task *task);

// It does nothing unless the check passes.
gemmscope_status task_perform(const struct task *task, struct call_origin origin);

#endif
