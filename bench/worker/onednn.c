// Calls oneDNN, which is row-major: by its functions like BLAS's, or by a matmul primitive that is
// made once. The constants and prototypes are those of its version 3, so that no header is needed.
#include "bench/worker/library.h"

enum { DNNL_CPU = 1, DNNL_IN_ORDER = 1, DNNL_MOST_DIMENSIONS = 12, DNNL_ANY_FORMAT = 1 };
enum { DNNL_SRC = 1, DNNL_DST = 17, DNNL_WEIGHTS = 33, DNNL_SCALES = 4096 };
enum { DNNL_QUERY_NAME = 8, DNNL_QUERY_WEIGHTS = 131 };

static const int dnnl_types[NUMBER_END] = {[NUMBER_F16] = 1, [NUMBER_BF16] = 2, [NUMBER_F32] = 3,
                                           [NUMBER_I32] = 4, [NUMBER_I8] = 5,   [NUMBER_U8] = 6};

static any_function *function;

// Each 8-bit function is listed for both layouts.
static const char *open_functions(struct library *library) {
  static const char *const names[TYPE_COUNT] = {[TYPE_F32] = "dnnl_sgemm",
                                                [TYPE_BF16] = "dnnl_gemm_bf16bf16f32",
                                                [TYPE_I8] = "dnnl_gemm_s8s8s32",
                                                [TYPE_U8I8] = "dnnl_gemm_u8s8s32",
                                                [TYPE_I8U8] = "dnnl_gemm_u8s8s32"};
  for (enum element_type type = 0; type < TYPE_COUNT; type++)
    library->multiply[ROUTINE_GEMM][type] =
        names[type] ? library_function(library, names[type]) : NULL;
  return library->multiply[ROUTINE_GEMM][TYPE_F32] ? NULL : "it has no dnnl_sgemm";
}

#define SIZES int64_t, int64_t, int64_t
#define MATRIX const void *, int64_t

static int status;

static void by_function(struct operands *operands, int64_t calls) {
  const struct call c = call_in_layout(&operands->spec.call, true);
  const bool flipped = !operands->spec.call.row_major;
  const struct label trans = call_trans_label(&c);
  int (*const gemm)(char, char, SIZES, float, MATRIX, MATRIX, float, MATRIX) =
      (__typeof__(gemm))function;
  int (*const integer_gemm)(char, char, char, SIZES, float, MATRIX, int8_t, MATRIX, int8_t, float,
                            MATRIX, const int32_t *) = (__typeof__(integer_gemm))function;
  if (type_is_integer(c.type)) {
    FOR_EACH_PRODUCT(at, operands, calls,
                     status = integer_gemm(trans.text[LHS], trans.text[RHS], 'F', c.rows, c.cols,
                                           c.depth, 1, flipped ? at.rhs : at.lhs, c.leading[LHS], 0,
                                           flipped ? at.lhs : at.rhs, c.leading[RHS], 0,
                                           (float)c.beta, at.dst, c.leading[DST], &(int32_t){0}));
  } else {
    FOR_EACH_PRODUCT(
        at, operands, calls,
        status = gemm(trans.text[LHS], trans.text[RHS], c.rows, c.cols, c.depth, (float)c.alpha,
                      flipped ? at.rhs : at.lhs, c.leading[LHS], flipped ? at.lhs : at.rhs,
                      c.leading[RHS], (float)c.beta, at.dst, c.leading[DST]));
  }
}

static const char *prepare_function(const struct library *library, struct operands *operands,
                                    call_loop **loop) {
  const struct call *call = &operands->spec.call;
  if (call_in_layout(call, true).type == TYPE_I8U8)
    return call->row_major ? "it needs a signed row-major B" : "it needs a signed column-major A";
  function = library->multiply[ROUTINE_GEMM][call->type];
  *loop = by_function;
  status = 0;
  if (call->type == TYPE_BF16) by_function(operands, 1);
  return status ? "it has no such function for this CPU" : NULL;
}

const struct caller onednn_caller = {open_functions, prepare_function};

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
  X(memory_desc_create_with_tag, (void **, int, const int64_t *, int, int))                  \
  X(primitive_desc_query, (const void *, int, int, void *))                                  \
  X(reorder_primitive_desc_create,                                                           \
    (void **, const void *, void *, const void *, void *, const void *))                     \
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
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    if (dnnl_types[elements[type].numbers[LHS]])
      library->multiply[ROUTINE_GEMM][type] = (any_function *)dnnl.primitive_execute;
  }
  const bool failed = dnnl.engine_create(&matmul.engine, DNNL_CPU, 0) ||
                      dnnl.stream_create(&matmul.stream, matmul.engine, DNNL_IN_ORDER);
  return failed ? "it has no CPU engine" : NULL;
}

// Returns the description, or null.
static void *add_argument(int role, enum number number, int rank, const int64_t *sizes,
                          const int64_t *strides, void *data) {
  struct argument *argument = &matmul.arguments[matmul.argument_count++];
  void *description;
  argument->role = role;
  const bool failed = dnnl.memory_desc_create_with_strides(&description, rank, sizes,
                                                           dnnl_types[number], strides) ||
                      dnnl.memory_create(&argument->memory, description, matmul.engine, data);
  return failed ? NULL : description;
}

// The batch comes first, and is left out for one item.
struct dimensions {
  int rank;
  int64_t sizes[DNNL_MOST_DIMENSIONS], strides[DNNL_MOST_DIMENSIONS];
};

