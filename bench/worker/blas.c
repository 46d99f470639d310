// Calls a library by CBLAS's or Fortran's names, or by gemmscope's like them.
//
// Integers go as 64 bits whatever the library reads: by value both widths take a whole slot, and by
// reference the low half comes first.
#include "bench/worker/blas.h"

#include "call/clock.h"

// What comes before and after a name such as "sgemm".
static const struct spelling {
  const char *prefix, *suffix;
  const char *before, *after;
  bool is_fortran;
} spellings[] = {
#define CBLAS(prefix, suffix, ...) {#prefix, #suffix, #prefix "cblas_", #suffix, false},
#define FORTRAN(prefix, suffix, fortran_suffix, ...) \
  {#prefix, #suffix, #prefix, #fortran_suffix, true},
    BLAS_SPELLINGS(CBLAS, ){"", "", "gemmscope_", "", false}, BLAS_SPELLINGS(FORTRAN, )};

// OpenBLAS's names and MKL's, whose arguments are sgemm's.
static const char *const narrow_gemms[TYPE_COUNT][2] = {
    [TYPE_BF16] = {"sbgemm", "gemm_bf16bf16f32"}, [TYPE_F16] = {"shgemm", "gemm_f16f16f32"}};

static const struct spelling *spelling_of[ROUTINE_COUNT][TYPE_COUNT];

static struct {
  any_function *single, *strided, *grouped;
  void **lists;  // for each copy, and for each matrix, every item's address
} prepared;

static any_function *spelled(const struct library *library, const struct spelling *s,
                             const char *letter, const char *routine) {
  return library_function(library,
                          make_label("%s%s%s%s", s->before, letter, routine, s->after).text);
}

static bool find_name(struct library *library, enum routine routine, enum element_type type,
                      const char *only_in_file) {
  const char *letter = elements[type].blas_letter;
  for (size_t i = 0; i < 2 * COUNT_OF(spellings); i++) {
    const struct spelling *s = &spellings[i / 2];
    const char *name = *letter   ? routine_names[routine]
                       : routine ? NULL
                                 : narrow_gemms[type][i % 2];
    any_function *function = name ? spelled(library, s, letter, name) : NULL;
    if (!function || (only_in_file && loader_file_of(as_address(function)) != only_in_file))
      continue;
    library->multiply[routine][type] = function;
    library->prefix = s->prefix;
    library->suffix = s->suffix;
    spelling_of[routine][type] = s;
    return true;
  }
  return false;
}

static bool find_names(struct library *library, const char *only_in_file) {
  bool found = false;
  for (int i = ROUTINE_COUNT * TYPE_COUNT - 1; i >= 0; i--)
    found |= find_name(library, (enum routine)(i / TYPE_COUNT), (enum element_type)(i % TYPE_COUNT),
                       only_in_file);
  return found;
}

// Each is known by one function of its own.
enum { NATIVE, MKL, EXTRAS };
static struct extra {
  const struct caller *caller;
  const char *mark;
  bool is_there;
} extras[EXTRAS] = {
    [NATIVE] = {&native_extras, "gemmscope_multiply"}, [MKL] = {&mkl_extras, "cblas_gemm_s8u8s32"}};

// A library's own functions come first, or one that links another BLAS could be taken for that.
static const char *open_blas(struct library *library) {
  const char *own_file = loader_file_of_handle(library->handle);
  const bool has_own = find_names(library, own_file);
  bool found = has_own || find_names(library, NULL);
  for (struct extra *extra = extras; extra < extras + EXTRAS; extra++) {
    void *mark = as_address(library_function(library, extra->mark));
    extra->is_there = mark && (!has_own || loader_file_of(mark) == own_file);
    if (extra->is_there) found |= !extra->caller->open(library);
  }
  return found ? NULL : "it exports no BLAS product, such as cblas_sgemm or dgemm_";
}

// NOLINTBEGIN(bugprone-macro-parentheses): `scalar` is a type
#define GEMM_PARAMETERS(scalar) int, int, int, int64_t, int64_t, int64_t, scalar
#define MATRIX const void *, int64_t

// By how CBLAS takes a type's scalars: `pass` makes that of a stored one.
#define DEFINE_LOOPS(name, scalar, pass)                                                           \
  static void gemm_##name(struct operands *operands, int64_t calls) {                              \
    void (*const gemm)(GEMM_PARAMETERS(scalar), MATRIX, MATRIX, scalar, MATRIX) =                  \
        (__typeof__(gemm))prepared.single;                                                         \
    const struct blas_terms t = blas_terms_of(&operands->spec.call);                               \
    FOR_EACH_PRODUCT(at, operands, calls,                                                          \
                     gemm(t.layout, t.trans[LHS], t.trans[RHS], t.c.rows, t.c.cols, t.c.depth,     \
                          pass t.alpha.name, at.lhs, t.c.leading[LHS], at.rhs, t.c.leading[RHS],   \
                          pass t.beta.name, at.dst, t.c.leading[DST]));                            \
  }                                                                                                \
  static void gemv_##name(struct operands *operands, int64_t calls) {                              \
    void (*const gemv)(int, int, int64_t, int64_t, scalar, MATRIX, MATRIX, scalar, MATRIX) =       \
        (__typeof__(gemv))prepared.single;                                                         \
    const struct blas_terms t = blas_terms_of(&operands->spec.call);                               \
    const int64_t m = t.c.transposed[LHS] ? t.c.depth : t.c.rows;                                  \
    const int64_t n = t.c.transposed[LHS] ? t.c.rows : t.c.depth;                                  \
    FOR_EACH_PRODUCT(                                                                              \
        at, operands, calls,                                                                       \
        gemv(t.layout, t.trans[LHS], m, n, pass t.alpha.name, at.lhs, t.c.leading[LHS], at.rhs,    \
             t.c.leading[RHS], pass t.beta.name, at.dst, t.c.leading[DST]));                       \
  }                                                                                                \
  static void syrk_##name(struct operands *operands, int64_t calls) {                              \
    void (*const syrk)(int, int, int, int64_t, int64_t, scalar, MATRIX, scalar, MATRIX) =          \
        (__typeof__(syrk))prepared.single;                                                         \
    const struct blas_terms t = blas_terms_of(&operands->spec.call);                               \
    const int uplo = t.c.triangle == TRIANGLE_UPPER ? BLAS_UPPER : BLAS_LOWER;                     \
    FOR_EACH_PRODUCT(at, operands, calls,                                                          \
                     syrk(t.layout, uplo, t.trans[LHS], t.c.rows, t.c.depth, pass t.alpha.name,    \
                          at.lhs, t.c.leading[LHS], pass t.beta.name, at.dst, t.c.leading[DST]));  \
  }                                                                                                \
  static void strided_##name(struct operands *operands, int64_t calls) {                           \
    void (*const gemm)(GEMM_PARAMETERS(scalar), MATRIX, int64_t, MATRIX, int64_t, scalar, MATRIX,  \
                       int64_t, int64_t) = (__typeof__(gemm))prepared.strided;                     \
    const struct blas_terms t = blas_terms_of(&operands->spec.call);                               \
    const int64_t *strides = operands->item_strides;                                               \
    FOR_EACH_CALL (at, operands, calls) {                                                          \
      gemm(t.layout, t.trans[LHS], t.trans[RHS], t.c.rows, t.c.cols, t.c.depth, pass t.alpha.name, \
           at.lhs, t.c.leading[LHS], strides[LHS], at.rhs, t.c.leading[RHS], strides[RHS],         \
           pass t.beta.name, at.dst, t.c.leading[DST], strides[DST], t.c.batch);                   \
    }                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_LOOPS(f32, float, )
