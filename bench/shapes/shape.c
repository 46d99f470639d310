#include "bench/shapes/shape.h"

#include <ctype.h>
#include <inttypes.h>

#define FIELD_NAME_TEXT(ID, name) #name,
const char *const field_names[FIELD_COUNT] = {SHAPE_FIELDS(FIELD_NAME_TEXT)};

struct shape shape_default(void) {
  return (struct shape){.call = call_of_type(TYPE_F32), .name = ""};
}

static int64_t *integer_field(struct shape *shape, enum field field) {
  struct call *call = &shape->call;
  int64_t *const fields[FIELD_COUNT] = {
      [FIELD_ROWS] = &call->rows,          [FIELD_DEPTH] = &call->depth,
      [FIELD_COLS] = &call->cols,          [FIELD_LDA] = &call->leading[LHS],
      [FIELD_LDB] = &call->leading[RHS],   [FIELD_LDC] = &call->leading[DST],
      [FIELD_BATCH] = &call->batch,        [FIELD_PAD] = &shape->pad,
      [FIELD_OFFSET] = &shape->offset,     [FIELD_THREADS] = &shape->recorded.threads,
      [FIELD_TEAM] = &shape->recorded.team};
  return fields[field];
}

static const char *set_text(const char **field, const char *text) {
  if (strlen(text) > LONGEST_NAME_BYTES) return "a name of at most 200 bytes";
  if (!is_utf8(text)) return "UTF-8 text; save the file as CSV UTF-8";
  OWNED char *name = format_text("%s", text);
  for (char *at = name; *at; at++) {
    if (iscntrl((unsigned char)*at)) *at = ' ';
  }
  *field = keep(name);
  return NULL;
}

static const char *set_type(struct call *call, const char *text) {
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    if (!is_one_of(text, elements[type].name) && !is_one_of(text, elements[type].other_names))
      continue;
    call->type = (uint8_t)type;
    return NULL;
  }
  const char *names = elements[0].name;
  for (enum element_type type = 1; type < TYPE_COUNT; type++) {
    names =
        keep_format("%s%s%s", names, type + 1 < TYPE_COUNT ? ", " : " or ", elements[type].name);
  }
  return names;
}

static const char *set_trans(struct call *call, const char *text) {
  if (strlen(text) != SIDES || strspn(text, "NTCRntcr") != SIDES)
    return "NN, NT, TN or TT, with C to conjugate too";
  for (enum side side = LHS; side < SIDES; side++) {
    call->transposed[side] = strchr("TCtc", text[side]);
    call->conjugated[side] = strchr("CRcr", text[side]);
  }
  return NULL;
}

static const char *set_triangle(struct call *call, const char *text) {
  call->triangle = is_one_of(text, "upper u up") ? TRIANGLE_UPPER : TRIANGLE_LOWER;
  return is_one_of(text, "upper u up lower l lo") ? NULL : "lower or upper";
}

static const char *set_prepack(struct call *call, const char *text) {
  call->prepacked[LHS] = is_one_of(text, "a lhs both");
  call->prepacked[RHS] = is_one_of(text, "b rhs both");
  return call_is_prepacked(call) || is_one_of(text, "none no") ? NULL : "none, a or b";
}

static const char *set_layout(struct call *call, const char *text) {
  call->row_major = is_one_of(text, "row row-major row_major rowmajor");
  const bool col = is_one_of(text, "col column col-major column-major col_major colmajor");
  return call->row_major || col ? NULL : "col or row";
}

static const char *set_routine(struct call *call, const char *text) {
  for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
    call->routine = (uint8_t)routine;
    if (is_one_of(text, routine_names[routine])) return NULL;
  }
  return "gemm, gemv or syrk";
}

static bool set_scalar(double *scalar, const char *text) {
  if (!parse_real(text, scalar)) return false;
  if (*scalar == 0) *scalar = 0;  // not -0
  return fabs(*scalar) <= 1e30 && (*scalar == 0 || fabs(*scalar) >= 1e-30);
}

