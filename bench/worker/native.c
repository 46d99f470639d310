// Calls gemmscope_multiply, for the types and the prepacking that gemmscope has no BLAS names for.
#include "bench/worker/library.h"
#include "gemmscope.h"

static __typeof__(gemmscope_multiply) *multiply;
static gemmscope_matrix matrices[MATRICES];
static gemmscope_options options;

// What has a name of its own is called by that, as a program would.
static bool has_own_name[ROUTINE_COUNT][TYPE_COUNT], has_batch_names;

static const char *open_native(struct library *library) {
  any_function *function = library_function(library, "gemmscope_multiply");
  multiply = (__typeof__(multiply))function;
  has_batch_names = library_function(library, "cblas_sgemm_batch_strided");
  for (int i = 0; i < ROUTINE_COUNT * TYPE_COUNT; i++) {
    any_function **entry = &library->multiply[i / TYPE_COUNT][i % TYPE_COUNT];
    has_own_name[i / TYPE_COUNT][i % TYPE_COUNT] = *entry;
    if (!*entry && i / TYPE_COUNT != ROUTINE_SYRK) *entry = function;
  }
  return NULL;
}

static gemmscope_status multiply_at(const struct operands *operands, struct matrices at) {
  matrices[LHS].data = at.lhs;
  matrices[RHS].data = at.rhs;
  matrices[DST].data = at.dst;
  if (call_is_prepacked(&operands->spec.call))
    matrices[operands->spec.call.prepacked[RHS]].packed = operands_packed(operands);
  return multiply(&matrices[LHS], &matrices[RHS], &matrices[DST], &options);
}

static void by_matrices(struct operands *operands, int64_t calls) {
  FOR_EACH_CALL (at, operands, calls) multiply_at(operands, at);
}

static gemmscope_matrix matrix_of(const struct operands *operands, enum side side) {
  const struct call *call = &operands->spec.call;
  const struct storage storage = call_storage(call, side);
  const bool by_rows = storage.lines_are_rows;
  return (gemmscope_matrix){.type = (gemmscope_type)call_element(call)->numbers[side],
                            .data = operands_matrix(operands, side),
                            .rows = by_rows ? storage.lines : storage.length,
                            .cols = by_rows ? storage.length : storage.lines,
                            .row_stride = by_rows ? call->leading[side] : 1,
                            .col_stride = by_rows ? 1 : call->leading[side],
                            .batch_stride = operands->item_strides[side],
                            .conjugate = side != DST && call->conjugated[side]};
}

static const char *prepare_native(const struct library *library, struct operands *operands,
                                  call_loop **loop) {
  const struct call *call = &operands->spec.call;
  const bool by_name = has_own_name[call->routine][call->type] && !call_is_prepacked(call) &&
                       (call->batch == 1 || (has_batch_names && !call->routine));
  if (by_name || call->routine == ROUTINE_SYRK) return NULL;
  for (enum side m = LHS; m < MATRICES; m++) matrices[m] = matrix_of(operands, m);
  options = (gemmscope_options){{call->alpha}, {call->beta}, call->batch};
  __typeof__(gemmscope_pack) *pack = (__typeof__(pack))library_function(library, "gemmscope_pack");
  gemmscope_status status = GEMMSCOPE_OK;
  for (size_t i = 0; call_is_prepacked(call) && !status && i < operands_packed_copies(operands);
       i++) {
    gemmscope_packed *packed;
    status = pack(&matrices[call->prepacked[RHS]], call->prepacked[RHS], &packed);
    operands->packed[i] = packed;
  }
  options.batch = 0;  // which only checks the arguments
  if (!status) status = multiply_at(operands, operands_current(operands));
  options.batch = call->batch;
  *loop = by_matrices;
  __typeof__(gemmscope_status_message) *message =
      (__typeof__(message))library_function(library, "gemmscope_status_message");
  return status ? message(status) : NULL;
}

const struct caller native_extras = {open_native, prepare_native};
