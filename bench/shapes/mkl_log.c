// The log that MKL_VERBOSE=1 prints has a line like this for each call:
//   MKL_VERBOSE SGEMM(N,T,m,n,k,alpha,a,lda,b,ldb,beta,c,ldc) 1.20ms ...
// It has column-major terms only, and addresses in place of alpha and beta.
#include "bench/shapes/logs.h"

enum { MOST_ARGUMENTS = 20, NOWHERE = -1 };

// Where each form has its arguments. A name that starts with a dot has a type's letter there.
static const struct form {
  const char *name, *type;
  enum routine routine;
  int arguments, trans[SIDES], m_n_k[3], leading[MATRICES], batch;
} forms[] = {
    {".GEMM", NULL, ROUTINE_GEMM, 13, {0, 1}, {2, 3, 4}, {7, 9, 12}},
    {".GEMM_BATCH", NULL, ROUTINE_GEMM, 15, {0, 1}, {2, 3, 4}, {7, 9, 12}, 14},
    {".GEMM_BATCH_STRIDED", NULL, ROUTINE_GEMM, 17, {0, 1}, {2, 3, 4}, {7, 10, 14}, 16},
    {".GEMV", NULL, ROUTINE_GEMV, 11, {0, NOWHERE}, {1, NOWHERE, 2}, {5, 7, 10}},
    {".SYRK", NULL, ROUTINE_SYRK, 10, {1, NOWHERE}, {2, 2, 3}, {6, 6, 9}},
    {"GEMM_BF16BF16F32", "bf16", ROUTINE_GEMM, 13, {0, 1}, {2, 3, 4}, {7, 9, 12}},
    {"GEMM_F16F16F32", "f16", ROUTINE_GEMM, 13, {0, 1}, {2, 3, 4}, {7, 9, 12}},
    {"GEMM_S8U8S32", "i8u8", ROUTINE_GEMM, 17, {0, 1}, {3, 4, 5}, {8, 11, 15}},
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
  const char *trans_b = form->trans[RHS] == NOWHERE ? "N" : values[form->trans[RHS]];
  bool refused =
      shape_set(shape, FIELD_TRANS, make_label("%s%s", values[form->trans[LHS]], trans_b).text) ||
      shape_set(shape, FIELD_LAYOUT, "col") ||
      shape_set(shape, FIELD_ROUTINE, routine_names[form->routine]) ||
      (form->routine == ROUTINE_SYRK && shape_set(shape, FIELD_TRIANGLE, values[0])) ||
      (form->batch && shape_set(shape, FIELD_BATCH, values[form->batch]));
  // gemv's m and n are those of its matrix as it is stored.
  const bool exchanges = form->routine == ROUTINE_GEMV && shape->call.transposed[LHS];
  for (unsigned i = 0; i < MATRICES; i++) {
    const int at = form->m_n_k[exchanges ? 2 - i : i];
    const char *size = at == NOWHERE ? "1" : values[at];
    const char *leading = values[form->leading[i]];
    if (is_one_of(size, "0")) return "GEMM with nothing to multiply";
    refused |= shape_set(shape, sizes[i], size) ||
               shape_set(shape, FIELD_LDA + i,
                         leading + (form->routine == ROUTINE_GEMV && *leading == '-'));
  }
  return refused || shape_complete(shape) ? "GEMM that MKL refused" : NULL;
}

static bool has_form(const char *name, const struct form *form, struct shape *shape) {
  const int skipped = !form->type;
  const struct label names = make_label("%s %s_64", form->name + skipped, form->name + skipped);
  return is_one_of(name + skipped, names.text) &&
         !shape_set(shape, FIELD_TYPE, form->type ? form->type : (char[]){*name, '\0'});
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
    if (!has_form(name, form, &call->shape)) continue;
    call->untimed =
        close ? read_arguments(form, open + 1, &call->shape) : "GEMM with damaged arguments";
  }
  return true;
}
