// The result file (docs/formats.md), which is also how results are held in memory.
// Functions that return JSON give the caller a new reference.
#ifndef BENCH_RESULTS_DOCUMENT_H
#define BENCH_RESULTS_DOCUMENT_H

#include "bench/support/json.h"
#include "bench/timing/contest.h"

enum { RESULT_SCHEMA = 1 };
#define OURS "gemmscope"

// With no results yet. `commit` may be null, for the one that bench was built from.
json_t *document_create(char **argv, const char *commit, const struct peer *peers, int count);

json_t *shape_to_json(const struct shape *shape, int threads);

// Returns null, or the field at fault.
const char *shape_from_json(const json_t *result, struct shape *shape);

// One entry of "results". The first contender is gemmscope.
json_t *result_from_contest(const struct contest *contest);

// Checks everything that readers rely on. Both are null, after a message, on failure.
json_t *document_parse(const char *source, const char *text, size_t length);
json_t *document_load(const char *path);

// These take a result of a checked document.
struct shape result_shape(const json_t *result);
struct label result_label(const json_t *result);  // shape and threads: a key across files

// A library's entry, or null unless it has a verified speed.
json_t *result_speed(const json_t *result, const char *library);
double result_call_ns(const json_t *result, const char *library);

// Every library that appears in a result, as the keys of an object, gemmscope first.
json_t *document_library_names(const json_t *document);

// A file_writer.
void document_write(FILE *file, const void *document);

#endif
