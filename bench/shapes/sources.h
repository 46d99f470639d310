// Where shapes come from: lists of sizes, tables, libraries' logs and the built-in suites.
// Each function appends, takes unstated fields from `defaults`, and on failure prints the cause.
#ifndef BENCH_SHAPES_SOURCES_H
#define BENCH_SHAPES_SOURCES_H

#include "bench/shapes/shape.h"

struct size_list {
  int64_t *items;
  size_t count;
};

// "512", "64,100", "64:512:64" or "16:2048:x2". `option` names the source in a message.
bool sizes_parse(const char *option, const char *text, int64_t largest, struct size_list *sizes);

struct shape_text {
  const char *source;  // for messages
  const char *text;    // ends in a NUL, at `length`
  size_t length;
};

bool shapes_from_table(const struct shape_text *input, const struct shape *defaults,
                       struct shape_list *list);

// A log or a table, by its content.
bool shapes_from_text(const struct shape_text *input, const struct shape *defaults,
                      struct shape_list *list);
bool shapes_from_suite(const char *name, uint64_t seed, const struct shape *defaults,
                       struct shape_list *list);

// The text of a shape file, in UTF-8. The caller frees it. Null on failure.
char *shapes_read_file(const char *path, size_t *length);

static inline struct untimed untimed_shape(const struct shape *shape, const char *what) {
  const double calls = fmax(shape->calls, shape->calls == 0);
  return (struct untimed){keep(what), calls, shape->total_ns,
                          calls * call_operations(&shape->call)};
}

#endif
