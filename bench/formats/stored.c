// Opens a stored result or comparison, whichever a file holds.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"

enum { FILE_LIMIT_MIB = 256 };

bool step_parse(const char *source, const char *text, size_t length, struct step *step) {
  *step = (struct step){.run = run_empty()};
  json_error_t error;
  json_auto_t *json = json_loadb(text, length, 0, &error);
  if (!json) {
    return fail("%s is not a whole JSON file: line %d, column %d: %s", source, error.line,
                error.column, error.text);
  }
  step->has_comparison = json_object_get(json, "comparison_schema") != NULL;
  step->has_run = !step->has_comparison;
  return step->has_run ? run_from_json(source, json, &step->run)
                       : comparison_from_json(source, json, &step->comparison);
}

bool step_load(const char *path, struct step *step) {
  *step = (struct step){.run = run_empty()};
  size_t length;
  OWNED char *text = read_file(path, FILE_LIMIT_MIB, &length);
  return text && step_parse(path, text, length, step);
}
