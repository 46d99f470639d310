// One product to time, exactly as a caller would state it, and lists of them.
#ifndef BENCH_SHAPES_SHAPE_H
#define BENCH_SHAPES_SHAPE_H

#include "bench/support/support.h"

enum { MOST_SHAPES = 100000, LARGEST_SIZE = INT32_MAX, SHAPE_NAME_BYTES = 201 };
enum matrix { MATRIX_A, MATRIX_B, MATRIX_C };

struct shape {
  int64_t rows, depth, cols;
  int64_t leading[3];  // 0 until shape_complete, which makes them `pad` more than needed
  int64_t pad;
  int64_t offset;      // elements from a page boundary to each matrix
  double alpha, beta;  // a trace has NaN for a beta other than 0 and 1
  double calls;        // its weight in totals; 0 if none was given
  int element_bytes;
  bool trans[2], row_major;
  char name[SHAPE_NAME_BYTES];
};

struct shape_list {
  struct shape *items;
  size_t count;
};

// A matrix in memory is `lines` runs of `length` elements.
struct storage {
  int64_t length, lines;
};

struct storage shape_storage(const struct shape *shape, enum matrix matrix);

// Fills in the leading dimensions. Returns null, or what is wrong with them.
const char *shape_complete(struct shape *shape);

double shape_flops(const struct shape *shape);
double shape_bytes(const struct shape *shape);

struct label shape_sizes_label(const struct shape *shape);
struct label shape_trans_label(const struct shape *shape);
const char *shape_type_name(const struct shape *shape);

// Names everything that affects speed, leaving out defaults: "64x32x16 f32 TN row beta=1".
struct label shape_label(const struct shape *shape);

// The options that time this shape, but for its sizes. The caller frees it.
char *shape_options(const struct shape *shape);

// Sets the field of that name from text: rows, depth, cols, type, trans, layout, alpha, beta, pad,
// offset, lda, ldb, ldc or calls. Returns null, or what was expected.
const char *shape_set(struct shape *shape, const char *field, const char *text);

// False, with a message, past MOST_SHAPES.
bool shape_list_add(struct shape_list *list, const struct shape *shape);

// Whole decimal numbers only, with nothing around them.
bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value);
bool parse_real(const char *text, double *value);

#endif
