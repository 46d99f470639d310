#include "bench/shapes/shape.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const leading_names[3] = {"lda", "ldb", "ldc"};

struct storage shape_storage(const struct shape *shape, enum matrix matrix) {
  const int64_t rows = matrix == MATRIX_B ? shape->depth : shape->rows;
  const int64_t cols = matrix == MATRIX_A ? shape->depth : shape->cols;
  const bool transposed = matrix != MATRIX_C && shape->trans[matrix];
  return transposed != shape->row_major ? (struct storage){cols, rows}
                                        : (struct storage){rows, cols};
}

const char *shape_complete(struct shape *shape) {
  static const char *const too_small[3] = {"lda is too small for A", "ldb is too small for B",
                                           "ldc is too small for C"};
  for (enum matrix m = MATRIX_A; m <= MATRIX_C; m++) {
    const int64_t length = shape_storage(shape, m).length;
    if (!shape->leading[m]) shape->leading[m] = length + shape->pad;
    if (shape->leading[m] < length) return too_small[m];
    if (shape->leading[m] > LARGEST_SIZE) return "a leading dimension is past 2147483647";
  }
  return NULL;
}

double shape_flops(const struct shape *shape) {
  return 2 * (double)shape->rows * (double)shape->depth * (double)shape->cols;
}

double shape_bytes(const struct shape *shape) {
  double elements = 0;
  for (enum matrix m = MATRIX_A; m <= MATRIX_C; m++) {
    elements += (double)shape->leading[m] * (double)shape_storage(shape, m).lines;
  }
  return (elements + 3 * (double)shape->offset) * shape->element_bytes;
}

struct label shape_sizes_label(const struct shape *shape) {
  return make_label("%" PRId64 "x%" PRId64 "x%" PRId64, shape->rows, shape->depth, shape->cols);
}

struct label shape_trans_label(const struct shape *shape) {
  return make_label("%c%c", shape->trans[0] ? 'T' : 'N', shape->trans[1] ? 'T' : 'N');
}

const char *shape_type_name(const struct shape *shape) {
  return shape->element_bytes == 4 ? "f32" : "f64";
}

// The fields that differ from their defaults, each as PREFIX NAME SEPARATOR VALUE.
static void write_extras(FILE *text, const struct shape *shape, const char *prefix,
                         char separator) {
  if (shape->alpha != 1) fprintf(text, " %salpha%c%g", prefix, separator, shape->alpha);
  if (isnan(shape->beta)) {
    fprintf(text, " %sbeta%cother", prefix, separator);
  } else if (shape->beta != 0)
    fprintf(text, " %sbeta%c%g", prefix, separator, shape->beta);
  int64_t pads[3];
  for (enum matrix m = MATRIX_A; m <= MATRIX_C; m++) {
    pads[m] = shape->leading[m] - shape_storage(shape, m).length;
  }
  if (pads[0] == pads[1] && pads[1] == pads[2]) {
    if (pads[0]) fprintf(text, " %spad%c%" PRId64, prefix, separator, pads[0]);
  } else {
    for (int m = 0; m < 3; m++) {
      if (!pads[m]) continue;
      fprintf(text, " %s%s%c%" PRId64, prefix, leading_names[m], separator, shape->leading[m]);
    }
  }
  if (shape->offset) fprintf(text, " %soffset%c%" PRId64, prefix, separator, shape->offset);
}

struct label shape_label(const struct shape *shape) {
  struct label label = {""};
  FILE *text = fmemopen(label.text, sizeof label.text - 1, "w");
  fprintf(text, "%s %s %s%s", shape_sizes_label(shape).text, shape_type_name(shape),
          shape_trans_label(shape).text, shape->row_major ? " row" : "");
  write_extras(text, shape, "", '=');
  fclose(text);
  return label;
}