const char *shape_set(struct shape *shape, enum field field, const char *text) {
  struct call *call = &shape->call;
  shape->stated |= 1U << field;
  switch (field) {
    case FIELD_NAME:
      return set_text(&shape->name, text);
    case FIELD_CALLER:
      return set_text(&shape->recorded.caller, text);
    case FIELD_THREADS:
    case FIELD_TEAM:
      return parse_integer(text, 0, INT16_MAX, integer_field(shape, field)) ? NULL
                                                                            : "a number of threads";
    case FIELD_TYPE:
      return set_type(call, text);
    case FIELD_TRANS:
      return set_trans(call, text);
    case FIELD_LAYOUT:
      return set_layout(call, text);
    case FIELD_TRIANGLE:
      return set_triangle(call, text);
    case FIELD_PREPACK:
      return set_prepack(call, text);
    case FIELD_ROUTINE:
      return set_routine(call, text);
    case FIELD_ALPHA:
      if (set_scalar(&call->alpha, text) && call->alpha != 0) return NULL;
      return "a number of size 1e-30 to 1e30 (with 0 there is no product to time)";
    case FIELD_BETA:
      return set_scalar(&call->beta, text) ? NULL : "0, or a number of size 1e-30 to 1e30";
    case FIELD_CALLS:
      return parse_real(text, &shape->calls) && shape->calls > 0 && shape->calls <= 1e18
                 ? NULL
                 : "a number above 0";
    case FIELD_TOTAL_NS:
      return parse_real(text, &shape->total_ns) && shape->total_ns >= 0 && shape->total_ns <= 1e20
                 ? NULL
                 : "a number from 0 up";
    case FIELD_PAD:
    case FIELD_OFFSET:
      return parse_integer(text, 0, LARGEST_SIZE, integer_field(shape, field))
                 ? NULL
                 : "a whole number from 0 to 2147483647";
    default:
      return parse_integer(text, 1, LARGEST_SIZE, integer_field(shape, field))
                 ? NULL
                 : "a whole number from 1 to 2147483647";
  }
}

static const char *weight_text(double weight) {
  return weight > 0 ? keep_format("%.15g", weight) : "";
}

const char *shape_get(const struct shape *shape, enum field field) {
  const struct call *call = &shape->call;
  switch (field) {
    case FIELD_NAME:
      return shape->name;
    case FIELD_CALLER:
      return keep(shape->recorded.caller);
    case FIELD_THREADS:
    case FIELD_TEAM:
      return weight_text((double)*integer_field((struct shape *)shape, field));
    case FIELD_TYPE:
      return call_element(call)->name;
    case FIELD_TRANS:
      return keep(call_trans_label(call).text);
    case FIELD_LAYOUT:
      return call->row_major ? "row" : "col";
    case FIELD_TRIANGLE:
      return triangle_names[call->triangle];
    case FIELD_PREPACK:
      return call_prepack_name(call);
    case FIELD_ROUTINE:
      return routine_names[call->routine];
    case FIELD_ALPHA:
    case FIELD_BETA:
      return keep_format("%.7g", field == FIELD_ALPHA ? call->alpha : call->beta);
    case FIELD_CALLS:
      return weight_text(shape->calls);
    case FIELD_TOTAL_NS:
      return weight_text(round(shape->total_ns));
    default:
      return keep_format("%" PRId64, *integer_field((struct shape *)shape, field));
  }
}

// gemv and syrk have one operand that can be transposed or packed, and no columns of their own.
static const char *fit_to_routine(struct shape *shape) {
  struct call *call = &shape->call;
  const bool is_syrk = call->routine == ROUTINE_SYRK;
  if (!type_is_complex(call->type) || is_syrk)
    call->conjugated[LHS] = call->conjugated[RHS] = false;
  call->triangle = !is_syrk ? TRIANGLE_NONE : call->triangle ? call->triangle : TRIANGLE_LOWER;
  if (call->routine == ROUTINE_GEMM) return NULL;
  const int64_t cols = is_syrk ? call->rows : 1;
  if (call->cols != cols && shape_states(shape, FIELD_COLS) && shape_states(shape, FIELD_ROUTINE))
    return is_syrk ? "syrk has as many cols as rows"
                   : "gemv has 1 col, and its matrix is rows x depth";
  call->cols = cols;
  call->transposed[RHS] = is_syrk && !call->transposed[LHS];
  call->conjugated[RHS] = call->prepacked[RHS] = false;
  if (is_syrk) call->prepacked[LHS] = false;
  // A gemm's leading dimensions are no increments.
  for (enum side m = RHS; m < MATRICES && !shape_states(shape, FIELD_ROUTINE); m++) {
    if (shape_states(shape, FIELD_LDA + m)) call->leading[m] = 0;
  }
  if (is_syrk) call->leading[RHS] = 0;
  return NULL;
}

