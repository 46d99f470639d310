// The matrices that every library multiplies, from a fixed seed and on ordinary pages, so that each
// process has the same ones. Numbers are uniform in [-1, 1). Integers have 7 bits, at which no
// library's instructions saturate.
#ifndef BENCH_WORKER_OPERANDS_H
#define BENCH_WORKER_OPERANDS_H

#include "bench/support/support.h"
#include "bench/worker/protocol.h"

enum {
  OPERANDS_PERIOD = 65521,  // values repeat after so many, a prime
  MOST_PACKED_COPIES = 256,
};

struct operands {
  struct operand_spec spec;
  char *memory;
  size_t offsets[MATRICES], copy_bytes, copies, current;
  int64_t item_strides[MATRICES];  // in elements; 0 for a prepacked operand, which items share
  double _Complex *values[MATRICES];
  void *packed[MOST_PACKED_COPIES];  // one for each of the first copies; the library's to free
};

// Makes as many copies as fill the spec's rotate_bytes, and at least one. False without memory.
bool operands_create(struct operands *operands, const struct operand_spec *spec);
void operands_destroy(struct operands *operands);

// Of all the items together.
int64_t operands_elements(const struct operands *operands, enum side matrix);

// A function of the position, so that the old C can be had again without keeping a copy.
static inline double _Complex operands_initial_value(const struct operands *operands,
                                                     enum side matrix, int64_t index) {
  return operands->values[matrix][(uint64_t)index % OPERANDS_PERIOD];
}

static inline void *operands_matrix(const struct operands *operands, enum side matrix) {
  return operands->memory + operands->current * operands->copy_bytes + operands->offsets[matrix];
}

static inline size_t operands_packed_copies(const struct operands *operands) {
  return operands->copies < MOST_PACKED_COPIES ? operands->copies : MOST_PACKED_COPIES;
}

static inline void *operands_packed(const struct operands *operands) {
  return operands->packed[operands->current % MOST_PACKED_COPIES];
}

struct matrices {
  char *lhs, *rhs, *dst;
  int64_t left;
  bool rotates;
};

static inline struct matrices operands_current(const struct operands *operands) {
  return (struct matrices){operands_matrix(operands, LHS), operands_matrix(operands, RHS),
                           operands_matrix(operands, DST), 0, operands->copies > 1};
}

// Moves to another copy, in an order that no prefetcher follows.
static inline struct matrices operands_next(struct operands *operands, int64_t calls_left) {
  if (operands->copies > 1)
    operands->current = (operands->current + 2654435761U) % operands->copies;
  struct matrices at = operands_current(operands);
  at.left = calls_left;
  return at;
}

static inline int64_t operands_item_bytes(const struct operands *operands, enum side matrix) {
  return operands->item_strides[matrix] * call_bytes(&operands->spec.call, matrix);
}

// With one copy this is a bare counted loop, since a call may take only a few nanoseconds.
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name to declare
#define FOR_EACH_CALL(at, operands, calls)                             \
  for (struct matrices at = operands_next(operands, calls); at.left--; \
       at = __builtin_expect(at.rotates, 0) && at.left ? operands_next(operands, at.left) : at)

// Runs a statement on `at` for each product, which for a batch is the loop that a program would
// write.
#define FOR_EACH_PRODUCT(at, operands, calls, ...)                                   \
  do {                                                                               \
    const int64_t items = (operands)->spec.call.batch;                               \
    if (items == 1) {                                                                \
      FOR_EACH_CALL (at, operands, calls) __VA_ARGS__;                               \
      break;                                                                         \
    }                                                                                \
    const int64_t steps[MATRICES] = {operands_item_bytes(operands, LHS),             \
                                     operands_item_bytes(operands, RHS),             \
                                     operands_item_bytes(operands, DST)};            \
    FOR_EACH_CALL (first, operands, calls) {                                         \
      for (struct matrices at = {first.lhs, first.rhs, first.dst, items}; at.left--; \
           at.lhs += steps[LHS], at.rhs += steps[RHS], at.dst += steps[DST])         \
        __VA_ARGS__;                                                                 \
    }                                                                                \
  } while (0)
// NOLINTEND(bugprone-macro-parentheses)

#endif
