/* gemmscope: a multithreaded matrix multiply, and a tracer that shows where its time went.
 * Every function is thread-safe. None exits, aborts, or keeps a pointer that it is given. */
#ifndef GEMMSCOPE_H
#define GEMMSCOPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GEMMSCOPE_API __attribute__((visibility("default")))

/* CBLAS's values, so its constants can be passed too. */
enum { GEMMSCOPE_ROW_MAJOR = 101, GEMMSCOPE_COL_MAJOR = 102 };
enum { GEMMSCOPE_NO_TRANS = 111, GEMMSCOPE_TRANS = 112, GEMMSCOPE_CONJ_TRANS = 113 };

/* A bad argument of a product is reported as its position in the call, from 1. */
typedef enum gemmscope_status {
  GEMMSCOPE_OK = 0,
  GEMMSCOPE_BAD_LAYOUT = 1,
  GEMMSCOPE_BAD_TRANS_A = 2,
  GEMMSCOPE_BAD_TRANS_B = 3,
  GEMMSCOPE_BAD_M = 4,
  GEMMSCOPE_BAD_N = 5,
  GEMMSCOPE_BAD_K = 6,
  GEMMSCOPE_BAD_A = 8,
  GEMMSCOPE_BAD_LDA = 9,
  GEMMSCOPE_BAD_B = 10,
  GEMMSCOPE_BAD_LDB = 11,
  GEMMSCOPE_BAD_C = 13,
  GEMMSCOPE_BAD_LDC = 14,
  GEMMSCOPE_BAD_TYPE = 20,
  GEMMSCOPE_BAD_THREADS = 21,
  GEMMSCOPE_BAD_FILTER = 22,
  GEMMSCOPE_NO_MEMORY = 23,
  GEMMSCOPE_WRITE_FAILED = 24, /* errno says why */
  /* Of gemmscope_multiply and gemmscope_pack, which also name a null matrix as above. */
  GEMMSCOPE_BAD_PAIRING = 25,
  GEMMSCOPE_BAD_SIZES = 26,
  GEMMSCOPE_BAD_STRIDES = 27,
  GEMMSCOPE_BAD_SIDE = 28,
  GEMMSCOPE_BAD_PACKED = 29,
  GEMMSCOPE_BAD_RESULT = 30,
  GEMMSCOPE_BAD_ZERO_POINT = 31,
  GEMMSCOPE_BAD_SCALARS = 32,
  GEMMSCOPE_TOO_DEEP = 33,
  GEMMSCOPE_BAD_BATCH = 34,
  GEMMSCOPE_OVERLAP = 35
} gemmscope_status;

/* These return static strings. */
GEMMSCOPE_API const char *gemmscope_status_message(gemmscope_status status);
GEMMSCOPE_API const char *gemmscope_version(void);

/* C (m x n) = alpha op(A) (m x k) op(B) (k x n) + beta C: m is rows, n is cols and k is depth.
 * With beta = 0, C is not read. With alpha = 0 or k = 0, A and B are not read. C must not overlap
 * them. Only a bad argument makes a call fail, and then C is untouched. */
GEMMSCOPE_API gemmscope_status gemmscope_sgemm(int layout, int trans_a, int trans_b, int64_t m,
                                               int64_t n, int64_t k, float alpha, const float *a,
                                               int64_t lda, const float *b, int64_t ldb, float beta,
                                               float *c, int64_t ldc);
GEMMSCOPE_API gemmscope_status gemmscope_dgemm(int layout, int trans_a, int trans_b, int64_t m,
                                               int64_t n, int64_t k, double alpha, const double *a,
                                               int64_t lda, const double *b, int64_t ldb,
                                               double beta, double *c, int64_t ldc);

/* A complex number is two reals, the real part first. */
typedef enum gemmscope_type {
  GEMMSCOPE_F32 = 1,
  GEMMSCOPE_F64,
  GEMMSCOPE_CF32,
  GEMMSCOPE_CF64,
  GEMMSCOPE_BF16,
  GEMMSCOPE_F16,
  GEMMSCOPE_I8,
  GEMMSCOPE_U8,
  GEMMSCOPE_I32
} gemmscope_type;

typedef enum gemmscope_side { GEMMSCOPE_LHS, GEMMSCOPE_RHS } gemmscope_side;
typedef struct gemmscope_packed gemmscope_packed;

/* Strides count elements, and one of the first two is 1. A field left zero is a default: no gaps
 * between lines, column-major if both strides are zero, and beside `packed`, what was packed. */
typedef struct gemmscope_matrix {
  gemmscope_type type;
  void *data;
  int64_t rows, cols, row_stride, col_stride;
  int64_t batch_stride; /* 0 shares an input among a batch */
  int32_t zero_point;   /* subtracted from every 8-bit element */
  int conjugate;
  const gemmscope_packed *packed; /* used in place of data */
} gemmscope_matrix;

/* Taken as written, zeros included: start from GEMMSCOPE_DEFAULT_OPTIONS, which is C = A B, once.
 * Scalars are {real, imaginary}. With C in i32, alpha is 1, and beta 0 or 1. */