// A source's own leading dimensions are what --pad is tried on, so they take it too.
const char *shape_complete(struct shape *shape) {
  static const char *const too_small[MATRICES] = {
      "lda is too small for A", "ldb is too small for B", "ldc is too small for C"};
  const char *problem = fit_to_routine(shape);
  if (problem) return problem;
  if (type_is_integer(shape->call.type) && !scalars_are_plain(&shape->call))
    return "an 8-bit product has alpha 1, and beta 0 or 1";
  for (enum side m = LHS; m < MATRICES; m++) {
    const int64_t pad = shape->call.routine == ROUTINE_GEMV && m != LHS ? 0 : shape->pad;
    int64_t *leading = &shape->call.leading[m];
    const int64_t length = call_storage(&shape->call, m).length;
    if (*leading && *leading < length) return too_small[m];
    const bool takes_pad = shape_states(shape, FIELD_LDA + m) && !shape_states(shape, FIELD_PAD);
    *leading = *leading ? *leading + takes_pad * pad : length + pad;
    if (*leading > LARGEST_SIZE) return "a leading dimension is past 2147483647";
  }
  if (shape->call.routine == ROUTINE_SYRK) shape->call.leading[RHS] = shape->call.leading[LHS];
  return NULL;
}

struct label routine_label(const struct call *call) {
  return make_label("%s %s", call_element(call)->name,
                    call->routine ? routine_names[call->routine] : "GEMM");
}

double shape_bytes(const struct shape *shape) {
  const struct call *call = &shape->call;
  double bytes = 0;
  for (enum side m = LHS; m < MATRICES; m++) {
    const double item = (double)call->leading[m] * (double)call_storage(call, m).lines;
    const double copies = m != DST && call->prepacked[m] ? 2 : (double)call->batch;
    bytes += (item * copies + (double)shape->offset) * (double)call_bytes(call, m);
  }
  return bytes;
}

double compulsory_bytes(const struct call *call) {
  const double cols = (double)call->cols;
  const double operands = ((double)call->rows + (call->triangle ? 0 : cols)) * (double)call->depth;
  const double results = (double)call->rows * (call->triangle ? (cols + 1) / 2 : cols);
  return (double)call->batch *
         (operands * (double)call_bytes(call, LHS) + results * (double)call_bytes(call, DST));
}

struct label shape_label(const struct shape *shape) {
  const struct label label = call_label(&shape->call);
  return shape->offset ? make_label("%s offset=%" PRId64, label.text, shape->offset) : label;
}

struct label shape_options(const struct shape *shape) {
  static const enum field fields[] = {FIELD_TYPE,  FIELD_ROUTINE, FIELD_TRIANGLE,
                                      FIELD_TRANS, FIELD_LAYOUT,  FIELD_OFFSET};
  const struct shape usual = shape_default();
  struct label options = {""};
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    const char *value = shape_get(shape, fields[i]);
    if (strcmp(value, shape_get(&usual, fields[i])) == 0) continue;
    options = make_label("%s --%s %s", options.text, field_names[fields[i]], value);
  }
  return make_label("%s%s", options.text, call_extras_label(&shape->call, "--", ' ').text);
}

bool shape_list_add(struct shape_list *list, const struct shape *shape) {
  if (list->count == MOST_SHAPES) return fail("more shapes than the limit of %d", MOST_SHAPES);
  APPEND(list, *shape);
  return true;
}

void shape_list_add_untimed(struct shape_list *list, struct untimed untimed) {
  enum { MOST_KINDS = 200 };
  if (list->untimed.count >= MOST_KINDS) untimed.what = keep("other routines");
  FOR_EACH (kind, list->untimed) {
    if (kind->what != untimed.what) continue;
    untimed_add(kind, untimed);
    return;
  }
  APPEND(&list->untimed, untimed);
}

void shape_list_free(struct shape_list *list) {
  free(list->items);
  free(list->untimed.items);
  free(list->ignored_columns.items);
  *list = (struct shape_list){0};
}
