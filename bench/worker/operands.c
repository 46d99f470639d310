#include "bench/worker/operands.h"

#include <sys/mman.h>

#include "bench/support/random.h"

enum { PAGE_BYTES = 4096, LINE_BYTES = 64 };

double operands_initial_value(const struct operand_spec *spec, enum side matrix, int64_t index) {
  uint64_t state = (uint64_t)index * MATRICES + matrix;
  const double value = 2 * random_unit(&state) - 1;
  if (spec->signs_only) return copysign(1, value);
  const struct element *element = call_element(&spec->call);
  double rounded;  // room for any type
  element->store(&rounded, 0, value);
  return element->load(&rounded, 0);
}

static int64_t elements_of(const struct call *call, enum side matrix) {
  return call->leading[matrix] * call_storage(call, matrix).lines;
}

static void fill(const struct operands *operands, enum side matrix) {
  const struct operand_spec *spec = &operands->spec;
  const struct element *element = call_element(&spec->call);
  void *data = operands_matrix(operands, matrix);
  for (int64_t i = 0, count = elements_of(&spec->call, matrix); i < count; i++) {
    element->store(data, i, operands_initial_value(spec, matrix, i));
  }
}

bool operands_create(struct operands *operands, const struct operand_spec *spec) {
  const int64_t bytes = call_element(&spec->call)->bytes;
  *operands = (struct operands){.spec = *spec};
  for (enum side m = LHS; m < MATRICES; m++) {
    operands->offsets[m] = operands->copy_bytes + (size_t)(spec->offset * bytes);
    const size_t end = operands->offsets[m] + (size_t)(elements_of(&spec->call, m) * bytes);
    const size_t alignment = end < PAGE_BYTES ? LINE_BYTES : PAGE_BYTES;
    operands->copy_bytes = (end + alignment - 1) / alignment * alignment;
  }
  operands->copies = 1 + (size_t)spec->rotate_bytes / operands->copy_bytes;
  char *memory = mmap(NULL, operands->copies * operands->copy_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) return false;
  operands->memory = memory;
  for (enum side m = LHS; m < MATRICES; m++) fill(operands, m);
  for (size_t copy = 1; copy < operands->copies; copy++) {
    memcpy(memory + copy * operands->copy_bytes, memory, operands->copy_bytes);
  }
  return true;
}

void operands_destroy(struct operands *operands) {
  if (operands->memory) munmap(operands->memory, operands->copies * operands->copy_bytes);
  operands->memory = NULL;
}
