#include "call/call.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "call/summary.h"

#define STYLE(id, name, colour) {name, colour},
const struct state_style state_styles[STATE_COUNT] = {CALL_STATES(STYLE)};

const char *const routine_names[ROUTINE_COUNT] = {"gemm", "gemv", "syrk"};
const char *const triangle_names[TRIANGLE_COUNT] = {"", "lower", "upper"};
const char *const leading_names[MATRICES] = {"lda", "ldb", "ldc"};

// The words are mixed side by side, which is quicker than one after another.
uint64_t call_hash(const struct call *call) {
  uint64_t words[sizeof *call / sizeof(uint64_t)];
  memcpy(words, call, sizeof words);
  uint64_t hash = 0;
  uint64_t factor = 0x9e3779b97f4a7c15;
#pragma GCC unroll 16
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    hash += words[i] * factor;
    factor *= 0xbf58476d1ce4e5b9;
  }
  return (hash ^ hash >> 32) * 0x94d049bb133111eb >> 32;
}

double call_operations(const struct call *call) {
  const double cols = call->triangle ? ((double)call->cols + 1) / 2 : (double)call->cols;
  return type_operations(call->type) * (double)call->batch * (double)call->rows *
         (double)call->depth * cols;
}

struct call call_in_layout(const struct call *call, bool row_major) {
  struct call other = *call;
  if (call->row_major == row_major) return other;
  other.row_major = row_major;
  other.type = (uint8_t)type_mirrored(call->type);
  other.rows = call->cols;
  other.cols = call->rows;
  other.triangle = (uint8_t)triangle_transposed(call->triangle);
  for (enum side side = LHS; side < SIDES; side++) {
    other.leading[side] = call->leading[!side];
    other.transposed[side] = call->transposed[!side];
    other.conjugated[side] = call->conjugated[!side];
    other.prepacked[side] = call->prepacked[!side];
  }
  return other;
}

struct label make_label(const char *format, ...) {
  struct label label;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(label.text, sizeof label.text, format, arguments);
  va_end(arguments);
  return label;
}

struct label call_sizes_label(const struct call *call) {
  return make_label("%" PRId64 "x%" PRId64 "x%" PRId64, call->rows, call->depth, call->cols);
}

struct label call_trans_label(const struct call *call) {
  struct label label;
  for (enum side side = LHS; side < SIDES; side++) {
    label.text[side] = "NTRC"[call->transposed[side] + 2 * call->conjugated[side]];
  }
  label.text[SIDES] = '\0';
  return label;
}

const char *call_prepack_name(const struct call *call) {
  static const char *const names[] = {"none", "a", "b", "both"};
  return names[call->prepacked[LHS] + 2 * call->prepacked[RHS]];
}

struct label call_short_label(const struct call *call) {
  return make_label("%" PRId64 "x%" PRId64 "x%" PRId64 " %s %s%s%s%s%s%s", call->rows, call->depth,
                    call->cols, call_element(call)->name, call_trans_label(call).text,
                    call->row_major ? " row" : "", call->routine ? " " : "",
                    call->routine ? routine_names[call->routine] : "", call->triangle ? " " : "",
                    triangle_names[call->triangle]);
}

struct extras {
  struct label label;
  const char *prefix;
  char separator;
};

static void add_extra(struct extras *extras, const char *name, struct label value) {
  extras->label = make_label("%s %s%s%c%s", extras->label.text, extras->prefix, name,
                             extras->separator, value.text);
}

static struct label scalar_label(double scalar) {
  return isnan(scalar) ? make_label("other") : make_label("%g", scalar);
}

struct label call_extras_label(const struct call *call, const char *prefix, char separator) {
  struct extras extras = {.prefix = prefix, .separator = separator};
  if (call->batch != 1) add_extra(&extras, "batch", make_label("%" PRId64, call->batch));
  if (call_is_prepacked(call))
    add_extra(&extras, "prepack", make_label("%s", call_prepack_name(call)));
  if (call->alpha != 1) add_extra(&extras, "alpha", scalar_label(call->alpha));
  if (call->beta != 0) add_extra(&extras, "beta", scalar_label(call->beta));
  int64_t pads[MATRICES];
  for (enum side m = LHS; m < MATRICES; m++)
    pads[m] = call->leading[m] - call_storage(call, m).length;
  const bool even = call->routine == ROUTINE_GEMV
                        ? !pads[RHS] && !pads[DST]
                        : pads[LHS] == pads[RHS] && pads[RHS] == pads[DST];
  if (even && pads[LHS]) add_extra(&extras, "pad", make_label("%" PRId64, pads[LHS]));
  for (enum side m = LHS; !even && m < MATRICES; m++) {
    if (pads[m]) add_extra(&extras, leading_names[m], make_label("%" PRId64, call->leading[m]));
  }
  return extras.label;
}

struct label call_label(const struct call *call) {
  return make_label("%s%s", call_short_label(call).text, call_extras_label(call, "", '=').text);
}