DEFINE_LOOPS(f64, double, )
DEFINE_LOOPS(any, const void *, &)

static void grouped(struct operands *operands, int64_t calls) {
  typedef const void *to;
  void (*const gemm)(int, to, to, to, to, to, to, to, to, to, to, to, to, to, int64_t, to) =
      (__typeof__(gemm))prepared.grouped;
  const struct blas_terms t = blas_terms_of(&operands->spec.call);
  FOR_EACH_CALL (at, operands, calls) {
    void **lists = prepared.lists + (int64_t)operands->current * MATRICES * t.c.batch;
    gemm(t.layout, &t.trans[LHS], &t.trans[RHS], &t.c.rows, &t.c.cols, &t.c.depth, &t.alpha, lists,
         &t.c.leading[LHS], lists + t.c.batch, &t.c.leading[RHS], &t.beta, lists + 2 * t.c.batch,
         &t.c.leading[DST], 1, &t.c.batch);
  }
}

// The lengths of the strings come last.
static void by_fortran(struct operands *operands, int64_t calls) {
  typedef const void *to;
  const struct call *call = &operands->spec.call;
  const bool flipped = call->row_major;
  const struct call c = call_in_layout(call, false);
  const struct blas_terms t = blas_terms_of(call);
  const struct label trans = call_trans_label(&c);
  if (call->routine == ROUTINE_GEMM) {
    void (*const gemm)(to, to, to, to, to, to, to, to, to, to, to, to, to, size_t, size_t) =
        (__typeof__(gemm))prepared.single;
    FOR_EACH_PRODUCT(at, operands, calls,
                     gemm(&trans.text[LHS], &trans.text[RHS], &c.rows, &c.cols, &c.depth, &t.alpha,
                          flipped ? at.rhs : at.lhs, &c.leading[LHS], flipped ? at.lhs : at.rhs,
                          &c.leading[RHS], &t.beta, at.dst, &c.leading[DST], 1, 1));
  } else if (call->routine == ROUTINE_SYRK) {
    void (*const syrk)(to, to, to, to, to, to, to, to, to, to, size_t, size_t) =
        (__typeof__(syrk))prepared.single;
    FOR_EACH_PRODUCT(
        at, operands, calls,
        syrk(c.triangle == TRIANGLE_UPPER ? "U" : "L", &trans.text[LHS], &c.rows, &c.depth,
             &t.alpha, at.lhs, &c.leading[LHS], &t.beta, at.dst, &c.leading[DST], 1, 1));
  } else {
    void (*const gemv)(to, to, to, to, to, to, to, to, to, to, to, size_t) =
        (__typeof__(gemv))prepared.single;
    const struct storage a = call_storage(call, LHS);
    const char *letter = &"NTRC"[a.lines_are_rows + 2 * call->conjugated[LHS]];
    FOR_EACH_PRODUCT(at, operands, calls,
                     gemv(letter, &a.length, &a.lines, &t.alpha, at.lhs, &call->leading[LHS],
                          at.rhs, &call->leading[RHS], &t.beta, at.dst, &call->leading[DST], 1));
  }
}

