#include "gemm/task.h"

#include <stdlib.h>

#include "gemm/job.h"
#include "gemm/settings.h"

// A vector may run backward.
static bool leading_is_bad(const struct call *call, enum side matrix) {
  const bool is_vector = call->routine == ROUTINE_GEMV && matrix != LHS;
  return is_vector ? call->leading[matrix] == 0 : leading_is_short(call, matrix);
}

// In BLAS's order, which for a row-major gemm is that of its transpose.
static gemmscope_status check_sizes(const struct call *call) {
  const bool is_transposed = call->row_major && call->routine == ROUTINE_GEMM;
  if (is_transposed && call->cols < 0) return GEMMSCOPE_BAD_N;
  if (call->rows < 0) return GEMMSCOPE_BAD_M;
  if (call->cols < 0) return GEMMSCOPE_BAD_N;
  if (call->depth < 0) return GEMMSCOPE_BAD_K;
  if (is_transposed && leading_is_bad(call, RHS)) return GEMMSCOPE_BAD_LDB;
  if (leading_is_bad(call, LHS)) return GEMMSCOPE_BAD_LDA;
  if (leading_is_bad(call, RHS)) return GEMMSCOPE_BAD_LDB;
  if (leading_is_bad(call, DST)) return GEMMSCOPE_BAD_LDC;
  return call->batch < 0 ? GEMMSCOPE_BAD_BATCH : GEMMSCOPE_OK;
}

// Items may interleave, as the heads of an attention layer do.
static bool results_overlap(const struct call *call, int64_t stride) {
  const struct storage storage = call_storage(call, DST);
  const uint64_t leading = (uint64_t)call->leading[DST];
  const uint64_t length = (uint64_t)storage.length;
  const uint64_t lines = (uint64_t)storage.lines;
  const uint64_t step = stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
  uint64_t apart = step;
  for (int64_t item = 1; item < call->batch && apart / leading < lines; item++, apart += step) {
    const bool reaches_next_line =
        leading - apart % leading < length && apart / leading + 1 < lines;
    if (apart % leading < length || reaches_next_line) return true;
  }
  return false;
}

static bool only_scales(const struct call *call) { return call->depth == 0 || call->alpha == 0; }

// gemv with no columns leaves even beta out.
static bool changes_nothing(const struct call *call) {
  if (call->rows == 0 || call->cols == 0 || call->batch == 0) return true;
  return (only_scales(call) && call->beta == 1) ||
         (call->routine == ROUTINE_GEMV && call->depth == 0);
}

gemmscope_status task_check(const struct task *task) {
  const struct call *call = &task->call;
  const gemmscope_status status = check_sizes(call);
  if (status != GEMMSCOPE_OK || changes_nothing(call)) return status;
  if (!only_scales(call) && !task->lhs) return GEMMSCOPE_BAD_A;
  if (!only_scales(call) && !task->rhs) return GEMMSCOPE_BAD_B;
  if (!task->dst) return GEMMSCOPE_BAD_C;
  const bool may_overlap = call->batch > 1 && !task->batch.lists[DST];
  return may_overlap && results_overlap(call, task->batch.strides[DST]) ? GEMMSCOPE_OVERLAP
                                                                        : GEMMSCOPE_OK;
}

// BLAS is given a backward vector by its lowest address.
static const void *first_element(const struct call *call, enum side matrix, const void *lowest) {
  if (call->leading[matrix] >= 0 || !lowest) return lowest;
  const int64_t steps = call_storage(call, matrix).lines - 1;
  return (const char *)lowest - steps * call->leading[matrix] * call_bytes(call, matrix);
}

static void scale(const struct call *call, const struct product *product) {
  const struct kernel_list *kernels = settings_target(call->type)->kernels;
  for (int64_t item = 0; item < product->batch.items; item++) {
    void *dst = batch_item(&product->batch, DST, product->dst, item, kernels->word_bytes);
    reduce_within(kernels, product->triangle,
                  &(struct reduction){.rows = product->rows,
                                      .cols = product->cols,
                                      .dst = dst,
                                      .dst_row_stride = 1,
                                      .dst_col_stride = product->dst_col_stride,
                                      .beta = product->beta,
                                      .beta_imaginary = product->refinements.beta_imaginary});
  }
}

// Programs often list matrices that are evenly spaced, and those go faster by their strides.
static void find_strides(const struct call *call, struct batch *batch) {
  int64_t strides[MATRICES] = {0};
  for (enum side m = LHS; m < MATRICES && batch->items > 1; m++) {
    const void *const *list = batch->lists[m];
    const uintptr_t step = (uintptr_t)list[1] - (uintptr_t)list[0];
    uintptr_t unevenness = 0;
    for (int64_t i = 2; i < batch->items; i++)
      unevenness |= (uintptr_t)list[i] - (uintptr_t)list[i - 1] - step;
    if (unevenness || (intptr_t)step % call_bytes(call, m)) return;
    strides[m] = (intptr_t)step / call_bytes(call, m);
  }
  *batch = (struct batch){batch->items, {strides[LHS], strides[RHS], strides[DST]}};
}

// Such a list has no defined result, but a BLAS that works on one thread takes it in order.
static void perform_one_by_one(const struct call *call, const struct product *all,
                               struct call_origin origin) {
  struct call one = *call;
  one.batch = 1;
  for (int64_t item = 0; item < all->batch.items; item++) {
    struct product product = *all;
    product_point_at_item(all, item, call_bytes(call, LHS), call_bytes(call, DST), &product);
    product.batch = (struct batch){.items = 1};
    job_perform(&one, &product, origin);
  }
}

gemmscope_status task_perform(const struct task *task, struct call_origin origin) {
  const struct call *call = &task->call;
  const gemmscope_status status = task_check(task);
  if (status != GEMMSCOPE_OK || changes_nothing(call)) return status;
  struct product product;
  product_of_call(call, task->lhs, first_element(call, RHS, task->rhs),
                  (void *)first_element(call, DST, task->dst), &product);
  task_complete_product(task, &product);
  for (enum side side = LHS; side < SIDES; side++) {
    if (task->prepacked[side])
      product.operands[side ^ call_is_flipped(call)] = *task->prepacked[side];
  }
  if (only_scales(call)) {
    scale(call, &product);
    return GEMMSCOPE_OK;
  }
  if (task->batch.lists[DST]) find_strides(call, &product.batch);
  if (task->batch.lists[DST] && !product.batch.lists[DST] &&
      results_overlap(call, product.batch.strides[DST])) {
    perform_one_by_one(call, &product, origin);
  } else {
    job_perform(call, &product, origin);
  }
  return GEMMSCOPE_OK;
}
