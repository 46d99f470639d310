// The types of a product, as one table, and the numbers that its matrices hold. Nothing else says
// what a type is.
#ifndef CALL_TYPES_H
#define CALL_TYPES_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

// dst (rows x cols) = alpha lhs (rows x depth) rhs (depth x cols) + beta dst. In BLAS: C, A and B.
enum side { LHS, RHS, SIDES, DST = SIDES, MATRICES };

// In the order of the API's gemmscope_type.
enum number {
  NUMBER_F32 = 1,
  NUMBER_F64,
  NUMBER_CF32,
  NUMBER_CF64,
  NUMBER_BF16,
  NUMBER_F16,
  NUMBER_I8,
  NUMBER_U8,
  NUMBER_I32,
  NUMBER_END
};

struct number_format {
  int bytes;
  bool is_complex;
  int32_t least, most;  // of an integer; both 0 for any other
  // For checking and filling, not for speed. A store rounds to the nearest, and an integer wraps.
  double _Complex (*load)(const void *numbers, int64_t index);
  void (*store)(void *numbers, int64_t index, double _Complex value);
};

extern const struct number_format number_formats[NUMBER_END];

// X(with, ID, name, the numbers of lhs, rhs and dst, BLAS letter, epsilon of the sums, other names)
#define ELEMENT_TYPES_WITH(X, with)                                                             \
  X(with, F32, f32, F32, F32, F32, "s", FLT_EPSILON, "fp32 float32 float single s sgemm f32_r") \
  X(with, F64, f64, F64, F64, F64, "d", DBL_EPSILON, "fp64 float64 double d dgemm f64_r")       \
  X(with, CF32, cf32, CF32, CF32, CF32, "c", FLT_EPSILON, "complex64 c cgemm f32_c")            \
  X(with, CF64, cf64, CF64, CF64, CF64, "z", DBL_EPSILON, "complex128 z zgemm f64_c")           \
  X(with, BF16, bf16, BF16, BF16, F32, "", FLT_EPSILON, "bfloat16 bf16bf16f32 sbgemm bf16_r")   \
  X(with, F16, f16, F16, F16, F32, "", FLT_EPSILON, "fp16 float16 half f16f16f32 shgemm f16_r") \
  X(with, I8, i8, I8, I8, I32, "", 0, "int8 s8 i8i8 s8s8 s8s8s32 i8_r")                         \
  X(with, U8, u8, U8, U8, I32, "", 0, "uint8 u8u8 u8u8s32")                                     \
  X(with, I8U8, i8u8, I8, U8, I32, "", 0, "s8u8 s8u8s32")                                       \
  X(with, U8I8, u8i8, U8, I8, I32, "", 0, "u8s8 u8s8s32")

// The same without the first argument.
#define ELEMENT_TYPES(X) ELEMENT_TYPES_WITH(ELEMENT_TYPE_ROW, X)
#define ELEMENT_TYPE_ROW(X, ...) X(__VA_ARGS__)

#define ELEMENT_TYPE_ID(ID, ...) TYPE_##ID,
enum element_type { ELEMENT_TYPES(ELEMENT_TYPE_ID) TYPE_COUNT };

struct element {
  const char *name, *other_names;
  const char *blas_letter;  // empty if BLAS has no such type
  enum number numbers[MATRICES];
  double epsilon;
};

extern const struct element elements[TYPE_COUNT];

static inline const struct number_format *type_format(enum element_type type, enum side matrix) {
  return &number_formats[elements[type].numbers[matrix]];
}

// These need no table, so that an entry point for one type folds them away.
static inline bool type_is_real(enum element_type type) { return type <= TYPE_F64; }
static inline bool type_is_narrow(enum element_type type) { return type >= TYPE_BF16; }
static inline bool type_is_integer(enum element_type type) { return type >= TYPE_I8; }

static inline bool type_is_complex(enum element_type type) {
  return type == TYPE_CF32 || type == TYPE_CF64;
}

// With the two operands exchanged.
static inline enum element_type type_mirrored(enum element_type type) {
  return type == TYPE_I8U8 ? TYPE_U8I8 : type == TYPE_U8I8 ? TYPE_I8U8 : type;
}

// In one multiply-add.
static inline int type_operations(enum element_type type) { return type_is_complex(type) ? 8 : 2; }

// TYPE_COUNT if there is none.
enum element_type type_of_operands(enum number lhs, enum number rhs);

// The greatest depth at which no sum of 8-bit products, less these zero points, can leave i32.
int64_t type_deepest(enum element_type type, const int32_t zero_points[SIDES]);

#endif