static void make_lists(const struct operands *operands) {
  const size_t items = (size_t)operands->spec.call.batch;
  free(prepared.lists);
  void **next = prepared.lists = allocate(operands->copies * MATRICES * items, sizeof(void *));
  for (size_t i = 0; i < operands->copies * MATRICES; i++) {
    const enum side matrix = (enum side)(i % MATRICES);
    char *item = operands->memory + i / MATRICES * operands->copy_bytes + operands->offsets[matrix];
    for (size_t left = items; left > 0; left--, item += operands_item_bytes(operands, matrix))
      *next++ = item;
  }
}

static int64_t quickest_call_ns(call_loop *loop, struct operands *operands) {
  enum { MOST_TRIES = 5, ENOUGH_NS = 20000000 };
  int64_t quickest_ns = INT64_MAX;
  const int64_t first_ns = now_ns();
  for (int i = 0; i < 2 || (i < MOST_TRIES && now_ns() - first_ns < ENOUGH_NS); i++) {
    const int64_t start_ns = now_ns();
    loop(operands, 1);
    const int64_t call_ns = now_ns() - start_ns;
    if (call_ns < quickest_ns) quickest_ns = call_ns;
  }
  return quickest_ns;
}

// A library's batched names are not always quicker than a loop. Of OpenBLAS 0.3.34's, one refuses
// valid calls, and the other crashes on small ones.
static call_loop *way_for_batch(const struct library *library, const struct spelling *s,
                                struct operands *operands, call_loop *single, call_loop *strided) {
  const char *letter = call_element(&operands->spec.call)->blas_letter;
  const bool is_openblas =
      library_function(library, make_label("%sopenblas_get_config%s", s->prefix, s->suffix).text);
  if (is_openblas) return single;
  const char *file = loader_file_of(as_address(prepared.single));
  prepared.strided = spelled(library, s, letter, "gemm_batch_strided");
  prepared.grouped = spelled(library, s, letter, "gemm_batch");
  const bool has_strided = prepared.strided && loader_file_of(as_address(prepared.strided)) == file;
  const bool has_grouped = prepared.grouped && loader_file_of(as_address(prepared.grouped)) == file;
  if (has_strided && extras[NATIVE].is_there) return strided;
  if (!has_strided && !has_grouped) return single;
  if (has_grouped) make_lists(operands);
  call_loop *batched = has_strided ? strided : grouped;
  return quickest_call_ns(batched, operands) <= quickest_call_ns(single, operands) ? batched
                                                                                   : single;
}

