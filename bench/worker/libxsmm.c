// Calls LIBXSMM as its manual advises: a kernel is generated once for the shape, and then called.
#include <dlfcn.h>

#include "bench/worker/blas.h"

// Its kernels do not block for the caches, and are meant for products up to about this.
static const double most_multiply_adds = 128 * 128 * 128;

enum { TRANSPOSES_B = 2 };

typedef void kernel_function(const void *a, const void *b, void *c);
typedef kernel_function *dispatcher(int m, int n, int k, const int *lda, const int *ldb,
                                    const int *ldc, const void *alpha, const void *beta,
                                    const int *flags, const int *prefetch);

static kernel_function *kernel;

static const char *open_libxsmm(struct library *library) {
  for (enum element_type type = 0; type_is_real(type); type++) {
    library->multiply[ROUTINE_GEMM][type] = library_function(
        library, make_label("libxsmm_%smmdispatch", elements[type].blas_letter).text);
  }
  any_function *initialise = library_function(library, "libxsmm_init");
  if (!initialise || !library->multiply[ROUTINE_GEMM][TYPE_F32])
    return "it has no libxsmm_smmdispatch, as LIBXSMM 1 has";
  initialise();
  return NULL;
}

static void by_kernel(struct operands *operands, int64_t calls) {
  kernel_function *const run = kernel;
  if (operands->spec.call.row_major) {
    FOR_EACH_PRODUCT(at, operands, calls, run(at.rhs, at.lhs, at.dst));
  } else {
    FOR_EACH_PRODUCT(at, operands, calls, run(at.lhs, at.rhs, at.dst));
  }
}

// It has no threads of its own. Its users share a batch among OpenMP's.
static struct {
  void (*run)(void (*function)(void *), void *argument, unsigned threads, unsigned flags);
  int (*thread)(void), (*threads)(void), (*max_threads)(void);
} openmp;

static void multiply_share(void *argument) {
  const struct operands *operands = argument;
  const int64_t items = operands->spec.call.batch;
  const int64_t first = items * openmp.thread() / openmp.threads();
  const enum side lhs = operands->spec.call.row_major;
  const enum side order[MATRICES] = {lhs, !lhs, DST};
  int64_t steps[MATRICES];
  char *at[MATRICES];
  for (int i = 0; i < MATRICES; i++) {
    steps[i] = operands_item_bytes(operands, order[i]);
    at[i] = (char *)operands_matrix(operands, order[i]) + first * steps[i];
  }
  kernel_function *const run = kernel;
  for (int64_t left = items * (openmp.thread() + 1) / openmp.threads() - first; left > 0; left--) {
    run(at[0], at[1], at[2]);
    for (int i = 0; i < MATRICES; i++) at[i] += steps[i];
  }
}

static void by_threads(struct operands *operands, int64_t calls) {
  FOR_EACH_CALL (at, operands, calls) openmp.run(multiply_share, operands, 0, 0);
}

static bool has_threads(void) {
  const struct library runtime = {.handle = dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL)};
  if (!runtime.handle) return false;
  openmp.run = (__typeof__(openmp.run))library_function(&runtime, "GOMP_parallel");
  openmp.thread = (int (*)(void))library_function(&runtime, "omp_get_thread_num");
  openmp.threads = (int (*)(void))library_function(&runtime, "omp_get_num_threads");
  openmp.max_threads = (int (*)(void))library_function(&runtime, "omp_get_max_threads");
  return openmp.max_threads() > 1;
}

static const char *prepare_libxsmm(const struct library *library, struct operands *operands,
                                   call_loop **loop) {
  const struct call c = call_in_layout(&operands->spec.call, false);
  if ((double)c.rows * (double)c.depth * (double)c.cols > most_multiply_adds)
    return "it is for products up to 128x128x128";
  if (c.transposed[LHS])
    return operands->spec.call.row_major ? "it cannot transpose a row-major B"
                                         : "it cannot transpose A";
  if (c.alpha != 1 || (c.beta != 0 && c.beta != 1)) return "it needs alpha = 1, and beta = 0 or 1";
  const struct blas_terms t = blas_terms_of(&c);
  const int leading[MATRICES] = {(int)c.leading[LHS], (int)c.leading[RHS], (int)c.leading[DST]};
  kernel = ((dispatcher *)library->multiply[ROUTINE_GEMM][c.type])(
      (int)c.rows, (int)c.cols, (int)c.depth, &leading[LHS], &leading[RHS], &leading[DST], &t.alpha,
      &t.beta, &(int){c.transposed[RHS] ? TRANSPOSES_B : 0}, &(int){0});
  *loop = c.batch > 1 && has_threads() ? by_threads : by_kernel;
  return kernel ? NULL : "it could not generate a kernel";
}

const struct caller libxsmm_caller = {open_libxsmm, prepare_libxsmm};
