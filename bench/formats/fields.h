// A struct's members as JSON keys, so that reading and writing a format share one list of them.
#ifndef BENCH_FORMATS_FIELDS_H
#define BENCH_FORMATS_FIELDS_H

#include <stddef.h>

#include "bench/support/statistics.h"
#include "bench/support/text.h"

enum member_kind {
  MEMBER_TEXT,
  MEMBER_FLAG,
  MEMBER_INT,
  MEMBER_INT64,
  MEMBER_FLOAT,
  MEMBER_DOUBLE,
  MEMBER_SAMPLES,
  MEMBER_TEXTS
};

// A list of these ends with a null key.
struct member {
  const char *key;
  size_t offset;
  enum member_kind kind;
  bool optional;  // left out when it is empty, false or 0
};

#define KIND_OF(value) \
  _Generic((value), const char *: MEMBER_TEXT, bool: MEMBER_FLAG, int: MEMBER_INT,                \
           int64_t: MEMBER_INT64, float: MEMBER_FLOAT, double: MEMBER_DOUBLE,                     \
           struct samples: MEMBER_SAMPLES, struct texts: MEMBER_TEXTS)
// NOLINTBEGIN(bugprone-macro-parentheses): these are a type and a member
#define MEMBER(type, key, name) \
  { key, offsetof(type, name), KIND_OF(((type *)0)->name), false }
#define OPTIONAL(type, key, name) \
  { key, offsetof(type, name), KIND_OF(((type *)0)->name), true }
// NOLINTEND(bugprone-macro-parentheses)

// Null if there is none.
const struct member *member_named(const struct member *members, const char *key);

// Each does nothing to a member of another kind. A number is held inside what the member can take.
void member_set_number(const struct member *member, void *object, double number);
void member_set_text(const struct member *member, void *object, const char *text);

// A plan, as both the trace and the result file have it.
extern const struct member plan_members[];

#endif
