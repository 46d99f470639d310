// What the host has around a call: the BLAS that we replace there, and its OpenMP runtime. Nothing
// is linked; all of it is found by symbol. Thread-safe.
#ifndef POOL_HOST_H
#define POOL_HOST_H

#include "call/blas_routines.h"
#include "pool/loader.h"
#include "pool/reach.h"

// One name of a BLAS routine.
struct blas_name {
  struct reach_symbol symbol;
  const char *prefix, *suffix, *fortran_suffix;
  bool wide;               // the name itself promises 64-bit integers
  const char *with_under;  // for a bare name: the Fortran name that a real BLAS has beside it
};

// Defines `FUNCTION_name`.
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names
#define HOST_DEFINE_NAME(function, unless_beside, prefix, suffix, fortran_suffix, wide, \
                         with_under)                                                    \
  static struct reach_cache function##_cache;                                           \
  static const struct blas_name function##_name = {                                     \
      {#function, &function##_cache, unless_beside, true},                              \
      #prefix,                                                                          \
      #suffix,                                                                          \
      #fortran_suffix,                                                                  \
      wide,                                                                             \
      with_under};

// Exports a bare name, which goes to `ours` unless it is another library's own function.
#define HOST_DEFINE_BARE_NAME(bare, ours)                                      \
  __attribute__((used)) void *choose_##bare(const void *site) {                \
    return host_choose_for_bare_name((struct call_origin){site, &bare##_name}, \
                                     as_address((any_function *)ours));        \
  }                                                                            \
  BLAS_BARE_NAME(bare, choose_##bare)

// Defines a row of BLAS_ROUTINES under every spelling, by the including file's
//   DEFINE_ENTRY(linkage, function, its blas_name, CBLAS or FORTRAN, FORM, ID, ...)
// with its PASSED_OVER_BESIDE and BARE_PASSED_OVER_BESIDE as `unless_beside`.
#define HOST_DEFINE_ROUTINE(routine, ROUTINE, ...)           \
  BLAS_SPELLINGS(HOST_DEFINE_SPELLING, routine, __VA_ARGS__) \
  HOST_DEFINE_BARE_ENTRY(routine, #routine "_", __VA_ARGS__) \
  HOST_DEFINE_BARE_ENTRY(ROUTINE, #routine "_", __VA_ARGS__)
#define HOST_DEFINE_SPELLING(prefix, suffix, fortran_suffix, wide, routine, ...)                  \
  HOST_DEFINE_ENTRY(prefix##cblas_##routine##suffix, prefix, suffix, fortran_suffix, wide, CBLAS, \
                    __VA_ARGS__)                                                                  \
  HOST_DEFINE_ENTRY(prefix##routine##fortran_suffix, prefix, suffix, fortran_suffix, wide,        \
                    FORTRAN, __VA_ARGS__)
#define HOST_DEFINE_ENTRY(function, prefix, suffix, fortran_suffix, wide, ...)               \
  HOST_DEFINE_NAME(function, PASSED_OVER_BESIDE, prefix, suffix, fortran_suffix, wide, NULL) \
  DEFINE_ENTRY(__attribute__((visibility("default"))), function, function##_name, __VA_ARGS__)
#define HOST_DEFINE_BARE_ENTRY(bare, with_under, ...)                       \
  HOST_DEFINE_NAME(bare, BARE_PASSED_OVER_BESIDE, , , _, false, with_under) \
  DEFINE_ENTRY(static, bare##_of_ours, bare##_name, FORTRAN, __VA_ARGS__)   \
  HOST_DEFINE_BARE_NAME(bare, bare##_of_ours)
// NOLINTEND(bugprone-macro-parentheses)

struct call_origin {
  const void *site;              // the call's return address
  const struct blas_name *name;  // null for the native API
};

enum blas_maker { BLAS_OTHER, BLAS_OPENBLAS, BLAS_MKL };

enum { MKL_DOMAIN_BLAS = 1 };

// All zeros where there is none.
struct host_blas {
  enum blas_maker maker;
  bool wide;        // its integers have 64 bits
  bool is_foreign;  // a function that only shares a bare name with a BLAS's
  const char *file;
  int (*limit)(int mkl_domain);
  // A pthreads OpenBLAS's pool. Calls function(arguments + i stride) on each of `threads`.
  int (*run)(int threads, void (*function)(void *), void *arguments, int stride);
};

// All zeros where there is none.
struct host_openmp {
  void (*run)(void (*function)(void *), void *argument, unsigned threads, unsigned flags);
  int (*in_parallel)(void), (*level)(void), (*thread_number)(void), (*team_size)(void);
  int (*max_threads)(void), (*thread_limit)(void);
  int (*binds_threads)(void), (*places)(void), (*place_size)(int place);
  void (*place_cpus)(int place, int *cpus);
  int (*end_team)(int kind);  // null for a runtime that survives fork by itself
};

// These return null, and should be asked again later, if the loader is busy.
const struct host_blas *host_blas(struct call_origin origin, enum reach_need need);
const struct host_openmp *host_openmp(struct call_origin origin);

// The file with the kernels behind a function, which a wrapper such as Debian's libblas is not.
const char *host_core_file(const struct definition *function);

// Whether the BLAS with this isamax, which may be null, has 64-bit integers.
bool host_reads_64_bits(any_function *isamax);

// By answer: known to be no BLAS with 64-bit integers.
extern __attribute__((visibility("hidden"))) atomic_bool host_is_narrow[REACH_ANSWERS];

bool host_find_whether_wide(struct call_origin origin);

// Whether a call's integers have 64 bits, which a BLAS may have under the usual names.
static inline __attribute__((always_inline)) bool host_is_wide(struct call_origin origin) {
  if (origin.name->wide) return true;
  const int answer = reach_cached(&origin.name->symbol, origin.site);
  const bool narrow = atomic_load_explicit(&host_is_narrow[answer], memory_order_relaxed);
  return __builtin_expect(!narrow, 0) && host_find_whether_wide(origin);
}

void *host_choose_for_bare_name(struct call_origin origin, void *ours);

#endif
