// Structs to and from Jansson's values. Whatever is returned is a new reference.
#ifndef BENCH_FORMATS_JSON_H
#define BENCH_FORMATS_JSON_H

#include <jansson.h>

#include "bench/formats/fields.h"
#include "bench/results/history.h"

// JSON holds only UTF-8, and a path or an argument need not be.
json_t *text_to_json(const char *text);
json_t *texts_to_json(const struct texts *texts);

void members_to_json(json_t *json, const struct member *members, const void *object);

// A key that is missing, or of another kind, reads as empty, false or 0.
void members_from_json(const json_t *json, const struct member *members, void *object);

// An object with each item of its arrays on a line: small, and readable in a diff.
void json_write_by_lines(FILE *file, json_t *json);

// Parts that several formats share.
json_t *machine_to_json(const struct machine *machine);
json_t *summary_to_json(const struct run *run);
json_t *breakdown_to_json(const struct breakdown *breakdown);
json_t *state_colours_to_json(void);
void machine_from_json(const json_t *json, struct machine *machine);

// These print the cause of a failure.
bool json_has_schema(const char *source, const json_t *json, const char *key, int newest);
bool run_from_json(const char *source, const json_t *json, struct run *run);
bool comparison_from_json(const char *source, const json_t *json, struct comparison *comparison);

// These add to, and read from, a library's entry. The second returns null, or the key at fault.
void explanation_to_json(json_t *json, const struct explanation *explanation);
const char *explanation_from_json(const json_t *json, struct explanation **explanation);

#endif
