// Calls oneDNN, which is row-major: by dnnl_sgemm, or by a matmul primitive that is made once.
// The constants and prototypes are those of its version 3, so that no header is needed.
#include "bench/worker/library.h"

enum { DNNL_CPU = 1, DNNL_F32 = 3, DNNL_IN_ORDER = 1, DNNL_MOST_DIMENSIONS = 12 };
enum { DNNL_SRC = 1, DNNL_DST = 17, DNNL_WEIGHTS = 33, DNNL_SCALES = 4096 };

static const char *open_sgemm(struct library *library) {
  library->multiply[TYPE_F32] = library_function(library, "dnnl_sgemm");
  return library->multiply[TYPE_F32] ? NULL : "it has no dnnl_sgemm";
}

static const char *accept_any(const struct library *library, const struct operands *operands) {
  (void)library, (void)operands;
  return NULL;
}

static void multiply_by_sgemm(const struct library *library, struct operands *operands,
                              int64_t calls) {
  typedef int sgemm(char, char, int64_t, int64_t, int64_t, float, const void *, int64_t,
                    const void *, int64_t, float, void *, int64_t);
  sgemm *const gemm = (sgemm *)library->multiply[TYPE_F32];
  const struct call c = call_in_layout(&operands->spec.call, true);
  const bool flipped = !operands->spec.call.row_major;
  const struct label trans = call_trans_label(&c);
  FOR_EACH_CALL (at, operands, calls) {
    gemm(trans.text[LHS], trans.text[RHS], c.rows, c.cols, c.depth, (float)c.alpha,
         flipped ? at.rhs : at.lhs, c.leading[LHS], flipped ? at.lhs : at.rhs, c.leading[RHS],
         (float)c.beta, at.dst, c.leading[DST]);
  }
}

const struct caller onednn_caller = {open_sgemm, accept_any, multiply_by_sgemm};

struct argument {
  int role;
  void *memory;
};

// X(name, parameters). Each returns 0 for success.
#define FUNCTIONS(X)                                                                         \
  X(engine_create, (void **, int, size_t))                                                   \
  X(stream_create, (void **, void *, unsigned))                                              \
  X(stream_wait, (void *))                                                                   \
  X(memory_desc_create_with_strides, (void **, int, const int64_t *, int, const int64_t *))  \
  X(memory_create, (void **, const void *, void *, void *))                                  \
  X(memory_set_data_handle, (void *, void *))                                                \
  X(primitive_attr_create, (void **))                                                        \
  X(primitive_attr_set_scales_mask, (void *, int, int))                                      \
  X(primitive_attr_set_post_ops, (void *, const void *))                                     \
  X(post_ops_create, (void **))                                                              \
  X(post_ops_append_sum, (void *, float, int32_t, int))                                      \
  X(matmul_primitive_desc_create,                                                            \
    (void **, void *, const void *, const void *, const void *, const void *, const void *)) \
  X(primitive_create, (void **, const void *))                                               \
  X(primitive_execute, (const void *, void *, int, const struct argument *))

