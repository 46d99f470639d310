// The library that `bench record` preloads. It times each call and forwards it unchanged.
#include "bench/record/counting.h"
#include "bench/record/forward.h"

// What the engine leaves alone, as rows of BLAS_ROUTINES: low precision, and packed operands.
#define MORE_ROUTINES(X)                                                           \
  X(sbgemm, SBGEMM, GEMM, BF16, float, REAL)                                       \
  X(shgemm, SHGEMM, GEMM, F16, float, REAL)                                        \
  X(sgemm_compute, SGEMM_COMPUTE, COMPUTE, F32, float, REAL)                       \
  X(dgemm_compute, DGEMM_COMPUTE, COMPUTE, F64, double, REAL)                      \
  WITH_COMPUTE(X, gemm_bf16bf16f32, GEMM_BF16BF16F32, PACKABLE, BF16, float, REAL) \
  WITH_COMPUTE(X, gemm_f16f16f32, GEMM_F16F16F32, PACKABLE, F16, float, REAL)      \
  WITH_COMPUTE(X, gemm_s8u8s32, GEMM_S8U8S32, INTEGER, I8U8, float, REAL)
#define WITH_COMPUTE(X, name, NAME, ...) \
  X(name, NAME, __VA_ARGS__) X(name##_compute, NAME##_COMPUTE, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types, names and lists
#define PACKABLE_LIST GEMM_LIST
#define COMPUTE_LIST(AS, ...)                                                                     \
  AS##_LAYOUT AS##_FLAG(trans_a), AS##_FLAG(trans_b), AS##_SIZE(m), AS##_SIZE(n), AS##_SIZE(k),   \
      AS##_DATA(a), AS##_SIZE(lda), AS##_DATA(b), AS##_SIZE(ldb), AS##_SCALAR(beta, __VA_ARGS__), \
      AS##_DATA(c), AS##_SIZE(ldc)
// The offsets pass through whole slots, by value or not.
#define INTEGER_LIST(AS, ...)                                                                    \
  AS##_LAYOUT AS##_FLAG(trans_a), AS##_FLAG(trans_b), AS##_DATA(offset_kind), AS##_SIZE(m),      \
      AS##_SIZE(n), AS##_SIZE(k), AS##_SCALAR(alpha, __VA_ARGS__), AS##_DATA(a), AS##_SIZE(lda), \
      AS##_DATA(offset_a), AS##_DATA(b), AS##_SIZE(ldb), AS##_DATA(offset_b),                    \
      AS##_SCALAR(beta, __VA_ARGS__), AS##_DATA(c), AS##_SIZE(ldc), AS##_DATA(offset_c)
// NOLINTEND(bugprone-macro-parentheses)

// A packed operand's transpose and leading dimension are lost.
static struct blas_task blas_read_PACKABLE(enum element_type type, bool is_fortran, bool wide,
                                           int layout, int trans_a, int trans_b, int64_t m,
                                           int64_t n, int64_t k, struct blas_scalar alpha,
                                           const void *a, int64_t lda, const void *b, int64_t ldb,
                                           struct blas_scalar beta, void *c, int64_t ldc) {
  const bool packed[SIDES] = {trans_a == BLAS_PACKED, trans_b == BLAS_PACKED};
  struct blas_task read = blas_read_GEMM(
      type, is_fortran, wide, layout, packed[LHS] ? BLAS_NO_TRANS : trans_a,
      packed[RHS] ? BLAS_NO_TRANS : trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  struct call *call = &read.task.call;
  for (enum side side = LHS; side < SIDES; side++) {
    if (packed[side]) call->leading[side] = call_storage(call, side).length;
  }
  call->prepacked[LHS] = packed[LHS];
  call->prepacked[RHS] = packed[RHS] && !packed[LHS];  // bench packs one
  return read;
}

static struct blas_task blas_read_COMPUTE(enum element_type type, bool is_fortran, bool wide,
                                          int layout, int trans_a, int trans_b, int64_t m,
                                          int64_t n, int64_t k, const void *a, int64_t lda,
                                          const void *b, int64_t ldb, struct blas_scalar beta,
                                          void *c, int64_t ldc) {
  return blas_read_PACKABLE(type, is_fortran, wide, layout, trans_a, trans_b, m, n, k,
                            (struct blas_scalar){1, 0}, a, lda, b, ldb, beta, c, ldc);
}

// By rows, A is the unsigned one. Scaling comes after the sums, and is left out.
static struct blas_task blas_read_INTEGER(enum element_type type, bool is_fortran, bool wide,
                                          int layout, int trans_a, int trans_b,
                                          const void *offset_kind, int64_t m, int64_t n, int64_t k,
                                          struct blas_scalar alpha, const void *a, int64_t lda,
                                          const void *offset_a, const void *b, int64_t ldb,
                                          const void *offset_b, struct blas_scalar beta, void *c,
                                          int64_t ldc, const void *offset_c) {
  (void)offset_kind, (void)offset_a, (void)offset_b, (void)offset_c;
  return blas_read_PACKABLE(layout == BLAS_ROW_MAJOR ? type_mirrored(type) : type, is_fortran, wide,
                            layout, trans_a, trans_b, m, n, k,
                            (struct blas_scalar){alpha.real != 0, 0}, a, lda, b, ldb,
                            (struct blas_scalar){beta.real != 0, 0}, c, ldc);
}

static void count_task(struct call_origin origin, struct blas_task read, int64_t elapsed_ns) {
  count_call(origin, &read, elapsed_ns);
}

static void count_all_groups(struct call_origin origin, struct blas_groups groups,
                             int64_t elapsed_ns) {
  count_groups(origin, &groups, elapsed_ns);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types, names and lists
#define COUNT(read)                         \
  _Generic(read, struct blas_task           \
           : count_task, struct blas_groups \
           : count_all_groups)(origin, read, elapsed_ns)

// Fortran passes the length of each string after the other arguments.
#define CBLAS_DECLARED_LENGTHS
#define CBLAS_NAMED_LENGTHS
#define FORTRAN_DECLARED_LENGTHS , size_t length_1, size_t length_2, size_t length_3
#define FORTRAN_NAMED_LENGTHS , length_1, length_2, length_3
#define LIST(AS, FORM, ...) (FORM##_LIST(AS, __VA_ARGS__) AS##_LENGTHS)

#define DEFINE_ENTRY(linkage, function, name, CONVENTION, FORM, ID, ...)       \
  linkage void function LIST(CONVENTION##_DECLARED, FORM, __VA_ARGS__) {       \
    const struct call_origin origin = {__builtin_return_address(0), &name};    \
    __typeof__(function) *target = (__typeof__(target))forward_target(origin); \
    const int64_t start_ns = counting_enter();                                 \
    if (target) target LIST(CONVENTION##_NAMED, FORM, __VA_ARGS__);            \
    const int64_t elapsed_ns = counting_leave(start_ns);                       \
    if (elapsed_ns < 0) return;                                                \
    const bool wide = host_is_wide(origin);                                    \
    COUNT(BLAS_READ(CONVENTION, FORM, ID, __VA_ARGS__));                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// A preloaded engine has the bare names too, and would hide whose they are.
#define PASSED_OVER_BESIDE NULL
#define BARE_PASSED_OVER_BESIDE "gemmscope_version"

BLAS_ROUTINES(HOST_DEFINE_ROUTINE)
MORE_ROUTINES(HOST_DEFINE_ROUTINE)
