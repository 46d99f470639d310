#include "gemm/blas_error.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pool/loader.h"

// Weak references make the linker export a program's own handlers, so that they can be found.
extern void xerbla_(void) __attribute__((weak));
extern void xerbla(void) __attribute__((weak));
extern void cblas_xerbla(void) __attribute__((weak));

// A BLAS library's own handler may exit the process, so only the main program's is called.
static any_function *in_main_program(any_function *handler) {
  const char *file = handler ? loader_file_of(as_address(handler)) : NULL;
  return file && !*file ? handler : NULL;
}

static any_function *fortran_handler(const struct blas_name *name) {
  char spelled[32];
  snprintf(spelled, sizeof spelled, "%sxerbla%s", name->prefix, name->fortran_suffix);
  any_function *handler = in_main_program(as_function(loader_symbol(RTLD_DEFAULT, spelled)));
  if (!handler) handler = in_main_program(xerbla_);
  return handler ? handler : in_main_program(xerbla);
}

// The low half of the position comes first in memory, so a handler may read it at either width.
static void call_fortran_handler(any_function *handler, const char *routine, int64_t position) {
  ((void (*)(const char *, const int64_t *, size_t))handler)(routine, &position, strlen(routine));
}

// Netlib's cblas_xerbla takes (position, routine, format), and MKL's (routine, position). With
// neither library loaded, nothing tells which the program wrote. So both arguments are the
// routine's name, copied to an address whose low half is the position.
static bool call_either_cblas_handler(any_function *handler, const char *routine, int position) {
  enum { PLACES_TO_TRY = 64 };
  const size_t bytes = (size_t)getpagesize();
  for (uintptr_t place = 1; place <= PLACES_TO_TRY; place++) {
    void *wanted = (void *)(place << 32);  // NOLINT(performance-no-int-to-ptr)
    char *page = mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) break;
    if (page == wanted) {
      const char *both = memcpy(page + position, routine, strlen(routine));
      ((void (*)(const char *, const char *, const char *, ...))handler)(both, both, "");
    }
    munmap(page, bytes);
    if (page == wanted) return true;
  }
  return false;
}

static void print_error(const char *routine, int position, gemmscope_status status) {
  fprintf(stderr, "gemmscope: %s: parameter %d had an illegal value: %s\n", routine, position,
          gemmscope_status_message(status));
}

// Netlib and OpenBLAS count a row-major call's sizes as those of the transposed call.
static int column_major_position(int layout, gemmscope_status status) {
  static const gemmscope_status exchanged[] = {[GEMMSCOPE_BAD_M] = GEMMSCOPE_BAD_N,
                                               [GEMMSCOPE_BAD_N] = GEMMSCOPE_BAD_M,
                                               [GEMMSCOPE_BAD_LDA] = GEMMSCOPE_BAD_LDB,
                                               [GEMMSCOPE_BAD_LDB] = GEMMSCOPE_BAD_LDA};
  const bool moves =
      layout == GEMMSCOPE_ROW_MAJOR && status <= GEMMSCOPE_BAD_LDB && exchanged[status];
  return (int)(moves ? exchanged[status] : status);
}

static bool tell_as_mkl(const struct arguments *args, gemmscope_status status,
                        const char *routine) {
  any_function *cblas = in_main_program(cblas_xerbla);
  any_function *fortran = fortran_handler(args->origin.name);
  if (cblas) {
    ((void (*)(const char *, int64_t))cblas)(routine, status);
  } else if (fortran) {
    call_fortran_handler(fortran, routine, status);
  }
  return cblas || fortran;
}

static bool tell_as_netlib(const struct arguments *args, gemmscope_status status,
                           const struct host_blas *blas, const char *const routines[2]) {
  const int position = column_major_position(args->layout, status);
  any_function *cblas = in_main_program(cblas_xerbla);
  any_function *fortran = fortran_handler(args->origin.name);
  if (fortran && (!cblas || blas->maker == BLAS_OPENBLAS)) {
    call_fortran_handler(fortran, routines[1], position - 1);
  } else if (cblas && (blas->wide || !call_either_cblas_handler(cblas, routines[0], position))) {
    ((void (*)(int64_t, const char *, const char *, ...))cblas)(position, routines[0], "");
  }
  return cblas || fortran;
}

void blas_report_cblas(const struct arguments *args, gemmscope_status status,
                       const char *cblas_routine, const char *fortran_routine) {
  const struct host_blas *blas = host_blas(args->origin, REACH_FRESH_ANSWER);
  const bool told =
      blas && loader_is_free() &&
      (blas->maker == BLAS_MKL
           ? tell_as_mkl(args, status, cblas_routine)
           : tell_as_netlib(args, status, blas, (const char *[]){cblas_routine, fortran_routine}));
  if (!told) print_error(cblas_routine, (int)status, status);
}

void blas_report_fortran(const struct arguments *args, gemmscope_status status,
                         const char *fortran_routine) {
  const int position = (int)status - 1;  // there is no layout argument
  any_function *handler = loader_is_free() ? fortran_handler(args->origin.name) : NULL;
  if (handler) {
    call_fortran_handler(handler, fortran_routine, position);
  } else {
    print_error(fortran_routine, position, status);
  }
}
