// A product whose operands touch unmapped pages, and a check of its result in higher precision.
#ifndef TESTS_SUPPORT_SAMPLE_H
#define TESTS_SUPPORT_SAMPLE_H

#include <stddef.h>

#include "call/call.h"
#include "gemmscope.h"

struct matrix {
  enum number number;
  int64_t rows, cols, row_stride, col_stride, leading, batch_stride;
  char *data, *mapping;  // `data` is the lowest address
  size_t bytes, mapping_bytes;
};

struct sample {
  enum element_type type;
  enum routine routine;  // gemv has one column, and syrk as many as it has rows
  enum triangle triangle;
  int64_t rows, depth, cols;
  bool row_major, trans_a, trans_b;
  int64_t pad;
  bool starts_at_guard;  // otherwise each operand ends at one
  double _Complex alpha, beta;
  bool conjugated[SIDES], prepacked[SIDES];
  int32_t zero_points[SIDES];
  int64_t increments[2];  // of x and y
  int64_t items, gap;     // of a batch, and the elements between them
  bool shared[SIDES];     // by the whole batch
  enum { BY_STRIDES, BY_LISTS, BY_SHUFFLED_LISTS } batching;
  bool through_blas;  // even where the native API would do
  struct matrix a, b, c, c_before;
};

// Sizes up to `largest`, with at most `most_work` multiply-adds. Not yet opened.
struct sample sample_random(uint64_t *seed, enum element_type type, int64_t largest,
                            double most_work);
struct sample sample_plain(enum element_type type, int64_t rows, int64_t depth, int64_t cols);

// Padding is NaN, and so is C if beta is 0.
void sample_open(struct sample *sample);
void sample_close(struct sample *sample);

// Restores C, and multiplies.
gemmscope_status sample_run(const struct sample *sample);

// The caller frees it.
void *sample_copy_result(const struct sample *sample);

// Says on standard error what is wrong. What is no part of the result must be untouched.
bool sample_is_right(const struct sample *sample);

// Opens, runs, checks and closes.
bool sample_passes(struct sample sample);

// Where an element is, from the lowest address.
int64_t matrix_index(const struct matrix *matrix, int64_t item, int64_t row, int64_t col);

// Of the first item.
double _Complex matrix_get(const struct matrix *matrix, int64_t row, int64_t col);
void matrix_set(const struct matrix *matrix, int64_t row, int64_t col, double _Complex value);
void matrix_fill(const struct matrix *matrix, double _Complex value);

#endif
