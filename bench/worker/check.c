#include "bench/worker/check.h"

#include <inttypes.h>

#include "bench/support/random.h"

enum { SAMPLED_ELEMENTS = 32, CORNERS = 4 };

// With beta = 0, C starts as NaN: a library must neither read it nor leave any of it.
void check_reset_dst(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  const struct storage storage = call_storage(call, DST);
  void *dst = operands_matrix(operands, DST);
  for (int64_t line = 0, index = 0; line < storage.lines; line++) {
    for (int64_t i = 0; i < call->leading[DST]; i++, index++) {
      const bool unread = call->beta == 0 && i < storage.length;
      call_element(call)->store(dst, index,
                                unread ? NAN : operands_initial_value(&operands->spec, DST, index));
    }
  }
}

static int64_t index_of(const struct call *call, enum side matrix, int64_t row, int64_t col) {
  const int64_t leading = call->leading[matrix];
  return call_storage(call, matrix).lines_are_rows ? row * leading + col : col * leading + row;
}

static double value_at(const struct operands *operands, enum side matrix, int64_t index) {
  return call_element(&operands->spec.call)->load(operands_matrix(operands, matrix), index);
}

struct term {
  enum side matrix;
  bool initial;  // as it was before the call
  double scale;
};

// out += scale x matrix x vector, in memory order.
static void add_product(const struct operands *operands, struct term term, const double *vector,
                        double *out) {
  const struct call *call = &operands->spec.call;
  const struct storage storage = call_storage(call, term.matrix);
  const void *data = operands_matrix(operands, term.matrix);
  double (*load)(const void *, int64_t) = call_element(call)->load;
  for (int64_t line = 0; line < storage.lines; line++) {
    double dot = 0;
    for (int64_t i = 0, index = line * call->leading[term.matrix]; i < storage.length;
         i++, index++) {
      const double value = term.initial
                               ? operands_initial_value(&operands->spec, term.matrix, index)
                               : load(data, index);
      if (storage.lines_are_rows) {
        dot += value * vector[i];
      } else {
        out[i] += term.scale * value * vector[line];
      }
    }
    if (storage.lines_are_rows) out[line] += term.scale * dot;
  }
}

// Rounding errors grow like a random walk, to about 0.05 epsilon x depth. This allows far more than
// any order of sums makes, and far less than a lower precision does.
static double element_tolerance(const struct operand_spec *spec) {
  const struct call *call = &spec->call;
  const double magnitude = fabs(call->alpha) * ((double)call->depth + 8) + 2 * fabs(call->beta);
  return spec->signs_only ? 0 : 2 * call_element(call)->epsilon * magnitude;
}

static struct label check_element(const struct operands *operands, int64_t row, int64_t col) {
  const struct call *call = &operands->spec.call;
  long double sum = 0;
  for (int64_t d = 0; d < call->depth; d++) {
    sum += (long double)value_at(operands, LHS, index_of(call, LHS, row, d)) *
           value_at(operands, RHS, index_of(call, RHS, d, col));
  }
  const int64_t index = index_of(call, DST, row, col);
  const double expected =
      (double)(call->alpha * sum +
               call->beta * operands_initial_value(&operands->spec, DST, index));
  const double actual = value_at(operands, DST, index);
  if (fabs(actual - expected) <= element_tolerance(&operands->spec)) return (struct label){""};
  return make_label("C[%" PRId64 ",%" PRId64 "] is %.9g, and should be %.9g", row, col, actual,
                    expected);
}

// Freivalds' check, which sees every element: C x = alpha A (B x) + beta C_old x, for random signs
// x.
static struct label check_rows(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  OWNED double *signs = allocate((size_t)call->cols, sizeof(double));
  OWNED double *inner = allocate((size_t)call->depth, sizeof(double));
  OWNED double *error = allocate((size_t)call->rows, sizeof(double));
  uint64_t state = 1;
  for (int64_t i = 0; i < call->cols; i++) signs[i] = random_next(&state) & 1 ? 1 : -1;
  add_product(operands, (struct term){.matrix = RHS, .scale = 1}, signs, inner);
  add_product(operands, (struct term){.matrix = LHS, .scale = call->alpha}, inner, error);
  if (call->beta != 0)
    add_product(operands, (struct term){.matrix = DST, .initial = true, .scale = call->beta}, signs,
                error);
  add_product(operands, (struct term){.matrix = DST, .scale = -1}, signs, error);
  const double cols = (double)call->cols;
  const double own_rounding =
      8 * DBL_EPSILON * cols * (fabs(call->alpha) * sqrt((double)call->depth) + fabs(call->beta));
  const double tolerance = element_tolerance(&operands->spec) * sqrt(cols) + own_rounding;
  for (int64_t row = 0; row < call->rows; row++) {
    if (!(fabs(error[row]) <= tolerance))
      return make_label("row %" PRId64 " of C is off by %.3g", row, error[row]);
  }
  return (struct label){""};
}

static bool padding_is_intact(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  const struct storage storage = call_storage(call, DST);
  for (int64_t line = 0; line < storage.lines; line++) {
    for (int64_t i = storage.length; i < call->leading[DST]; i++) {
      const int64_t index = line * call->leading[DST] + i;
      if (value_at(operands, DST, index) != operands_initial_value(&operands->spec, DST, index))
        return false;
    }
  }
  return true;
}

struct label check_dst(const struct operands *operands) {
  const struct call *call = &operands->spec.call;
  uint64_t state = 2;
  for (int i = 0; i < SAMPLED_ELEMENTS && i < call->rows * call->cols; i++) {
    const int64_t row = i < CORNERS ? (i & 1) * (call->rows - 1)
                                    : (int64_t)(random_next(&state) % (uint64_t)call->rows);
    const int64_t col = i < CORNERS ? (i >> 1) * (call->cols - 1)
                                    : (int64_t)(random_next(&state) % (uint64_t)call->cols);
    const struct label problem = check_element(operands, row, col);
    if (*problem.text) return problem;
  }
  return padding_is_intact(operands) ? check_rows(operands) : make_label("it wrote outside C");
}
