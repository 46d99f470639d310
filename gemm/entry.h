// The way into the engine. It is inline in every entry point, since a tiny product takes no longer
// than passing its arguments on would.
#ifndef GEMM_ENTRY_H
#define GEMM_ENTRY_H

#include "gemm/job.h"
#include "gemm/settings.h"
#include "gemm/task.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)

// One product with nothing out of the ordinary, and nothing wrong.
INLINE bool is_ordinary(const struct task *task) {
  const struct call *call = &task->call;
  if (call->batch != 1 || task->prepacked[LHS] || task->prepacked[RHS]) return false;
  if (RARELY(call->rows <= 0) || RARELY(call->depth <= 0) || RARELY(call->cols <= 0)) return false;
  if (RARELY(leading_is_short(call, LHS)) || RARELY(leading_is_short(call, RHS)) ||
      RARELY(leading_is_short(call, DST))) {
    return false;
  }
  return !RARELY(call->alpha == 0) && !RARELY(!task->lhs) && !RARELY(!task->rhs) &&
         !RARELY(!task->dst);
}

// What job_perform would do for a tiny product that it need not trace. False for any other.
INLINE bool multiply_at_once(enum element_type type, struct product *product) {
  const bool by_dots = product_is_tiny_for_dots(product);
  if (!by_dots && !product_is_tiny_for_tiles(product, type)) return false;
  const bool packs = !by_dots && product->lhs.outer_stride != 1;
  const struct kernel *kernels = settings_kernels_at_once(type);
  if (RARELY(!kernels) || RARELY(atomic_load_explicit(&trace_running, memory_order_relaxed)))
    return false;
  const struct kernel *kernel = kernel_for_tiny(product, kernels, by_dots, type_is_real(type));
  if (packs) {
    tiny_pack_and_multiply(kernel, product);
  } else {
    kernel->multiply(product);
  }
  return true;
}

// Only the paths that pass a struct on then have to store it.
#define COPY_OF(type, original) ((const struct type[]){*(original)})

INLINE void enter_in_layout(struct task *task, bool row_major, struct call_origin origin) {
  struct call *call = &task->call;
  call->row_major = row_major;
  const enum element_type type = row_major ? type_mirrored(call->type) : call->type;
  struct product product;
  product_of_call(call, task->lhs, task->rhs, task->dst, &product);
  if (!type_is_real(type)) task_complete_product(task, &product);
  if (!call->triangle && multiply_at_once(type, &product)) return;
  if (type_is_real(type)) task_complete_product(task, &product);
  job_perform(COPY_OF(call, call), &product, origin);
}

// False if the task is one for task_perform.
INLINE bool enter_if_ordinary(struct task *task, struct call_origin origin) {
  if (task->call.row_major) {
    if (!is_ordinary(task)) return false;
    enter_in_layout(task, true, origin);
  } else {
    if (!is_ordinary(task)) return false;
    enter_in_layout(task, false, origin);
  }
  return true;
}

#define NATIVE_ORIGIN ((struct call_origin){.site = __builtin_return_address(0)})

#endif
