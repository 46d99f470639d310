// The matrices that every library multiplies. Values are uniform in [-1, 1) from a fixed seed, on
// ordinary pages, so that each process has the same ones.
#ifndef BENCH_WORKER_OPERANDS_H
#define BENCH_WORKER_OPERANDS_H

#include "bench/support/support.h"
#include "bench/worker/protocol.h"

struct operands {
  struct operand_spec spec;
  char *memory;
  size_t offsets[MATRICES], copy_bytes, copies, current;
};

// Makes as many copies as fill the spec's rotate_bytes, and at least one. False without memory.
bool operands_create(struct operands *operands, const struct operand_spec *spec);
void operands_destroy(struct operands *operands);

// A function of the position, so that the old C can be had again without keeping a copy.
double operands_initial_value(const struct operand_spec *spec, enum side matrix, int64_t index);

static inline void *operands_matrix(const struct operands *operands, enum side matrix) {
  return operands->memory + operands->current * operands->copy_bytes + operands->offsets[matrix];
}

struct matrices {
  void *lhs, *rhs, *dst;
  int64_t calls_left;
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
  at.calls_left = calls_left;
  return at;
}

// With one copy this is a bare counted loop, since a call may take only a few nanoseconds.
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name to declare
#define FOR_EACH_CALL(at, operands, calls)                                   \
  for (struct matrices at = operands_next(operands, calls); at.calls_left--; \
       at = __builtin_expect(at.rotates, 0) && at.calls_left                 \
                ? operands_next(operands, at.calls_left)                     \
                : at)
// NOLINTEND(bugprone-macro-parentheses)

#endif