char *shape_options(const struct shape *shape) {
  char *options;
  size_t length;
  FILE *text = open_memstream(&options, &length);
  if (shape->element_bytes == 8) fputs(" --type f64", text);
  if (shape->trans[0] || shape->trans[1])
    fprintf(text, " --trans %s", shape_trans_label(shape).text);
  if (shape->row_major) fputs(" --layout row", text);
  write_extras(text, shape, "--", ' ');
  fclose(text);
  return options;
}

bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value) {
  errno = 0;
  const int64_t parsed = strtoll(text, NULL, 10);
  if (!*text || text[strspn(text, "0123456789")] || errno || parsed < low || parsed > high)
    return false;
  *value = parsed;
  return true;
}

bool parse_real(const char *text, double *value) {
  char *end;
  *value = strtod(text, &end);
  return end != text && !*end && isfinite(*value);
}

// Whether the text is one of a space-separated list of words, in any letter case.
static bool is_one_of(const char *text, const char *words) {
  return *text && !strchr(text, ' ') && strlen(text) < 32 &&
         strcasestr(make_label(" %s ", words).text, make_label(" %s ", text).text);
}

static const char *set_scalar(double *scalar, const char *text) {
  const bool fits = parse_real(text, scalar) && fabs(*scalar) <= 1e30;
  return fits && (*scalar == 0 || fabs(*scalar) >= 1e-30) ? NULL
                                                          : "0, or a number of size 1e-30 to 1e30";
}

static const char *set_choice(struct shape *shape, const char *field, const char *text) {
  if (strcmp(field, "type") == 0) {
    const bool single = is_one_of(text, "f32 fp32 float32 float single s sgemm");
    shape->element_bytes = single ? 4 : 8;
    return single || is_one_of(text, "f64 fp64 float64 double d dgemm") ? NULL : "f32 or f64";
  }
  if (strcmp(field, "layout") == 0) {
    shape->row_major = is_one_of(text, "row row-major row_major rowmajor");
    const bool col = is_one_of(text, "col column col-major column-major col_major colmajor");
    return shape->row_major || col ? NULL : "col or row";
  }
  if (strlen(text) != 2 || strspn(text, "NTCntc") != 2) return "NN, NT, TN or TT";
  for (int i = 0; i < 2; i++) shape->trans[i] = text[i] != 'N' && text[i] != 'n';
  return NULL;
}

const char *shape_set(struct shape *shape, const char *field, const char *text) {
  const struct {
    const char *name;
    int64_t *value, low;
  } integers[] = {{"rows", &shape->rows, 1},      {"depth", &shape->depth, 1},
                  {"cols", &shape->cols, 1},      {"lda", &shape->leading[0], 1},
                  {"ldb", &shape->leading[1], 1}, {"ldc", &shape->leading[2], 1},
                  {"pad", &shape->pad, 0},        {"offset", &shape->offset, 0}};
  for (size_t i = 0; i < COUNT_OF(integers); i++) {
    if (strcmp(field, integers[i].name) != 0) continue;
    if (parse_integer(text, integers[i].low, LARGEST_SIZE, integers[i].value)) return NULL;
    return integers[i].low ? "a whole number from 1 to 2147483647"
                           : "a whole number from 0 to 2147483647";
  }
  if (strcmp(field, "calls") == 0) {
    const bool fits = parse_real(text, &shape->calls) && shape->calls > 0 && shape->calls <= 1e18;
    return fits ? NULL : "a number above 0";
  }
  if (strcmp(field, "beta") == 0) return set_scalar(&shape->beta, text);
  if (strcmp(field, "alpha") != 0) return set_choice(shape, field, text);
  if (set_scalar(&shape->alpha, text) || shape->alpha == 0) {
    return "a number of size 1e-30 to 1e30 (with 0 there is no product to time)";
  }
  return NULL;
}

bool shape_list_add(struct shape_list *list, const struct shape *shape) {
  if (list->count == MOST_SHAPES) return fail("more shapes than the limit of %d", MOST_SHAPES);
  list->items = grow(list->items, list->count, sizeof *shape);
  list->items[list->count++] = *shape;
  return true;
}
