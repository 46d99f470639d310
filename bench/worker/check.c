#include "bench/worker/check.h"

#include <complex.h>
#include <inttypes.h>

#include "bench/support/random.h"

enum { SAMPLED_ELEMENTS = 32, CORNERS = 4 };

// One product of a batch.
struct item {
  const struct operands *operands;
  const struct call *call;
  int64_t index;
};

// Whether an element of C, by its place in memory, is part of the result.
static bool is_result(const struct call *call, int64_t line, int64_t along) {
  if (along >= call_storage(call, DST).length) return false;
  const bool keeps_ends = (call->triangle == TRIANGLE_LOWER) != call->row_major;
  return !call->triangle || (keeps_ends ? along >= line : along <= line);
}

// With beta = 0, C starts as NaN, or as an integer that no sum is likely to be: a library must
// neither read it nor leave any of it.
void check_reset_dst(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  const struct number_format *format = type_format(call->type, DST);
  const int64_t lines = call_storage(call, DST).lines;
  const double unread = format->most ? format->most / 3.0 : NAN;
  void *dst = operands_matrix(operands, DST);
  for (int64_t line = 0, index = 0; line < lines * call->batch; line++) {
    for (int64_t i = 0, within = line % lines; i < call->leading[DST]; i++, index++) {
      const bool is_unread = call->beta == 0 && is_result(call, within, i);
      format->store(dst, index, is_unread ? unread : operands_initial_value(operands, DST, index));
    }
  }
}

static int64_t index_of(const struct item *item, enum side matrix, int64_t row, int64_t col) {
  const int64_t leading = item->call->leading[matrix];
  return item->index * item->operands->item_strides[matrix] +
         (call_storage(item->call, matrix).lines_are_rows ? row * leading + col
                                                          : col * leading + row);
}

static double complex before(const struct item *item, enum side matrix, int64_t row, int64_t col) {
  const double complex value =
      operands_initial_value(item->operands, matrix, index_of(item, matrix, row, col));
  return matrix != DST && item->call->conjugated[matrix] ? conj(value) : value;
}

static double complex result_at(const struct operands *operands, int64_t index) {
  return type_format(operands->spec.call.type, DST)->load(operands_matrix(operands, DST), index);
}

// Rounding errors grow like a random walk, to about 0.05 epsilon x depth. This allows far more than
// any order of sums makes, and far less than a lower precision does.
static double element_tolerance(const struct operand_spec *spec) {
  const struct call *call = &spec->call;
  // syrk's diagonal adds up squares, and so rounds larger sums.
  const double growth = call->triangle ? 1 + sqrt((double)call->depth) / 8 : 1;
  const double magnitude =
      fabs(call->alpha) * ((double)call->depth + 8) * growth + 2 * fabs(call->beta);
  return spec->is_extreme ? 0
                          : type_operations(call->type) * call_element(call)->epsilon * magnitude;
}

static struct label number_label(double complex value) {
  return cimag(value) == 0 ? make_label("%.9g", creal(value))
                           : make_label("%.9g%+.9gi", creal(value), cimag(value));
}

static struct label of_item(const struct item *item) {
  return item->call->batch == 1 ? (struct label){""} : make_label(" of item %" PRId64, item->index);
}

static struct label check_element(const struct item *item, int64_t row, int64_t col) {
  const struct call *call = item->call;
  long double complex sum = 0;
  for (int64_t d = 0; d < call->depth; d++)
    sum += (long double complex)before(item, LHS, row, d) * before(item, RHS, d, col);
  const double complex expected =
      (double complex)(call->alpha * sum + call->beta * before(item, DST, row, col));
  const double complex actual = result_at(item->operands, index_of(item, DST, row, col));
  if (cabs(actual - expected) <= element_tolerance(&item->operands->spec))
    return (struct label){""};
  return make_label("C[%" PRId64 ",%" PRId64 "]%s is %s, and should be %s", row, col,
                    of_item(item).text, number_label(actual).text, number_label(expected).text);
}

static double sign_of(int64_t col) {
  uint64_t state = (uint64_t)col;
  return random_next(&state) & 1 ? 1 : -1;
}

static void add_column(const struct item *item, int64_t col, double complex *inner) {
  const double sign = sign_of(col);
  for (int64_t d = 0; d < item->call->depth; d++) inner[d] += sign * before(item, RHS, d, col);
}

// error -= (C - beta C_old) x, in memory order. False if anything else has changed.
static bool subtract_result(const struct item *item, double complex *error) {
  const struct call *call = item->call;
  const struct storage storage = call_storage(call, DST);
  for (int64_t line = 0, index = index_of(item, DST, 0, 0); line < storage.lines; line++) {
    for (int64_t i = 0; i < call->leading[DST]; i++, index++) {
      const double complex old = operands_initial_value(item->operands, DST, index);
      const double complex now = result_at(item->operands, index);
      if (is_result(call, line, i)) {
        error[storage.lines_are_rows ? line : i] -=
            (now - call->beta * old) * sign_of(storage.lines_are_rows ? i : line);
      } else if (now != old) {
        return false;
      }
    }
  }
  return true;
}

// Freivalds' check, which sees every element: C x = alpha A (B x) + beta C_old x, for random signs
// x. A triangle's rows are taken from the shortest, and each has one more column.
static struct label check_rows(const struct item *item) {
  const struct call *call = item->call;
  OWNED double complex *inner = allocate((size_t)call->depth, sizeof *inner);
  OWNED double complex *error = allocate((size_t)call->rows, sizeof *error);
  if (!subtract_result(item, error)) return make_label("it wrote outside C");
  const double cols = (double)call->cols;
  const double own_rounding =
      8 * DBL_EPSILON * cols * (fabs(call->alpha) * sqrt((double)call->depth) + fabs(call->beta));
  const double tolerance = element_tolerance(&item->operands->spec) * sqrt(cols) + own_rounding;
  for (int64_t col = 0; !call->triangle && col < call->cols; col++) add_column(item, col, inner);
  for (int64_t i = 0; i < call->rows; i++) {
    const int64_t row = call->triangle == TRIANGLE_UPPER ? call->rows - 1 - i : i;
    if (call->triangle) add_column(item, row, inner);
    double complex sum = 0;
    for (int64_t d = 0; d < call->depth; d++) sum += before(item, LHS, row, d) * inner[d];
    const double off = cabs(error[row] + call->alpha * sum);
    if (!(off <= tolerance))
      return make_label("row %" PRId64 " of C%s is off by %.3g", row, of_item(item).text, off);
  }
  return (struct label){""};
}

static int64_t sampled(uint64_t *state, int sample, int corner_bit, int64_t size) {
  return sample < CORNERS ? (sample >> corner_bit & 1) * (size - 1)
                          : (int64_t)(random_next(state) % (uint64_t)size);
}

struct label check_dst(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  struct label problem = {""};
  uint64_t state = 2;
  for (int i = 0; !*problem.text && i < SAMPLED_ELEMENTS && i < call->rows * call->cols; i++) {
    const struct item item = {operands, call, sampled(&state, i, 0, call->batch)};
    const int64_t row = sampled(&state, i, 0, call->rows);
    const int64_t col = sampled(&state, i, 1, call->cols);
    const bool is_outside = call->triangle == (row < col ? TRIANGLE_LOWER : TRIANGLE_UPPER);
    problem = is_outside ? check_element(&item, col, row) : check_element(&item, row, col);
  }
  for (struct item item = {operands, call, 0}; !*problem.text && item.index < call->batch;
       item.index++)
    problem = check_rows(&item);
  return problem;
}
