// The native entry points: argument checks, quick returns, and the step to a column-major product.
#include "gemm/arguments.h"
#include "gemm/job.h"
#include "gemm/settings.h"
#include "pool/workspace.h"

// One input of the column-major product. A row-major call is the same product transposed, so there
// B is the lhs.
struct input {
  const void *data;
  int64_t outer, leading;
  bool outer_contiguous;
  gemmscope_status bad_size, bad_leading;
};

static bool is_transpose(int trans) {
  return trans >= GEMMSCOPE_NO_TRANS && trans <= GEMMSCOPE_CONJ_TRANS;
}

// The stride along an axis of length 1 is never used. Calling it 1 opens up the faster kernels.
static struct operand operand_of(const struct input *input, int64_t depth) {
  const int64_t outer_stride = input->outer_contiguous || input->outer == 1 ? 1 : input->leading;
  const int64_t depth_stride = !input->outer_contiguous || depth == 1 ? 1 : input->leading;
  return (struct operand){input->data, outer_stride, depth_stride, 0};
}

static inline __attribute__((always_inline)) gemmscope_status prepare(const struct arguments *args,
                                                                      struct job *job) {
  const bool row_major = args->layout == GEMMSCOPE_ROW_MAJOR;
  if (!row_major && args->layout != GEMMSCOPE_COL_MAJOR) return GEMMSCOPE_BAD_LAYOUT;
  if (!is_transpose(args->trans_a)) return GEMMSCOPE_BAD_TRANS_A;
  if (!is_transpose(args->trans_b)) return GEMMSCOPE_BAD_TRANS_B;
  const struct input a = {args->a,         args->m,
                          args->lda,       (args->trans_a == GEMMSCOPE_NO_TRANS) != row_major,
                          GEMMSCOPE_BAD_M, GEMMSCOPE_BAD_LDA};
  const struct input b = {args->b,         args->n,
                          args->ldb,       (args->trans_b == GEMMSCOPE_NO_TRANS) == row_major,
                          GEMMSCOPE_BAD_N, GEMMSCOPE_BAD_LDB};
  const struct input lhs = row_major ? b : a;
  const struct input rhs = row_major ? a : b;
  if (lhs.outer < 0) return lhs.bad_size;
  if (rhs.outer < 0) return rhs.bad_size;
  if (args->k < 0) return GEMMSCOPE_BAD_K;
  if (lhs.leading < (lhs.outer_contiguous ? lhs.outer : args->k)) return lhs.bad_leading;
  if (rhs.leading < (rhs.outer_contiguous ? rhs.outer : args->k)) return rhs.bad_leading;
  if (args->ldc < lhs.outer) return GEMMSCOPE_BAD_LDC;

  job->kernels = settings_kernels(args->element_bytes);
  job->flipped = row_major;
  job->recorder = NULL;
  job->origin = &args->origin;
  // One by one: gcc clears a whole struct with `rep stos`, a quarter of the time of a 4x4x4 call.
  struct product *product = &job->product;
  product->rows = lhs.outer;
  product->depth = args->k;
  product->cols = rhs.outer;
  product->lhs = operand_of(&lhs, args->k);
  product->rhs = operand_of(&rhs, args->k);
  product->dst = args->c;
  product->dst_row_stride = 1;
  product->dst_col_stride = args->ldc;
  product->alpha = args->alpha;
  product->beta = args->beta;
  product->prefetch = PREFETCH_NONE;
  return GEMMSCOPE_OK;
}

static struct trace_recorder *claim_recorder(const struct arguments *args) {
  return trace_claim(&(struct trace_shape){
      args->m, args->k, args->n, args->lda, args->ldb, args->ldc, (uint8_t)args->element_bytes,
      args->layout == GEMMSCOPE_ROW_MAJOR, args->trans_a != GEMMSCOPE_NO_TRANS,
      args->trans_b != GEMMSCOPE_NO_TRANS, trace_beta_kind(args->beta)});
}

static void scale_dst(const struct job *job) {
  const struct product *product = &job->product;
  job->kernels->reduce(&(struct reduction){.rows = product->rows,
                                           .cols = product->cols,
                                           .dst = product->dst,
                                           .dst_row_stride = 1,
                                           .dst_col_stride = product->dst_col_stride,
                                           .beta = product->beta});
}

