// The native entry points with BLAS's arguments, and the statuses' messages.
#include "gemm/entry.h"

// A bad flag's status is its position. The flag that only conjugates is not one of this API's.
INLINE gemmscope_status check_flags(const struct blas_task *read, int trans_a, int trans_b) {
  if (RARELY(trans_a == BLAS_CONJ_NO_TRANS) && read->bad_flag != GEMMSCOPE_BAD_LAYOUT)
    return GEMMSCOPE_BAD_TRANS_A;
  if (RARELY(read->bad_flag)) return (gemmscope_status)read->bad_flag;
  return RARELY(trans_b == BLAS_CONJ_NO_TRANS) ? GEMMSCOPE_BAD_TRANS_B : GEMMSCOPE_OK;
}

INLINE gemmscope_status enter(struct blas_task read, int trans_a, int trans_b,
                              struct call_origin origin) {
  const gemmscope_status status = check_flags(&read, trans_a, trans_b);
  if (status != GEMMSCOPE_OK || enter_if_ordinary(&read.task, origin)) return status;
  return task_perform(COPY_OF(task, &read.task), origin);
}

#define READ_GEMM(type, alpha, a, b, beta, c)                                                      \
  blas_read_GEMM(type, false, true, layout, trans_a, trans_b, m, n, k,                             \
                 (struct blas_scalar){alpha, 0}, a, lda, b, ldb, (struct blas_scalar){beta, 0}, c, \
                 ldc)

gemmscope_status gemmscope_sgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, float alpha, const float *a, int64_t lda,
                                 const float *b, int64_t ldb, float beta, float *c, int64_t ldc) {
  return enter(READ_GEMM(TYPE_F32, alpha, a, b, beta, c), trans_a, trans_b, NATIVE_ORIGIN);
}

gemmscope_status gemmscope_dgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, double alpha, const double *a, int64_t lda,
                                 const double *b, int64_t ldb, double beta, double *c,
                                 int64_t ldc) {
  return enter(READ_GEMM(TYPE_F64, alpha, a, b, beta, c), trans_a, trans_b, NATIVE_ORIGIN);
}

gemmscope_status gemmscope_get_plan(int element_bytes, int layout, int trans_a, int trans_b,
                                    int64_t m, int64_t n, int64_t k, gemmscope_plan *plan) {
  const enum element_type type = settings_type_of_size(element_bytes);
  if (type == TYPE_COUNT) return GEMMSCOPE_BAD_TYPE;
  if (m < 1 || m > INT32_MAX) return GEMMSCOPE_BAD_M;
  if (n < 1 || n > INT32_MAX) return GEMMSCOPE_BAD_N;
  if (k < 1 || k > INT32_MAX) return GEMMSCOPE_BAD_K;
  const int64_t lda = 0;
  const int64_t ldb = 0;
  const int64_t ldc = 0;
  struct blas_task read = READ_GEMM(type, 1, NULL, NULL, 0, NULL);
  const gemmscope_status status = check_flags(&read, trans_a, trans_b);
  if (status != GEMMSCOPE_OK) return status;
  struct call *call = &read.task.call;
  for (enum side matrix = LHS; matrix < MATRICES; matrix++)
    call->leading[matrix] = call_storage(call, matrix).length;
  struct product product;
  product_of_call(call, NULL, NULL, NULL, &product);
  task_complete_product(&read.task, &product);
  const struct plan_summary summary = job_foresee(call, &product, NATIVE_ORIGIN);
  *plan = (gemmscope_plan){.isa = summary.isa,
                           .strategy = summary.strategy,
                           .threads = summary.threads,
                           .tile_rows = summary.tile[LHS],
                           .tile_cols = summary.tile[RHS],
                           .slab_depth = summary.slab_depth,
                           .depth_pieces = summary.depth_pieces,
                           .packs_lhs = summary.packs[LHS],
                           .packs_rhs = summary.packs[RHS],
                           .blocks = summary.blocks};
  return GEMMSCOPE_OK;
}

const char *gemmscope_status_message(gemmscope_status status) {
  static const char *const messages[] = {
      [GEMMSCOPE_OK] = "success",
      [GEMMSCOPE_BAD_LAYOUT] = "layout is neither row-major nor column-major",
      [GEMMSCOPE_BAD_TRANS_A] = "trans_a is not a transpose flag",
      [GEMMSCOPE_BAD_TRANS_B] = "trans_b is not a transpose flag",
      [GEMMSCOPE_BAD_M] = "m (rows) is out of range",
      [GEMMSCOPE_BAD_N] = "n (cols) is out of range",
      [GEMMSCOPE_BAD_K] = "k (depth) is out of range",
      [GEMMSCOPE_BAD_A] = "a is null",
      [GEMMSCOPE_BAD_LDA] = "lda is too small",
      [GEMMSCOPE_BAD_B] = "b is null",
      [GEMMSCOPE_BAD_LDB] = "ldb is too small",
      [GEMMSCOPE_BAD_C] = "c is null",
      [GEMMSCOPE_BAD_LDC] = "ldc is too small",
      [GEMMSCOPE_BAD_TYPE] = "element_bytes is neither 4 nor 8",
      [GEMMSCOPE_BAD_THREADS] = "threads is not between 0 and 1024",
      [GEMMSCOPE_BAD_FILTER] = "filter is not like 512x*x64-128",
      [GEMMSCOPE_NO_MEMORY] = "out of memory",
      [GEMMSCOPE_WRITE_FAILED] = "the file could not be written",
      [GEMMSCOPE_BAD_PAIRING] = "the types of a, b and c are not a pairing that is offered",
      [GEMMSCOPE_BAD_SIZES] = "the sizes of a, b and c disagree, or one is negative",
      [GEMMSCOPE_BAD_STRIDES] = "a matrix has no stride of 1, or its other stride is too small",
      [GEMMSCOPE_BAD_SIDE] = "an operand is packed for the other side, or there is no such side",
      [GEMMSCOPE_BAD_PACKED] =
          "packed is misplaced, or was made from another type, size or zero point",
      [GEMMSCOPE_BAD_RESULT] = "c cannot be packed or conjugated",
      [GEMMSCOPE_BAD_ZERO_POINT] = "only an 8-bit operand can have a zero point",
      [GEMMSCOPE_BAD_SCALARS] =
          "a scalar is complex for real types, or with i32 not 1 (or 0 for beta)",
      [GEMMSCOPE_TOO_DEEP] = "at this depth the 8-bit sums could overflow i32",
      [GEMMSCOPE_BAD_BATCH] = "batch is negative, or a packed operand has a batch_stride",
      [GEMMSCOPE_OVERLAP] = "the results of the batch would overlap: c's batch_stride is too small",
  };
  const bool known = (size_t)status < sizeof messages / sizeof *messages && messages[status];
  return known ? messages[status] : "unknown status";
}
