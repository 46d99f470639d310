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

static uint8_t kind_of(double scalar) {
  return scalar == 0 ? SCALAR_ZERO : scalar == 1 ? SCALAR_ONE : SCALAR_OTHER;
}

static struct call_count *counter_for(const struct call_key *key, double alpha, double beta) {
  if (key->rows < 1 || key->depth < 1 || key->cols < 1 || alpha == 0)
    return &tally->others[OTHER_EMPTY_GEMM];
  uint64_t words[sizeof *key / 8];
  memcpy(words, key, sizeof words);
  uint64_t hash = 0;
  for (size_t i = 0; i < sizeof words / 8; i++)
    hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15;
  for (uint64_t at = hash >> 40;; at++) {
    struct tally_slot *slot = &tally->slots[at % TALLY_SLOTS];
    int state = atomic_load_explicit(&slot->state, memory_order_acquire);
    if (state == SLOT_READY && memcmp(&slot->key, key, sizeof *key) == 0) return &slot->count;
    if (state != SLOT_EMPTY) continue;
    if (tally->shapes >= TALLY_MOST_SHAPES) return &tally->others[OTHER_UNLISTED_GEMM];
    if (!atomic_compare_exchange_strong(&slot->state, &state, SLOT_FILLING)) continue;
    tally->shapes++;
    slot->key = *key;
    slot->alpha = (float)alpha;
    slot->beta = (float)beta;
    atomic_store_explicit(&slot->state, SLOT_READY, memory_order_release);
    return &slot->count;
  }
}

// rows, depth, cols, lda, ldb, ldc
enum { SIZES = 6 };

static void leave_gemm(int64_t start_ns, const int64_t sizes[SIZES], struct call_key key,
                       double alpha, double beta) {
  nesting--;
  if (!start_ns) return;
  const int64_t elapsed_ns = now_ns() - start_ns;
  int32_t *const fields[SIZES] = {&key.rows,       &key.depth,      &key.cols,
                                  &key.leading[0], &key.leading[1], &key.leading[2]};
  bool fits = true;
  for (int i = 0; i < SIZES; i++) fits &= (*fields[i] = (int32_t)sizes[i]) == sizes[i];
  key.alpha_kind = kind_of(alpha);
  key.beta_kind = kind_of(beta);
  count(fits ? counter_for(&key, alpha, beta) : &tally->others[OTHER_HUGE_GEMM], elapsed_ns);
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

#define LEAVE_GEMM(read, alpha, beta, ...)                                             \
  const bool wide = host_is_wide(origin);                                              \
  leave_gemm(start_ns,                                                                 \
             (int64_t[]){read(m, wide), read(k, wide), read(n, wide), read(lda, wide), \
                         read(ldb, wide), read(ldc, wide)},                            \
             (struct call_key){__VA_ARGS__}, alpha, beta)

#define CBLAS_GEMM(linkage, function, name, real)                                            \
  FORWARD(linkage, function, name,                                                           \
          (int layout, int ta, int tb, int64_t m, int64_t n, int64_t k, real alpha, void *a, \
           int64_t lda, void *b, int64_t ldb, real beta, void *c, int64_t ldc),              \
          (layout, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                    \
          LEAVE_GEMM(integer_by_value, alpha, beta, .element_bytes = sizeof(real),           \
                     .row_major = layout == 101,                                             \
                     .trans = {cblas_transposes(ta), cblas_transposes(tb)}))

// Fortran passes the length of each string after the other arguments.
#define FORTRAN_GEMM(linkage, function, name, real)                                        \
  FORWARD(linkage, function, name,                                                         \
          (char *ta, char *tb, void *m, void *n, void *k, real *alpha, void *a, void *lda, \
           void *b, void *ldb, real *beta, void *c, void *ldc, size_t la, size_t lb),      \
          (ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, la, lb),                  \
          LEAVE_GEMM(integer_by_reference, *alpha, *beta, .element_bytes = sizeof(real),   \
                     .trans = {fortran_transposes(ta), fortran_transposes(tb)}))

// These are only timed. All four have at most twelve integer or pointer arguments, and two
// floating-point registers, which pass through a double unchanged.
#define TIMED(linkage, function, name, kind)                                                  \
  FORWARD(linkage, function, name,                                                            \
          (double x, double y, void *a, void *b, void *c, void *d, void *e, void *f, void *g, \
           void *h, void *i, void *j, void *k, void *l),                                      \
          (x, y, a, b, c, d, e, f, g, h, i, j, k, l), leave_other(start_ns, kind))

#define SPELLED(DEFINE, function, argument, ...)      \
  HOST_DEFINE_NAME(function, NULL, __VA_ARGS__, NULL) \
  DEFINE(EXPORTED, function, function##_name, argument)

#define SPELLED_ROUTINE(prefix, suffix, fortran_suffix, wide, routine, CBLAS, FORTRAN, argument)  \
  SPELLED(CBLAS, prefix##cblas_##routine##suffix, argument, prefix, suffix, fortran_suffix, wide) \
  SPELLED(FORTRAN, prefix##routine##fortran_suffix, argument, prefix, suffix, fortran_suffix, wide)

// A preloaded engine has the bare names too, and would hide whose they are.
#define BARE(bare, routine, FORTRAN, argument)                                     \
  HOST_DEFINE_NAME(bare, "gemmscope_version", , , _, false, #routine "_")          \
  FORTRAN(static, bare##_recorded, bare##_name, argument)                          \
  __attribute__((used)) void *choose_##bare(const void *site) {                    \
    return host_choose_for_bare_name((struct call_origin){site, &bare##_name},     \
                                     as_address((any_function *)bare##_recorded)); \
  }                                                                                \
  BLAS_BARE_NAME(bare, choose_##bare)

#define ONE_TYPE(letter, LETTER, real)                                          \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##gemm, CBLAS_GEMM, FORTRAN_GEMM, real) \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##gemv, TIMED, TIMED, OTHER_GEMV)       \
  BLAS_SPELLINGS(SPELLED_ROUTINE, letter##syrk, TIMED, TIMED, OTHER_SYRK)       \
  BARE(letter##gemm, letter##gemm, FORTRAN_GEMM, real)                          \
  BARE(LETTER##GEMM, letter##gemm, FORTRAN_GEMM, real)
// NOLINTEND(bugprone-macro-parentheses)

ONE_TYPE(s, S, float)
ONE_TYPE(d, D, double)
