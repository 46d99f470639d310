#include "gemm/blas_error.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call/call.h"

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
      const char *both = memcpy(page + position, routine, strlen(routine) + 1);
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

struct error {
  gemmscope_status status;
  int layout;
  struct label cblas_routine, fortran_routine;
  any_function *cblas_handler, *fortran_handler;
};

static struct error describe(struct call_origin origin, enum element_type type, int layout,
                             gemmscope_status status) {
  const char *letter = elements[type].blas_letter;
  const bool may_ask = loader_is_free();
  return (struct error){.status = status,
                        .layout = layout,
                        .cblas_routine = make_label("cblas_%sgemm", letter),
                        .fortran_routine = make_label("%cGEMM ", *letter - 'a' + 'A'),
                        .cblas_handler = may_ask ? in_main_program(cblas_xerbla) : NULL,
                        .fortran_handler = may_ask ? fortran_handler(origin.name) : NULL};
}

static void tell_as_mkl(const struct error *error) {
  if (error->cblas_handler) {
    ((void (*)(const char *, int64_t))error->cblas_handler)(error->cblas_routine.text,
                                                            error->status);
  } else {
    call_fortran_handler(error->fortran_handler, error->cblas_routine.text, error->status);
  }
}

static void tell_as_netlib(const struct error *error, const struct host_blas *blas) {
  const int position = column_major_position(error->layout, error->status);
  const char *routine = error->cblas_routine.text;
  any_function *handler = error->cblas_handler;
  if (!handler || (error->fortran_handler && blas->maker == BLAS_OPENBLAS)) {
    call_fortran_handler(error->fortran_handler, error->fortran_routine.text, position - 1);
  } else if (blas->wide || !call_either_cblas_handler(handler, routine, position)) {
    ((void (*)(int64_t, const char *, const char *, ...))handler)(position, routine, "");
  }
}

void blas_report_cblas(struct call_origin origin, enum element_type type, int layout,
                       gemmscope_status status) {
  const struct error error = describe(origin, type, layout, status);
  const struct host_blas *blas = host_blas(origin, REACH_FRESH_ANSWER);
  if (!blas || (!error.cblas_handler && !error.fortran_handler)) {
    print_error(error.cblas_routine.text, (int)status, status);
  } else if (blas->maker == BLAS_MKL) {
    tell_as_mkl(&error);
  } else {
    tell_as_netlib(&error, blas);
  }
}

void blas_report_fortran(struct call_origin origin, enum element_type type,
                         gemmscope_status status) {
  const struct error error = describe(origin, type, GEMMSCOPE_COL_MAJOR, status);
  const int position = (int)status - 1;  // there is no layout argument
  if (error.fortran_handler) {
    call_fortran_handler(error.fortran_handler, error.fortran_routine.text, position);
  } else {
    print_error(error.fortran_routine.text, position, status);
  }
}
