// The native entry points.
#include "gemm/entry.h"

// In BLAS's order, which for a row-major call is that of its transpose.
static gemmscope_status check_sizes(const struct call *call) {
  if (call->row_major && call->cols < 0) return GEMMSCOPE_BAD_N;
  if (call->rows < 0) return GEMMSCOPE_BAD_M;
  if (call->cols < 0) return GEMMSCOPE_BAD_N;
  if (call->depth < 0) return GEMMSCOPE_BAD_K;
  if (call->row_major && leading_is_short(call, RHS)) return GEMMSCOPE_BAD_LDB;
  if (leading_is_short(call, LHS)) return GEMMSCOPE_BAD_LDA;
  if (leading_is_short(call, RHS)) return GEMMSCOPE_BAD_LDB;
  return leading_is_short(call, DST) ? GEMMSCOPE_BAD_LDC : GEMMSCOPE_OK;
}

gemmscope_status gemm_without_product(const struct call *call, const struct gemm_data *data) {
  const gemmscope_status status = check_sizes(call);
  if (status != GEMMSCOPE_OK) return status;
  const bool only_scales = call->depth == 0 || call->alpha == 0;
  if (call->rows == 0 || call->cols == 0 || (only_scales && call->beta == 1)) return GEMMSCOPE_OK;
  if (!only_scales && !data->lhs) return GEMMSCOPE_BAD_A;
  if (!only_scales && !data->rhs) return GEMMSCOPE_BAD_B;
  if (!data->dst) return GEMMSCOPE_BAD_C;
  const struct storage storage = call_storage(call, DST);
  settings_target(call->type)
      ->kernels->reduce(&(struct reduction){.rows = storage.length,
                                            .cols = storage.lines,
                                            .dst = data->dst,
                                            .dst_row_stride = 1,
                                            .dst_col_stride = call->leading[DST],
                                            .beta = call->beta});
  return GEMMSCOPE_OK;
}

#define NATIVE_ORIGIN ((struct call_origin){.site = __builtin_return_address(0)})

gemmscope_status gemmscope_sgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, float alpha, const float *a, int64_t lda,
                                 const float *b, int64_t ldb, float beta, float *c, int64_t ldc) {
  return gemm_enter(GEMM_CALL(TYPE_F32, , alpha, beta), layout, trans_a, trans_b,
                    (struct gemm_data){a, b, c}, NATIVE_ORIGIN);
}

gemmscope_status gemmscope_dgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, double alpha, const double *a, int64_t lda,
                                 const double *b, int64_t ldb, double beta, double *c,
                                 int64_t ldc) {
  return gemm_enter(GEMM_CALL(TYPE_F64, , alpha, beta), layout, trans_a, trans_b,
                    (struct gemm_data){a, b, c}, NATIVE_ORIGIN);
}

gemmscope_status gemmscope_get_plan(int element_bytes, int layout, int trans_a, int trans_b,
                                    int64_t m, int64_t n, int64_t k, gemmscope_plan *plan) {
  struct call call = call_of_type(settings_type_of_size(element_bytes));
  if (call.type == TYPE_COUNT) return GEMMSCOPE_BAD_TYPE;
  if (m < 1 || m > INT32_MAX) return GEMMSCOPE_BAD_M;
  if (n < 1 || n > INT32_MAX) return GEMMSCOPE_BAD_N;
  if (k < 1 || k > INT32_MAX) return GEMMSCOPE_BAD_K;
  const gemmscope_status status = check_flags(layout, trans_a, trans_b);
  if (status != GEMMSCOPE_OK) return status;
  set_transposes(&call, trans_a, trans_b);
  call.row_major = layout == GEMMSCOPE_ROW_MAJOR;
  call.rows = m;
  call.depth = k;
  call.cols = n;
  for (enum side matrix = LHS; matrix < MATRICES; matrix++)
    call.leading[matrix] = call_storage(&call, matrix).length;
  const struct plan_summary summary = job_foresee(&call, NATIVE_ORIGIN);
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
  };
  const bool known = (size_t)status < sizeof messages / sizeof *messages && messages[status];
  return known ? messages[status] : "unknown status";
}