static struct dimensions dimensions_of(const struct call *c, enum side matrix) {
  const struct storage storage = call_storage(c, matrix);
  const int first = c->batch > 1;
  struct dimensions d = {.rank = first + 2,
                         .sizes = {matrix != DST && c->prepacked[matrix] ? 1 : c->batch},
                         .strides = {c->leading[matrix] * storage.lines}};
  d.sizes[first] = matrix == RHS ? c->depth : c->rows;
  d.sizes[first + 1] = matrix == LHS ? c->depth : c->cols;
  d.strides[first + storage.lines_are_rows] = 1;
  d.strides[first + !storage.lines_are_rows] = c->leading[matrix];
  return d;
}

static void *add_matrix(const struct call *c, enum side matrix, void *data) {
  static const int roles[MATRICES] = {DNNL_SRC, DNNL_WEIGHTS, DNNL_DST};
  const struct dimensions d = dimensions_of(c, matrix);
  return add_argument(roles[matrix], call_element(c)->numbers[matrix], d.rank, d.sizes, d.strides,
                      data);
}

// Alpha is a scale on the source, and beta the factor of a sum afterwards.
static bool set_scalars(const struct call *c, void *attributes) {
  static const int64_t one[DNNL_MOST_DIMENSIONS] = {1};
  matmul.alpha = (float)c->alpha;
  if (c->alpha != 1 &&
      (dnnl.primitive_attr_set_scales_mask(attributes, DNNL_SRC, 0) ||
       !add_argument(DNNL_SCALES | DNNL_SRC, NUMBER_F32, 1, one, one, &matmul.alpha))) {
    return false;
  }
  void *sum;
  return c->beta == 0 ||
         !(dnnl.post_ops_create(&sum) || dnnl.post_ops_append_sum(sum, (float)c->beta, 0, 0) ||
           dnnl.primitive_attr_set_post_ops(attributes, sum));
}

static void by_matmul(struct operands *operands, int64_t calls) {
  const bool flipped = !operands->spec.call.row_major;
  const bool moves = operands->spec.rotate_bytes > 0;
  FOR_EACH_CALL (at, operands, calls) {
    if (moves) {
      dnnl.memory_set_data_handle(matmul.arguments[LHS].memory, flipped ? at.rhs : at.lhs);
      dnnl.memory_set_data_handle(matmul.arguments[DST].memory, at.dst);
      if (operands->packed[0]) {
        matmul.arguments[RHS].memory = operands_packed(operands);
      } else {
        dnnl.memory_set_data_handle(matmul.arguments[RHS].memory, flipped ? at.lhs : at.rhs);
      }
    }
    dnnl.primitive_execute(matmul.primitive, matmul.stream, matmul.argument_count,
                           matmul.arguments);
    dnnl.stream_wait(matmul.stream);
  }
}

// Into the layout that the primitive chose, in memory of oneDNN's own.
static bool pack_weights(const void *primitive, const void *plain, struct operands *operands) {
  void *const allocated = (void *)-1;  // NOLINT(performance-no-int-to-ptr): DNNL_MEMORY_ALLOCATE
  const void *chosen;
  void *description;
  void *reorder;
  bool failed = dnnl.primitive_desc_query(primitive, DNNL_QUERY_WEIGHTS, 0, &chosen) ||
                dnnl.reorder_primitive_desc_create(&description, plain, matmul.engine, chosen,
                                                   matmul.engine, NULL) ||
                dnnl.primitive_create(&reorder, description);
  for (size_t i = 0; !failed && i < operands_packed_copies(operands); i++) {
    failed = dnnl.memory_create(&operands->packed[i], chosen, matmul.engine, allocated) ||
             dnnl.primitive_execute(reorder, matmul.stream, 2,
                                    (struct argument[]){{DNNL_SRC, matmul.arguments[RHS].memory},
                                                        {DNNL_DST, operands->packed[i]}}) ||
             dnnl.stream_wait(matmul.stream);
  }
  matmul.arguments[RHS].memory = operands->packed[0];
  return !failed;
}

static const char *prepare_matmul(const struct library *library, struct operands *operands,
                                  call_loop **loop) {
  (void)library;
  const struct call c = call_in_layout(&operands->spec.call, true);
  const bool flipped = !operands->spec.call.row_major;
  const struct matrices at = operands_current(operands);
  matmul.argument_count = 0;
  const void *src = add_matrix(&c, LHS, flipped ? at.rhs : at.lhs);
  void *plain = add_matrix(&c, RHS, flipped ? at.lhs : at.rhs);
  const void *dst = add_matrix(&c, DST, at.dst);
  const struct dimensions d = dimensions_of(&c, RHS);
  void *weights = plain;
  void *attributes;
  void *description;
  const char *name;
  const bool failed =
      !src || !plain || !dst || dnnl.primitive_attr_create(&attributes) ||
      !set_scalars(&c, attributes) ||
      (c.prepacked[RHS] && dnnl.memory_desc_create_with_tag(
                               &weights, d.rank, d.sizes,
                               dnnl_types[call_element(&c)->numbers[RHS]], DNNL_ANY_FORMAT)) ||
      dnnl.matmul_primitive_desc_create(&description, matmul.engine, src, weights, NULL, dst,
                                        attributes) ||
      dnnl.primitive_desc_query(description, DNNL_QUERY_NAME, 0, &name) ||
      dnnl.primitive_create(&matmul.primitive, description) ||
      (c.prepacked[RHS] && !pack_weights(description, plain, operands));
  *loop = by_matmul;
  if (failed) return "it has no primitive for this shape";
  const bool is_reference = type_is_narrow(c.type) && strncmp(name, "ref", strlen("ref")) == 0;
  return is_reference ? "it has only its reference code for this type on this CPU" : NULL;
}

const struct caller onednn_matmul_caller = {open_matmul, prepare_matmul};
