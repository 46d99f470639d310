// The log that MKL_VERBOSE=1 prints has a line like this for each call:
//   MKL_VERBOSE SGEMM(N,T,m,n,k,alpha,a,lda,b,ldb,beta,c,ldc) 1.20ms ...
// It has column-major terms only, and addresses in place of alpha and beta.
#include "bench/shapes/logs.h"

enum { MOST_ARGUMENTS = 20, FIRST_SIZE = 2 };

// Where each form has its leading dimensions and its count of products.
static const struct form {
  const char *names;
  int arguments, leading[MATRICES], batch;
} forms[] = {
    {"GEMM GEMM_64", 13, {7, 9, 12}, 0},
    {"GEMM_BATCH GEMM_BATCH_64", 15, {7, 9, 12}, 14},
    {"GEMM_BATCH_STRIDED GEMM_BATCH_STRIDED_64", 17, {7, 10, 14}, 16},
};

static double duration_ns(const char *text) {
  char *unit;
  const double amount = strtod(text, &unit);
  const double ns = amount * (*unit == 's' ? 1e9 : *unit == 'm' ? 1e6 : *unit == 'u' ? 1e3 : 1);
  return ns > 0 && ns < 1e18 ? ns : 0;
}

// Returns what the call is, if it is no shape.
static const char *read_arguments(const struct form *form, char *text, struct shape *shape) {
  static const enum field sizes[] = {FIELD_ROWS, FIELD_COLS, FIELD_DEPTH};
  char *values[MOST_ARGUMENTS] = {NULL};
  if (log_split(text, ",;\t", values, MOST_ARGUMENTS) != form->arguments)
    return "GEMM with damaged arguments";
  bool refused = shape_set(shape, FIELD_TRANS, make_label("%s%s", values[0], values[1]).text) ||
                 shape_set(shape, FIELD_LAYOUT, "col") ||
                 (form->batch && shape_set(shape, FIELD_BATCH, values[form->batch]));
  for (unsigned i = 0; i < MATRICES; i++) {
    if (is_one_of(values[FIRST_SIZE + i], "0")) return "GEMM with nothing to multiply";
    refused |= shape_set(shape, sizes[i], values[FIRST_SIZE + i]) ||
               shape_set(shape, FIELD_LDA + i, values[form->leading[i]]);
  }
  return refused || shape_complete(shape) ? "GEMM that MKL refused" : NULL;
}

bool mkl_log_read_line(char *line, struct logged_call *call) {
  static const char marker[] = "MKL_VERBOSE ";
  char *name = strcasestr(line, marker);
  if (!name) return false;
  name += strlen(marker);
  char *open =
      name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
  if (*open != '(' || open == name) return false;
  *open = '\0';
  char *close = strchr(open + 1, ')');
  if (close) *close = '\0';
  call->ns = close ? duration_ns(close + 1) : 0;
  call->untimed = name;
  for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
    if (!is_one_of(name + 1, form->names) ||
        shape_set(&call->shape, FIELD_TYPE, (char[]){*name, '\0'}))
      continue;
    call->untimed =
        close ? read_arguments(form, open + 1, &call->shape) : "GEMM with damaged arguments";
  }
  return true;
}
