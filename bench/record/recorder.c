// The library that `bench record` preloads. It times each call and forwards it unchanged.
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/record/forward.h"
#include "bench/record/tally.h"
#include "call/clock.h"
#include "call/spellings.h"

static struct tally *tally;

// A CBLAS call that goes on to the Fortran one, or a GEMM that goes on to gemv, counts once.
static _Thread_local int nesting __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void map_tally(void) {
  const char *path = secure_getenv(TALLY_VARIABLE);
  const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  const bool whole = lseek(file, 0, SEEK_END) == sizeof *tally;
  void *memory =
      whole ? mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return;
  tally = memory;
  tally->processes++;
}

// Returns the start time, or 0 for a call that is not counted.
static int64_t enter(void) { return nesting++ == 0 && tally ? now_ns() : 0; }

static void count(struct call_count *counter, int64_t elapsed_ns) {
  atomic_fetch_add_explicit(&counter->calls, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&counter->total_ns, elapsed_ns, memory_order_relaxed);
}

// Null past the limit.
static struct tally_row *add_row(const struct call *call, double alpha, double beta) {
  const uint32_t index =
      tally->row_count < TALLY_MOST_SHAPES ? tally->row_count++ : TALLY_MOST_SHAPES;
  if (index >= TALLY_MOST_SHAPES) return NULL;
  struct tally_row *row = &tally->rows[index];
  row->call = *call;
  row->alpha = (float)alpha;
  row->beta = (float)beta;
  return row;
}

static struct call_count *counter_for(struct call *call) {
  const double alpha = call->alpha;
  const double beta = call->beta;
  if (call->rows < 1 || call->depth < 1 || call->cols < 1 || alpha == 0)
    return &tally->others[OTHER_EMPTY_GEMM];
  const int64_t bits = call->rows | call->depth | call->cols | call->leading[LHS] |
                       call->leading[RHS] | call->leading[DST];
  if (bits > INT32_MAX) return &tally->others[OTHER_HUGE_GEMM];
  call->alpha = scalar_kind(alpha);
  call->beta = scalar_kind(beta);
  for (uint64_t at = call_hash(call);; at++) {
    _Atomic uint32_t *slot = &tally->slots[at % TALLY_SLOTS];
    uint32_t held = atomic_load_explicit(slot, memory_order_acquire);
    if (held && call_equal(&tally->rows[held - 1].call, call)) return &tally->rows[held - 1].count;
    if (held) continue;
    struct tally_row *row = add_row(call, alpha, beta);
    if (!row) return &tally->others[OTHER_UNLISTED_GEMM];
    atomic_compare_exchange_strong(slot, &held, (uint32_t)(row - tally->rows) + 1);
    return &row->count;
  }
}

static void note_library(struct call_origin origin) {
  const struct definition *found =
      reach_definition(reach_find(&origin.name->symbol, origin.site, REACH_WAIT));
  const char *file = found->address ? host_core_file(found) : NULL;
  if (file && !atomic_exchange(&tally->has_library, true) && !realpath(file, tally->library))
    *tally->library = '\0';
}

static void leave_gemm(int64_t start_ns, struct call_origin origin, struct call *call) {
  nesting--;
  if (!start_ns) return;
  const int64_t elapsed_ns = now_ns() - start_ns;
  count(counter_for(call), elapsed_ns);
  static atomic_bool library_is_noted;
  if (!library_is_noted && !atomic_exchange(&library_is_noted, true)) note_library(origin);
}

static void leave_other(int64_t start_ns, enum other_call kind) {
  nesting--;
  if (start_ns) count(&tally->others[kind], now_ns() - start_ns);
}

static bool cblas_transposes(int trans) { return trans == 112 || trans == 113; }
static bool fortran_transposes(const char *trans) { return strchr("TtCc", *trans) != NULL; }

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types, names and lists
#define EXPORTED __attribute__((visibility("default")))

#define FORWARD(linkage, function, name, parameters, arguments, leave)      \
  linkage void function parameters {                                        \
    const struct call_origin origin = {__builtin_return_address(0), &name}; \
    any_function *target = forward_target(origin);                          \
    const int64_t start_ns = enter();                                       \
    if (target) ((void(*) parameters)target) arguments;                     \
    leave;                                                                  \
  }

