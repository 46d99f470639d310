#include "bench/worker/operands.h"

#include <complex.h>
#include <sys/mman.h>

#include "bench/support/random.h"

static double draw(const struct number_format *format, bool is_extreme, uint64_t *state) {
  const double unit = random_unit(state);
  if (!format->most) return is_extreme ? copysign(1, unit - 0.5) : 2 * unit - 1;
  if (is_extreme && format->bytes == 1) return unit < 0.5 ? format->least : format->most;
  return floor(128 * unit) - (format->least ? 64 : 0);
}

int64_t operands_elements(const struct operands *operands, enum side matrix) {
  const struct call *call = &operands->spec.call;
  return call->leading[matrix] * call_storage(call, matrix).lines +
         (call->batch - 1) * operands->item_strides[matrix];
}

static void fill(struct operands *operands, enum side matrix) {
  const struct number_format *format = type_format(operands->spec.call.type, matrix);
  const bool is_extreme = operands->spec.is_extreme;
  const size_t count = (size_t)operands_elements(operands, matrix);
  const size_t period = count < OPERANDS_PERIOD ? count : OPERANDS_PERIOD;
  char *data = operands_matrix(operands, matrix);
  operands->values[matrix] = allocate(period, sizeof(double complex));
  uint64_t state = matrix;
  for (int64_t i = 0; i < (int64_t)period; i++) {
    double complex value = draw(format, is_extreme, &state);
    if (format->is_complex) value += draw(format, is_extreme, &state) * I;
    format->store(data, i, value);
    operands->values[matrix][i] = format->load(data, i);
  }
  const size_t bytes = (size_t)format->bytes;
  for (size_t done = period; done < count; done += period)
    memcpy(data + done * bytes, data, (count - done < period ? count - done : period) * bytes);
}

bool operands_create(struct operands *operands, const struct operand_spec *spec) {
  const struct call *call = &spec->call;
  *operands = (struct operands){.spec = *spec};
  for (enum side m = LHS; m < MATRICES; m++) {
    const bool is_shared = m != DST && call->prepacked[call->routine == ROUTINE_SYRK ? LHS : m];
    operands->item_strides[m] = is_shared ? 0 : call->leading[m] * call_storage(call, m).lines;
    if (m == RHS && call->routine == ROUTINE_SYRK) {
      operands->offsets[RHS] = operands->offsets[LHS];
      continue;
    }
    operands->offsets[m] = operands->copy_bytes + (size_t)(spec->offset * call_bytes(call, m));
    const size_t end =
        operands->offsets[m] + (size_t)(operands_elements(operands, m) * call_bytes(call, m));
    const size_t alignment = end < PAGE_BYTES ? CACHE_LINE_BYTES : PAGE_BYTES;
    operands->copy_bytes = (end + alignment - 1) / alignment * alignment;
  }
  operands->copies = 1 + (size_t)spec->rotate_bytes / operands->copy_bytes;
  char *memory = mmap(NULL, operands->copies * operands->copy_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) return false;
  operands->memory = memory;
  for (enum side m = LHS; m < MATRICES; m++) {
    if (m != RHS || call->routine != ROUTINE_SYRK) fill(operands, m);
  }
  if (!operands->values[RHS]) operands->values[RHS] = operands->values[LHS];
  for (size_t copy = 1; copy < operands->copies; copy++) {
    memcpy(memory + copy * operands->copy_bytes, memory, operands->copy_bytes);
  }
  return true;
}

void operands_destroy(struct operands *operands) {
  if (operands->memory) munmap(operands->memory, operands->copies * operands->copy_bytes);
  if (operands->values[RHS] != operands->values[LHS]) free(operands->values[RHS]);
  free(operands->values[LHS]);
  free(operands->values[DST]);
  *operands = (struct operands){.memory = NULL};
}