// NOLINTBEGIN(bugprone-macro-parentheses): these are a name and a parameter list
#define DECLARE(name, parameters) int(*name) parameters;
#define LOOK_UP(name, parameters) \
  found &= (dnnl.name = (int(*) parameters)library_function(library, "dnnl_" #name)) != NULL;
// NOLINTEND(bugprone-macro-parentheses)

static struct { FUNCTIONS(DECLARE) } dnnl;

// A worker prepares a few times at most, so nothing here is ever destroyed.
static struct {
  void *engine, *stream, *primitive;
  struct argument arguments[MATRICES + 1];
  int argument_count;
  float alpha;
} matmul;

static const char *open_matmul(struct library *library) {
  bool found = true;
  FUNCTIONS(LOOK_UP)
  if (!found) return "it lacks the functions of oneDNN 3";
  library->multiply[TYPE_F32] = (any_function *)dnnl.primitive_execute;
  const bool failed = dnnl.engine_create(&matmul.engine, DNNL_CPU, 0) ||
                      dnnl.stream_create(&matmul.stream, matmul.engine, DNNL_IN_ORDER);
  return failed ? "it has no CPU engine" : NULL;
}

// Returns the description, or null.
static void *add_argument(int role, int rank, const int64_t *sizes, const int64_t *strides,
                          void *data) {
  struct argument *argument = &matmul.arguments[matmul.argument_count++];
  void *description;
  argument->role = role;
  const bool failed =
      dnnl.memory_desc_create_with_strides(&description, rank, sizes, DNNL_F32, strides) ||
      dnnl.memory_create(&argument->memory, description, matmul.engine, data);
  return failed ? NULL : description;
}

static void *add_matrix(const struct call *c, enum side matrix, void *data) {
  static const int roles[MATRICES] = {DNNL_SRC, DNNL_WEIGHTS, DNNL_DST};
  const int64_t sizes[DNNL_MOST_DIMENSIONS] = {matrix == RHS ? c->depth : c->rows,
                                               matrix == LHS ? c->depth : c->cols};
  int64_t strides[DNNL_MOST_DIMENSIONS] = {1, 1};
  strides[!call_storage(c, matrix).lines_are_rows] = c->leading[matrix];
  return add_argument(roles[matrix], 2, sizes, strides, data);
}

// Alpha is a scale on the source, and beta the factor of a sum afterwards.
static bool set_scalars(const struct call *c, void *attributes) {
  static const int64_t one[DNNL_MOST_DIMENSIONS] = {1};
  matmul.alpha = (float)c->alpha;
  if (c->alpha != 1 && (dnnl.primitive_attr_set_scales_mask(attributes, DNNL_SRC, 0) ||
                        !add_argument(DNNL_SCALES | DNNL_SRC, 1, one, one, &matmul.alpha))) {
    return false;
  }
  void *sum;
  return c->beta == 0 ||
         !(dnnl.post_ops_create(&sum) || dnnl.post_ops_append_sum(sum, (float)c->beta, 0, 0) ||
           dnnl.primitive_attr_set_post_ops(attributes, sum));
}

static const char *prepare_matmul(const struct library *library, const struct operands *operands) {
  (void)library;
  const struct call c = call_in_layout(&operands->spec.call, true);
  const bool flipped = !operands->spec.call.row_major;
  const struct matrices at = operands_current(operands);
  matmul.argument_count = 0;
  const void *src = add_matrix(&c, LHS, flipped ? at.rhs : at.lhs);
  const void *weights = add_matrix(&c, RHS, flipped ? at.lhs : at.rhs);
  const void *dst = add_matrix(&c, DST, at.dst);
  void *attributes;
  void *description;
  const bool failed = !src || !weights || !dst || dnnl.primitive_attr_create(&attributes) ||
                      !set_scalars(&c, attributes) ||
                      dnnl.matmul_primitive_desc_create(&description, matmul.engine, src, weights,
                                                        NULL, dst, attributes) ||
                      dnnl.primitive_create(&matmul.primitive, description);
  return failed ? "it has no primitive for this shape" : NULL;
}

static void multiply_by_matmul(const struct library *library, struct operands *operands,
                               int64_t calls) {
  (void)library;
  const bool flipped = !operands->spec.call.row_major;
  const bool moves = operands->spec.rotate_bytes > 0;
  FOR_EACH_CALL (at, operands, calls) {
    if (moves) {
      dnnl.memory_set_data_handle(matmul.arguments[flipped].memory, at.lhs);
      dnnl.memory_set_data_handle(matmul.arguments[!flipped].memory, at.rhs);
      dnnl.memory_set_data_handle(matmul.arguments[DST].memory, at.dst);
    }
    dnnl.primitive_execute(matmul.primitive, matmul.stream, matmul.argument_count,
                           matmul.arguments);
    dnnl.stream_wait(matmul.stream);
  }
}

const struct caller onednn_matmul_caller = {open_matmul, prepare_matmul, multiply_by_matmul};
