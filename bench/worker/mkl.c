// Calls MKL's 8-bit product, and its products with a packed operand, in column-major terms.
#include <sys/mman.h>

#include "bench/worker/blas.h"

enum { A_MATRIX = 161, FIXED_OFFSET = 173 };

// What its names have after "cblas_".
static const char *const names[TYPE_COUNT] = {[TYPE_F32] = "sgemm",
                                              [TYPE_F64] = "dgemm",
                                              [TYPE_BF16] = "gemm_bf16bf16f32",
                                              [TYPE_F16] = "gemm_f16f16f32",
                                              [TYPE_I8U8] = "gemm_s8u8s32"};

static any_function *function;

static const char *open_mkl(struct library *library) {
  library->multiply[ROUTINE_GEMM][TYPE_I8U8] = library->multiply[ROUTINE_GEMM][TYPE_U8I8] =
      library_function(library, "cblas_gemm_s8u8s32");
  return NULL;
}

#define SIZES int64_t, int64_t, int64_t
#define MATRIX const void *, int64_t

static void multiply_once(const struct blas_terms *t, const void *a, const void *b, void *c) {
  const int64_t *leading = t->c.leading;
#define FLAGS BLAS_COL_MAJOR, t->trans[LHS], t->trans[RHS]
#define M_N_K t->c.rows, t->c.cols, t->c.depth
  if (t->c.type == TYPE_I8U8) {
    ((void (*)(int, int, int, int, SIZES, float, MATRIX, int8_t, MATRIX, int8_t, float, MATRIX,
               const int32_t *))function)(FLAGS, FIXED_OFFSET, M_N_K, 1, a, leading[LHS], 0, b,
                                          leading[RHS], 0, t->beta.f32, c, leading[DST],
                                          &(int32_t){0});
  } else if (t->c.type == TYPE_F32) {
    ((void (*)(int, int, int, SIZES, MATRIX, MATRIX, float, MATRIX))function)(
        FLAGS, M_N_K, a, leading[LHS], b, leading[RHS], t->beta.f32, c, leading[DST]);
  } else if (t->c.type == TYPE_F64) {
    ((void (*)(int, int, int, SIZES, MATRIX, MATRIX, double, MATRIX))function)(
        FLAGS, M_N_K, a, leading[LHS], b, leading[RHS], t->beta.f64, c, leading[DST]);
  } else {
    ((void (*)(int, int, int, SIZES, float, MATRIX, MATRIX, float, MATRIX))function)(
        FLAGS, M_N_K, t->alpha.f32, a, leading[LHS], b, leading[RHS], t->beta.f32, c, leading[DST]);
  }
}

static void by_mkl(struct operands *operands, int64_t calls) {
  const bool flipped = operands->spec.call.row_major;
  const struct call c = call_in_layout(&operands->spec.call, false);
  struct blas_terms t = blas_terms_of(&c);
  if (call_is_prepacked(&c)) t.trans[c.prepacked[RHS]] = BLAS_PACKED;
  FOR_EACH_PRODUCT(at, operands, calls,
                   multiply_once(&t,
                                 c.prepacked[LHS] ? operands_packed(operands)
                                 : flipped        ? at.rhs
                                                  : at.lhs,
                                 c.prepacked[RHS] ? operands_packed(operands)
                                 : flipped        ? at.lhs
                                                  : at.rhs,
                                 at.dst));
}

// It asks for megabytes more than it touches, so the pages are left to come as they are used.
static void *packed_copy(const struct library *library, const struct blas_terms *t,
                         const void *source) {
  const enum side side = t->c.prepacked[RHS];
  const int which = A_MATRIX + (int)side;
  const char *name = names[t->c.type];
  any_function *get_size =
      library_function(library, make_label("cblas_%s_pack_get_size", name).text);
  any_function *pack = library_function(library, make_label("cblas_%s_pack", name).text);
  if (!get_size || !pack) return NULL;
  void *copy = mmap(NULL, ((size_t(*)(int, SIZES))get_size)(which, M_N_K), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (copy == MAP_FAILED) return NULL;
#define WHAT BLAS_COL_MAJOR, which, t->trans[side], M_N_K
#define FROM_AND_TO source, t->c.leading[side], copy
  if (t->c.type == TYPE_F32) {
    ((void (*)(int, int, int, SIZES, float, MATRIX, void *))pack)(WHAT, t->alpha.f32, FROM_AND_TO);
  } else if (t->c.type == TYPE_F64) {
    ((void (*)(int, int, int, SIZES, double, MATRIX, void *))pack)(WHAT, t->alpha.f64, FROM_AND_TO);
  } else {
    ((void (*)(int, int, int, SIZES, MATRIX, void *))pack)(WHAT, FROM_AND_TO);
  }
  return copy;
}

static const char *prepare_mkl(const struct library *library, struct operands *operands,
                               call_loop **loop) {
  const struct call *call = &operands->spec.call;
  const struct call c = call_in_layout(call, false);
  if (c.type == TYPE_U8I8)
    return call->row_major ? "it needs an unsigned row-major A"
                           : "it needs a signed column-major A";
  const bool packs = call_is_prepacked(call);
  if (call->routine || !names[c.type] || (!packs && c.type != TYPE_I8U8)) return NULL;
  function = library_function(
      library, make_label("cblas_%s%s", names[c.type], packs ? "_compute" : "").text);
  const struct blas_terms t = blas_terms_of(&c);
  for (size_t i = 0; packs && i < operands_packed_copies(operands); i++) {
    operands->packed[i] = packed_copy(library, &t, operands_matrix(operands, call->prepacked[RHS]));
    if (!operands->packed[i]) return "it could not pack the operand";
  }
  if (function) *loop = by_mkl;
  return NULL;
}

const struct caller mkl_extras = {open_mkl, prepare_mkl};