#define LEAVE_GEMM(ID, read, alpha_value, beta_value, ...)                                  \
  const bool wide = host_is_wide(origin);                                                   \
  leave_gemm(start_ns, origin,                                                              \
             &(struct call){.rows = read(m, wide),                                          \
                            .depth = read(k, wide),                                         \
                            .cols = read(n, wide),                                          \
                            .leading = {read(lda, wide), read(ldb, wide), read(ldc, wide)}, \
                            .batch = 1,                                                     \
                            .alpha = alpha_value,                                           \
                            .beta = beta_value,                                             \
                            .type = TYPE_##ID,                                              \
                            __VA_ARGS__})

#define CBLAS_GEMM(linkage, function, name, ID, real)                                        \
  FORWARD(linkage, function, name,                                                           \
          (int layout, int ta, int tb, int64_t m, int64_t n, int64_t k, real alpha, void *a, \
           int64_t lda, void *b, int64_t ldb, real beta, void *c, int64_t ldc),              \
          (layout, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                    \
          LEAVE_GEMM(ID, integer_by_value, alpha, beta, .row_major = layout == 101,          \
                     .transposed = {cblas_transposes(ta), cblas_transposes(tb)}))

// Fortran passes the length of each string after the other arguments.
#define FORTRAN_GEMM(linkage, function, name, ID, real)                                    \
  FORWARD(linkage, function, name,                                                         \
          (char *ta, char *tb, void *m, void *n, void *k, real *alpha, void *a, void *lda, \
           void *b, void *ldb, real *beta, void *c, void *ldc, size_t la, size_t lb),      \
          (ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, la, lb),                  \
          LEAVE_GEMM(ID, integer_by_reference, *alpha, *beta,                              \
                     .transposed = {fortran_transposes(ta), fortran_transposes(tb)}))

// These are only timed. All four have at most twelve integer or pointer arguments, and two
// floating-point registers, which pass through a double unchanged.
#define TIMED(linkage, function, name, kind, unused)                                          \
  FORWARD(linkage, function, name,                                                            \
          (double x, double y, void *a, void *b, void *c, void *d, void *e, void *f, void *g, \
           void *h, void *i, void *j, void *k, void *l),                                      \
          (x, y, a, b, c, d, e, f, g, h, i, j, k, l), leave_other(start_ns, kind))

#define SPELLED(DEFINE, function, what, real, ...)    \
  HOST_DEFINE_NAME(function, NULL, __VA_ARGS__, NULL) \
  DEFINE(EXPORTED, function, function##_name, what, real)

#define SPELLED_ROUTINE(prefix, suffix, fortran_suffix, wide, routine, CBLAS, FORTRAN, what, real) \
  SPELLED(CBLAS, prefix##cblas_##routine##suffix, what, real, prefix, suffix, fortran_suffix,      \
          wide)                                                                                    \
  SPELLED(FORTRAN, prefix##routine##fortran_suffix, what, real, prefix, suffix, fortran_suffix,    \
          wide)

// A preloaded engine has the bare names too, and would hide whose they are.
#define BARE_GEMM(bare, letter, ID, real)                                    \
  HOST_DEFINE_NAME(bare, "gemmscope_version", , , _, false, #letter "gemm_") \
  FORTRAN_GEMM(static, bare##_recorded, bare##_name, ID, real)               \
  HOST_DEFINE_BARE_NAME(bare, bare##_recorded)

#define ONE_TYPE(ID, name, real, letter, LETTER, ...)                               \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##gemm, CBLAS_GEMM, FORTRAN_GEMM, ID, real) \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##gemv, TIMED, TIMED, OTHER_GEMV, real)     \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##syrk, TIMED, TIMED, OTHER_SYRK, real)     \
  BARE_GEMM(letter##gemm, letter, ID, real)                                         \
  BARE_GEMM(LETTER##GEMM, letter, ID, real)
// NOLINTEND(bugprone-macro-parentheses)

ELEMENT_TYPES(ONE_TYPE)