typedef struct gemmscope_options {
  double alpha[2], beta[2];
  int64_t batch;
} gemmscope_options;

/* clang-format off */
#define GEMMSCOPE_DEFAULT_OPTIONS {{1, 0}, {0, 0}, 1}
/* clang-format on */

/* C = alpha A B + beta C, for each item of a batch, on the terms of gemmscope_sgemm. All three have
 * one of the first four types; or A and B are both bf16 or both f16, with C in f32; or each is i8
 * or u8, with C in i32. Null options are the defaults. */
GEMMSCOPE_API gemmscope_status gemmscope_multiply(const gemmscope_matrix *a,
                                                  const gemmscope_matrix *b,
                                                  const gemmscope_matrix *c,
                                                  const gemmscope_options *options);

/* Copies one matrix into the kernels' own layout, as an A or as a B. The copy is immutable, and
 * serves any number of threads and any size of the other operand. On failure, *packed is null. */
GEMMSCOPE_API gemmscope_status gemmscope_pack(const gemmscope_matrix *matrix, gemmscope_side side,
                                              gemmscope_packed **packed);
GEMMSCOPE_API void gemmscope_packed_free(gemmscope_packed *packed); /* null is fine */

/* The most threads that a call may use, from 1 to 1024, for the whole process. 0 restores the
 * default: GEMMSCOPE_NUM_THREADS, else the host's OpenMP limit or OMP_NUM_THREADS, else the usable
 * cores. */
GEMMSCOPE_API gemmscope_status gemmscope_set_num_threads(int threads);
GEMMSCOPE_API int gemmscope_get_num_threads(void);

/* How a product would be computed. Sides are the caller's: the lhs is A. */
typedef struct gemmscope_plan {
  const char *isa;
  const char *strategy; /* "tiny", "tiny-dot", "tiles", "stream" or "dot" */
  int threads;
  int tile_rows, tile_cols;
  int slab_depth, depth_pieces;
  int packs_lhs, packs_rhs;
  int64_t blocks;
} gemmscope_plan;

/* For unpadded operands of 4 or 8 bytes an element, and sizes of at least 1. */
GEMMSCOPE_API gemmscope_status gemmscope_get_plan(int element_bytes, int layout, int trans_a,
                                                  int trans_b, int64_t m, int64_t n, int64_t k,
                                                  gemmscope_plan *plan);

typedef struct gemmscope_machine {
  const char *isa;                  /* in use */
  const char *supported_isas[4];    /* best first, then null */
  const char *counters_unavailable; /* why instructions cannot be counted; null if they can */
  int cores;                        /* physical, inside the affinity mask */
  int quota_cores;                  /* the cgroup's CPU quota; 0 for none */
  int usable_cores;
  int64_t l1_bytes, l2_bytes; /* a core's share; 0 if unreported */
  int64_t l3_bytes;
} gemmscope_machine;

GEMMSCOPE_API void gemmscope_get_machine(gemmscope_machine *machine);

/* The name of the tuning table in use. */
GEMMSCOPE_API const char *gemmscope_get_tuning(void);

/* Runs nothing but multiply-adds on the calling thread, with the instruction set in use, and
 * returns how many floating-point operations that was. Timing it gives the core's peak. */
GEMMSCOPE_API double gemmscope_run_fma_loop(int element_bytes, int64_t iterations);

/* The same for a product of these types, whose kernels may have other instructions. 0 for a pairing
 * that is not offered. */
GEMMSCOPE_API double gemmscope_run_peak_loop(gemmscope_type a, gemmscope_type b,
                                             int64_t iterations);

/* All zeros gives the defaults. */
typedef struct gemmscope_trace_options {
  const char *filter; /* as RUY_TRACE_FILTER; null traces every call */
  int64_t max_bytes;  /* for kept calls; 0 is 64 MiB */
  int counters;       /* nonzero also counts instructions and cycles */
} gemmscope_trace_options;

/* Start (or resume) and stop recording every thread's calls. `options` may be null. Records stay
 * until they are cleared. */
GEMMSCOPE_API gemmscope_status gemmscope_trace_start(const gemmscope_trace_options *options);
GEMMSCOPE_API void gemmscope_trace_stop(void);
GEMMSCOPE_API void gemmscope_trace_clear(void);

/* A name that ends in .json gets a Chrome trace, .svg a timeline, and any other ruy text. %p is the
 * process id, and null is standard error. A file is replaced whole or not at all. */
GEMMSCOPE_API gemmscope_status gemmscope_trace_write(const char *path);
GEMMSCOPE_API gemmscope_status gemmscope_trace_write_stats(const char *path, int by_thread);

/* Whether RUY_TRACE or GEMMSCOPE_STATS asks for output at exit. */
GEMMSCOPE_API int gemmscope_trace_requested(void);

/* Whether the RUY_TRACE_FILTER variables let a shape through: 1 or 0. If one of them is bad, prints
 * a line on standard error and returns -1. */
GEMMSCOPE_API int gemmscope_trace_selects(int64_t rows, int64_t depth, int64_t cols);

#ifdef __cplusplus
}
#endif

#endif