static bool is_accepted(const struct library *library, const struct call *call) {
  typedef int acceptor(char type, int layout, int trans_a, int trans_b, int m, int n, int k,
                       double alpha, double beta);
  acceptor *accepts = (acceptor *)library_function(library, "bench_accepts");
  const struct blas_terms t = blas_terms_of(call);
  return !accepts ||
         accepts(*call_element(call)->blas_letter, t.layout, t.trans[LHS], t.trans[RHS],
                 (int)call->rows, (int)call->cols, (int)call->depth, call->alpha, call->beta);
}

static const char *prepare_blas(const struct library *library, struct operands *operands,
                                call_loop **loop) {
#define LOOPS(name) \
  { gemm_##name, gemv_##name, syrk_##name, strided_##name }
  static call_loop *const loops[][ROUTINE_COUNT + 1] = {LOOPS(f32), LOOPS(f64), LOOPS(any)};
  const struct call *call = &operands->spec.call;
  const struct spelling *s = spelling_of[call->routine][call->type];
  if (!is_accepted(library, call)) return "its bench_accepts says no";
  *loop = NULL;
  for (size_t i = 0; i < EXTRAS; i++) {
    const char *problem =
        extras[i].is_there ? extras[i].caller->prepare(library, operands, loop) : NULL;
    if (problem || *loop) return problem;
  }
  if (!s) return "it has no such routine";
  const bool conjugates_plainly =
      strchr(call_trans_label(call).text, 'R') ||
      (s->is_fortran && call->routine && call->row_major && call->conjugated[LHS]);
  if (conjugates_plainly && !extras[NATIVE].is_there)
    return "BLAS cannot conjugate without transposing";
  prepared.single = library->multiply[call->routine][call->type];
  call_loop *const *own = loops[type_is_complex(call->type) ? 2 : call->type == TYPE_F64];
  *loop = s->is_fortran ? by_fortran : own[call->routine];
  if (call->batch > 1 && !call->routine && !s->is_fortran && !type_is_narrow(call->type))
    *loop = way_for_batch(library, s, operands, *loop, own[ROUTINE_COUNT]);
  return NULL;
}

const struct caller blas_caller = {open_blas, prepare_blas};
