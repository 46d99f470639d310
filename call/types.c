#include "call/types.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types
#define DEFINE_ACCESS(name, stored, by_way_of)                                   \
  static double complex load_##name(const void *numbers, int64_t index) {        \
    return ((const stored *)numbers)[index];                                     \
  }                                                                              \
  static void store_##name(void *numbers, int64_t index, double complex value) { \
    ((stored *)numbers)[index] = (stored)(by_way_of)value;                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ACCESS(f32, float, double)
DEFINE_ACCESS(f64, double, double)
DEFINE_ACCESS(cf32, float complex, double complex)
DEFINE_ACCESS(cf64, double complex, double complex)
DEFINE_ACCESS(i8, int8_t, int64_t)
DEFINE_ACCESS(u8, uint8_t, int64_t)
DEFINE_ACCESS(i32, int32_t, int64_t)

// A 16-bit float has a sign, an exponent, and then so many bits of fraction.
enum { BF16_FRACTION = 7, F16_FRACTION = 10, SIGN = 1 << 15 };

static int exponent_bias(int fraction_bits) { return (SIGN >> fraction_bits) / 2 - 1; }

static double from_16_bits(uint16_t bits, int fraction_bits) {
  const int one = 1 << fraction_bits;
  const int exponent = (bits & ~SIGN) / one;
  const int bias = exponent_bias(fraction_bits);
  const double special = bits % one ? NAN : INFINITY;
  const double size = exponent > 2 * bias ? special
                                          : ldexp(bits % one + (exponent ? one : 0),
                                                  exponent + !exponent - bias - fraction_bits);
  return bits & SIGN ? -size : size;
}

// A fraction that rounds up to 2 carries into the exponent by itself.
static uint16_t to_16_bits(double value, int fraction_bits) {
  const int one = 1 << fraction_bits;
  const int bias = exponent_bias(fraction_bits);
  if (isnan(value)) return UINT16_MAX;
  const int power = ilogb(fmin(fmax(fabs(value), ldexp(1, 1 - bias)), ldexp(1, bias)));
  const double bits = (power + bias - 1) * one + rint(ldexp(fabs(value), fraction_bits - power));
  return (uint16_t)((int)fmin(bits, SIGN - one) | (signbit(value) ? SIGN : 0));
}

#define DEFINE_16_BITS(name, fraction_bits)                                      \
  static double complex load_##name(const void *numbers, int64_t index) {        \
    return from_16_bits(((const uint16_t *)numbers)[index], fraction_bits);      \
  }                                                                              \
  static void store_##name(void *numbers, int64_t index, double complex value) { \
    ((uint16_t *)numbers)[index] = to_16_bits(creal(value), fraction_bits);      \
  }

DEFINE_16_BITS(bf16, BF16_FRACTION)
DEFINE_16_BITS(f16, F16_FRACTION)

#define ACCESS(name) .load = load_##name, .store = store_##name

const struct number_format number_formats[NUMBER_END] = {
    [NUMBER_F32] = {.bytes = 4, ACCESS(f32)},
    [NUMBER_F64] = {.bytes = 8, ACCESS(f64)},
    [NUMBER_CF32] = {.bytes = 8, .is_complex = true, ACCESS(cf32)},
    [NUMBER_CF64] = {.bytes = 16, .is_complex = true, ACCESS(cf64)},
    [NUMBER_BF16] = {.bytes = 2, ACCESS(bf16)},
    [NUMBER_F16] = {.bytes = 2, ACCESS(f16)},
    [NUMBER_I8] = {.bytes = 1, .least = INT8_MIN, .most = INT8_MAX, ACCESS(i8)},
    [NUMBER_U8] = {.bytes = 1, .most = UINT8_MAX, ACCESS(u8)},
    [NUMBER_I32] = {.bytes = 4, .least = INT32_MIN, .most = INT32_MAX, ACCESS(i32)},
};

#define DESCRIBE(ID, name, lhs, rhs, dst, letter, epsilon, other_names) \
  [TYPE_##ID] = {#name, other_names, letter, {NUMBER_##lhs, NUMBER_##rhs, NUMBER_##dst}, epsilon},

const struct element elements[TYPE_COUNT] = {ELEMENT_TYPES(DESCRIBE)};

enum element_type type_of_operands(enum number lhs, enum number rhs) {
  enum element_type type = 0;
  while (type < TYPE_COUNT &&
         (elements[type].numbers[LHS] != lhs || elements[type].numbers[RHS] != rhs))
    type++;
  return type;
}

int64_t type_deepest(enum element_type type, const int32_t zero_points[SIDES]) {
  int64_t depth = INT32_MAX;
  for (enum side side = LHS; side < SIDES; side++) {
    const int64_t below = llabs((int64_t)type_format(type, side)->least - zero_points[side]);
    const int64_t above = llabs((int64_t)type_format(type, side)->most - zero_points[side]);
    depth /= below > above ? below : above;
  }
  return depth;
}
