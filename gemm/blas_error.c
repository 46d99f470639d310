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

// A parameter's place in CBLAS's list, and what is wrong with it where gemm's words would not do.
struct parameter {
  int position;
  const char *problem;
};

#define AT(name, ...) [GEMMSCOPE_##name] = {__VA_ARGS__}

static const struct form {
  const char *name;
  struct parameter parameters[GEMMSCOPE_OVERLAP + 1];  // any other is where gemm has it
} forms[FORM_COUNT] = {
    [FORM_GEMM] = {"gemm"},
    [FORM_GEMV] = {"gemv",
                   {AT(BAD_TRANS_A, 2, "trans is not a transpose flag"),
                    AT(BAD_M, 3, "m is negative"), AT(BAD_K, 4, "n is negative"), AT(BAD_A, 6),
                    AT(BAD_LDA, 7), AT(BAD_B, 8, "x is null"), AT(BAD_LDB, 9, "incx is 0"),
                    AT(BAD_C, 11, "y is null"), AT(BAD_LDC, 12, "incy is 0")}},
    [FORM_SYRK] = {"syrk",
                   {AT(BAD_TRANS_A, 2, "uplo is neither upper nor lower"),
                    AT(BAD_TRANS_B, 3, "trans is not a transpose flag"),
                    AT(BAD_M, 4, "n is negative"), AT(BAD_K, 5), AT(BAD_A, 7), AT(BAD_LDA, 8),
                    AT(BAD_C, 10), AT(BAD_LDC, 11)}},
    [FORM_STRIDED] = {"gemm_batch_strided",
                      {AT(BAD_B, 11), AT(BAD_LDB, 12), AT(BAD_C, 15), AT(BAD_LDC, 16),
                       AT(OVERLAP, 17), AT(BAD_BATCH, 18, "batch_size is negative")}},
    [FORM_GROUPED] = {"gemm_batch",
                      {AT(BAD_SIZES, 15, "group_count is negative"),
                       AT(BAD_BATCH, 16, "a group_size is negative")}},
};

static gemmscope_status exchanged(gemmscope_status status, gemmscope_status a, gemmscope_status b) {
  return status == a ? b : status == b ? a : status;
}

static struct parameter parameter_of(const struct blas_task *read, gemmscope_status status) {
  if (read->form == FORM_GEMV && read->task.call.transposed[LHS])
    status = exchanged(status, GEMMSCOPE_BAD_M, GEMMSCOPE_BAD_K);
  const struct parameter own = forms[read->form].parameters[status];
  return (struct parameter){own.position ? own.position : (int)status,
                            own.problem ? own.problem : gemmscope_status_message(status)};
}

// Netlib and OpenBLAS count a row-major call's sizes as those of the transposed call.
static gemmscope_status in_column_major(const struct blas_task *read, gemmscope_status status) {
  if (!read->task.call.row_major || read->form == FORM_SYRK) return status;
  if (read->form == FORM_GEMV) return exchanged(status, GEMMSCOPE_BAD_M, GEMMSCOPE_BAD_K);
  return exchanged(exchanged(status, GEMMSCOPE_BAD_M, GEMMSCOPE_BAD_N), GEMMSCOPE_BAD_LDA,
                   GEMMSCOPE_BAD_LDB);
}

struct error {
  struct parameter parameter;
  int column_major_position;
  struct label cblas_routine, fortran_routine;
  any_function *cblas_handler, *fortran_handler;
};

static struct error describe(struct call_origin origin, const struct blas_task *read,
                             gemmscope_status status) {
  const char *letter = call_element(&read->task.call)->blas_letter;
  const char *name = forms[read->form].name;
  const bool may_ask = loader_is_free();
  struct error error = {
      .parameter = parameter_of(read, status),
      .column_major_position = parameter_of(read, in_column_major(read, status)).position,
      .cblas_routine = make_label("cblas_%s%s", letter, name),
      .fortran_routine = make_label("%s%-5s", letter, name),
      .cblas_handler = may_ask ? in_main_program(cblas_xerbla) : NULL,
      .fortran_handler = may_ask ? fortran_handler(origin.name) : NULL};
  for (char *at = error.fortran_routine.text; *at; at++) {
    if (*at >= 'a') *at += 'A' - 'a';  // whatever the host's locale
  }
  return error;
}

static void print_error(const char *routine, int position, const struct error *error) {
  fprintf(stderr, "gemmscope: %s: parameter %d had an illegal value: %s\n", routine, position,
          error->parameter.problem);
}

static void tell_as_mkl(const struct error *error) {
  if (error->cblas_handler) {
    ((void (*)(const char *, int64_t))error->cblas_handler)(error->cblas_routine.text,
                                                            error->parameter.position);
  } else {
    call_fortran_handler(error->fortran_handler, error->cblas_routine.text,
                         error->parameter.position);
  }
}

static void tell_as_netlib(const struct error *error, const struct host_blas *blas) {
  const int position = error->column_major_position;
  const char *routine = error->cblas_routine.text;
  any_function *handler = error->cblas_handler;
  if (!handler || (error->fortran_handler && blas->maker == BLAS_OPENBLAS)) {
    call_fortran_handler(error->fortran_handler, error->fortran_routine.text, position - 1);
  } else if (blas->wide || !call_either_cblas_handler(handler, routine, position)) {
    ((void (*)(int64_t, const char *, const char *, ...))handler)(position, routine, "");
  }
}

static void report_to_cblas(struct call_origin origin, const struct error *error) {
  const struct host_blas *blas = host_blas(origin, REACH_FRESH_ANSWER);
  if (!blas || (!error->cblas_handler && !error->fortran_handler)) {
    print_error(error->cblas_routine.text, error->parameter.position, error);
  } else if (blas->maker == BLAS_MKL) {
    tell_as_mkl(error);
  } else {
    tell_as_netlib(error, blas);
  }
}

void blas_report(struct call_origin origin, const struct blas_task *read, gemmscope_status status) {
  const struct error error = describe(origin, read, status);
  const int fortran_position = error.parameter.position - 1;  // there is no layout argument
  if (!read->is_fortran) {
    report_to_cblas(origin, &error);
  } else if (error.fortran_handler) {
    call_fortran_handler(error.fortran_handler, error.fortran_routine.text, fortran_position);
  } else {
    print_error(error.fortran_routine.text, fortran_position, &error);
  }
}
