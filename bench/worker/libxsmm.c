// Calls LIBXSMM as its manual advises: a kernel is generated once for the shape, and then called.
#include "bench/worker/library.h"

// Its kernels do not block for the caches, and are meant for products up to about this.
static const double most_multiply_adds = 128 * 128 * 128;

enum { TRANSPOSES_B = 2 };

typedef void kernel_function(const void *a, const void *b, void *c);
typedef kernel_function *dispatcher(int m, int n, int k, const int *lda, const int *ldb,
                                    const int *ldc, const void *alpha, const void *beta,
                                    const int *flags, const int *prefetch);

static kernel_function *kernel;

static const char *open_libxsmm(struct library *library) {
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    library->multiply[type] = library_function(
        library, make_label("libxsmm_%smmdispatch", elements[type].blas_letter).text);
  }
  any_function *initialise = library_function(library, "libxsmm_init");
  if (!initialise || !library->multiply[TYPE_F32])
    return "it has no libxsmm_smmdispatch, as LIBXSMM 1 has";
  initialise();
  return NULL;
}

static const char *prepare_libxsmm(const struct library *library, const struct operands *operands) {
  const struct call c = call_in_layout(&operands->spec.call, false);
  if ((double)c.rows * (double)c.depth * (double)c.cols > most_multiply_adds)
    return "it is for products up to 128x128x128";
  if (c.transposed[LHS])
    return operands->spec.call.row_major ? "it cannot transpose a row-major B"
                                         : "it cannot transpose A";
  if (c.alpha != 1 || (c.beta != 0 && c.beta != 1)) return "it needs alpha = 1, and beta = 0 or 1";
  double scalars[2];  // room for either type
  call_element(&c)->store(&scalars[0], 0, c.alpha);
  call_element(&c)->store(&scalars[1], 0, c.beta);
  const int leading[MATRICES] = {(int)c.leading[LHS], (int)c.leading[RHS], (int)c.leading[DST]};
  kernel = ((dispatcher *)library->multiply[c.type])(
      (int)c.rows, (int)c.cols, (int)c.depth, &leading[LHS], &leading[RHS], &leading[DST],
      &scalars[0], &scalars[1], &(int){c.transposed[RHS] ? TRANSPOSES_B : 0}, &(int){0});
  return kernel ? NULL : "it could not generate a kernel";
}

static void multiply_by_libxsmm(const struct library *library, struct operands *operands,
                                int64_t calls) {
  (void)library;
  kernel_function *const run = kernel;
  if (operands->spec.call.row_major) {
    FOR_EACH_CALL (at, operands, calls) run(at.rhs, at.lhs, at.dst);
  } else {
    FOR_EACH_CALL (at, operands, calls) run(at.lhs, at.rhs, at.dst);
  }
}

const struct caller libxsmm_caller = {open_libxsmm, prepare_libxsmm, multiply_by_libxsmm};