gemmscope_status gemm_call(const struct arguments *args) {
  struct job job;
  const gemmscope_status status = prepare(args, &job);
  if (status != GEMMSCOPE_OK || args->m == 0 || args->n == 0) return status;
  const bool only_scales = args->k == 0 || args->alpha == 0;
  if (only_scales && args->beta == 1) return GEMMSCOPE_OK;
  if (!only_scales && !args->a) return GEMMSCOPE_BAD_A;
  if (!only_scales && !args->b) return GEMMSCOPE_BAD_B;
  if (!args->c) return GEMMSCOPE_BAD_C;
  if (only_scales) {
    scale_dst(&job);
    return GEMMSCOPE_OK;
  }
  if (__builtin_expect(atomic_load_explicit(&trace_running, memory_order_relaxed), 0)) {
    job.recorder = claim_recorder(args);
  }
  const struct problem problem = job_problem(&job);
  const bool by_dots = problem_is_tiny_for_dots(&problem);
  if (!by_dots && !problem_is_tiny_for_tiles(&problem)) {
    job_run(&job);
  } else if (job.recorder || (!by_dots && problem.lhs_row_stride != 1)) {
    job_run_tiny(&job, by_dots);
  } else {
    // What job_run_tiny would do, less a call that a 20 ns product notices.
    (by_dots ? job.kernels->multiply_dot : job.kernels->multiply)(&job.product);
  }
  return GEMMSCOPE_OK;
}

gemmscope_status gemmscope_sgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, float alpha, const float *a, int64_t lda,
                                 const float *b, int64_t ldb, float beta, float *c, int64_t ldc) {
  return gemm_call(&(struct arguments){sizeof *c,
                                       layout,
                                       trans_a,
                                       trans_b,
                                       m,
                                       n,
                                       k,
                                       alpha,
                                       a,
                                       lda,
                                       b,
                                       ldb,
                                       beta,
                                       c,
                                       ldc,
                                       {__builtin_return_address(0), NULL}});
}

gemmscope_status gemmscope_dgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n,
                                 int64_t k, double alpha, const double *a, int64_t lda,
                                 const double *b, int64_t ldb, double beta, double *c,
                                 int64_t ldc) {
  return gemm_call(&(struct arguments){sizeof *c,
                                       layout,
                                       trans_a,
                                       trans_b,
                                       m,
                                       n,
                                       k,
                                       alpha,
                                       a,
                                       lda,
                                       b,
                                       ldb,
                                       beta,
                                       c,
                                       ldc,
                                       {__builtin_return_address(0), NULL}});
}

gemmscope_status gemmscope_get_plan(int element_bytes, int layout, int trans_a, int trans_b,
                                    int64_t m, int64_t n, int64_t k, gemmscope_plan *plan) {
  if (element_bytes != 4 && element_bytes != 8) return GEMMSCOPE_BAD_TYPE;
  if (m < 1 || m > INT32_MAX) return GEMMSCOPE_BAD_M;
  if (n < 1 || n > INT32_MAX) return GEMMSCOPE_BAD_N;
  if (k < 1 || k > INT32_MAX) return GEMMSCOPE_BAD_K;
  const bool row_major = layout == GEMMSCOPE_ROW_MAJOR;
  const int64_t lda = (trans_a == GEMMSCOPE_NO_TRANS) != row_major ? m : k;
  const int64_t ldb = (trans_b == GEMMSCOPE_NO_TRANS) == row_major ? n : k;
  const struct arguments args = {element_bytes,
                                 layout,
                                 trans_a,
                                 trans_b,
                                 m,
                                 n,
                                 k,
                                 1,
                                 NULL,
                                 lda,
                                 NULL,
                                 ldb,
                                 0,
                                 NULL,
                                 row_major ? n : m,
                                 {__builtin_return_address(0), NULL}};
  struct job job;
  const gemmscope_status status = prepare(&args, &job);
  if (status != GEMMSCOPE_OK) return status;
  struct recent_plan entry = {.kernels = NULL};
  job_choose_strategy(&job, &entry);
  const struct pool_request request = job_request(&job, &entry);
  const int limit = entry.useful_threads > 1 ? pool_thread_limit(&request) : 1;
  job_make_plan(&job, &entry, limit, WORKSPACE_BYTES);
  const struct trace_plan p = job_describe_plan(&job);
  *plan = (gemmscope_plan){p.isa,        p.strategy,     p.threads,  p.tile_rows, p.tile_cols,
                           p.slab_depth, p.depth_pieces, p.pack_lhs, p.pack_rhs,  p.blocks};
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
