// One call as its caller stated it, without its data. The engine, the tracer, the recorder and
// bench all describe a call with this. Pure functions.
#ifndef CALL_CALL_H
#define CALL_CALL_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "call/sizes.h"
#include "call/types.h"

enum routine { ROUTINE_GEMM, ROUTINE_GEMV, ROUTINE_SYRK, ROUTINE_COUNT };
enum triangle { TRIANGLE_NONE, TRIANGLE_LOWER, TRIANGLE_UPPER, TRIANGLE_COUNT };

static inline enum triangle triangle_transposed(enum triangle triangle) {
  return triangle ? TRIANGLE_LOWER + TRIANGLE_UPPER - triangle : TRIANGLE_NONE;
}

extern const char *const routine_names[ROUTINE_COUNT];
extern const char *const triangle_names[TRIANGLE_COUNT];
extern const char *const leading_names[MATRICES];

// It has no padding, so it can be compared and hashed as bytes.
//
// gemv has one column, and its vectors' increments are the leading dimensions of the rhs and dst.
// syrk's rhs is its lhs, transposed.
struct call {
  int64_t rows, depth, cols;
  int64_t leading[MATRICES];
  int64_t batch;
  double alpha, beta;               // NaN for one with an imaginary part
  uint8_t routine, type, triangle;  // the enums above
  bool row_major, transposed[SIDES], conjugated[SIDES], prepacked[SIDES];
  uint8_t unused[6];
};

_Static_assert(sizeof(struct call) == 11 * sizeof(int64_t), "a call has no padding");

// dst = lhs rhs, once, with no sizes yet.
static inline struct call call_of_type(enum element_type type) {
  return (struct call){.batch = 1, .alpha = 1, .type = (uint8_t)type};
}

static inline const struct element *call_element(const struct call *call) {
  return &elements[call->type];
}

// Of one element.
static inline int64_t call_bytes(const struct call *call, enum side matrix) {
  return type_format(call->type, matrix)->bytes;
}

static inline bool call_is_prepacked(const struct call *call) {
  return call->prepacked[LHS] || call->prepacked[RHS];
}

static inline bool call_equal(const struct call *a, const struct call *b) {
  return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

uint64_t call_hash(const struct call *call);

// Only a scalar's kind affects speed. This gives 0, 1, or NaN for any other.
static inline double scalar_kind(double scalar) {
  return scalar == 0 ? 0 : scalar == 1 ? 1 : __builtin_nan("");
}

static inline double scalar_of_call(double real_part, double imaginary_part) {
  return imaginary_part == 0 ? real_part : __builtin_nan("");
}

// Floating-point or integer operations.
double call_operations(const struct call *call);

// A matrix in memory is `lines` runs of `length` elements, `leading` apart.
struct storage {
  int64_t length, lines;
  bool lines_are_rows;
};

static inline struct storage call_storage(const struct call *call, enum side matrix) {
  const int64_t rows = matrix == RHS ? call->depth : call->rows;
  const int64_t cols = matrix == LHS ? call->depth : call->cols;
  const bool is_vector = call->routine == ROUTINE_GEMV && matrix != LHS;
  const bool by_rows = is_vector || (matrix != DST && call->transposed[matrix]) != call->row_major;
  return (struct storage){by_rows ? cols : rows, by_rows ? rows : cols, by_rows};
}

// The same gemm or syrk in that layout. If it has to change, so do the sides: dst' = rhs' lhs'.
struct call call_in_layout(const struct call *call, bool row_major);

// Text returned by value.
struct label {
  char text[160];
};

struct label make_label(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *call_prepack_name(const struct call *call);  // "none", "a", "b" or "both"
struct label call_sizes_label(const struct call *call);  // "64x32x16"
struct label call_trans_label(const struct call *call);  // "TN"
struct label call_short_label(const struct call *call);  // "64x32x16 f32 TN row"

// Names everything that affects speed, and leaves out defaults: "64x32x16 f32 TN row beta=1".
struct label call_label(const struct call *call);

// What that adds to the short label, each as " PREFIX NAME SEPARATOR VALUE".
struct label call_extras_label(const struct call *call, const char *prefix, char separator);

#endif
