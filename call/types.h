// The element types, as one table. Nothing else says what a type is.
#ifndef CALL_TYPES_H
#define CALL_TYPES_H

#include <float.h>
#include <stdint.h>

// X(with, ID, name, C type, BLAS letter and its capital, epsilon, operations a step, other names)
#define ELEMENT_TYPES_WITH(X, with)                                                         \
  X(with, F32, f32, float, s, S, FLT_EPSILON, 2, "fp32 float32 float single s sgemm f32_r") \
  X(with, F64, f64, double, d, D, DBL_EPSILON, 2, "fp64 float64 double d dgemm f64_r")

// The same without the first argument.
#define ELEMENT_TYPES(X) ELEMENT_TYPES_WITH(ELEMENT_TYPE_ROW, X)
#define ELEMENT_TYPE_ROW(X, ...) X(__VA_ARGS__)

#define ELEMENT_TYPE_ID(ID, ...) TYPE_##ID,
enum element_type { ELEMENT_TYPES(ELEMENT_TYPE_ID) TYPE_COUNT };

struct element {
  const char *name, *other_names;
  const char *blas_letter;
  int bytes;
  int operations_a_step;
  double epsilon;
  // For checking and filling, not for speed.
  double (*load)(const void *elements, int64_t index);
  void (*store)(void *elements, int64_t index, double value);
};

extern const struct element elements[TYPE_COUNT];

#endif
