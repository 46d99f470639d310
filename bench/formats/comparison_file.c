// The comparison file, both ways.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"
#include "bench/results/gate.h"

enum { SCHEMA = 1 };

#define CHANGE(name) OPTIONAL(struct change, #name, name)
static const struct member change_members[] = {CHANGE(base_ns),  CHANGE(head_ns), CHANGE(processes),
                                               CHANGE(in_doubt), CHANGE(detail),  {NULL}};

#define COMPARISON(name) OPTIONAL(struct comparison, #name, name)
static const struct member comparison_members[] = {
    COMPARISON(date),
    COMPARISON(base_commit),
    COMPARISON(head_commit),
    MEMBER(struct comparison, "threshold", threshold),
    OPTIONAL(struct comparison, "strict", is_strict),
    MEMBER(struct comparison, "notes", notes),
    COMPARISON(only_in_base),
    COMPARISON(only_in_head),
    {NULL}};

static json_t *change_to_json(const struct change *change) {
  json_t *json =
      json_pack("{ss ss}", "shape", change->label, "verdict", verdict_name(change->verdict));
  const struct estimate *ratio = &change->time_ratio;
  if (ratio->value > 0) {
    json_object_set_new(json, "change", json_real(ratio->value - 1));
    json_object_set_new(json, "change_low", json_real(ratio->low - 1));
    json_object_set_new(json, "change_high", json_real(ratio->high - 1));
  }
  members_to_json(json, change_members, change);
  return json;
}

void write_comparison_file(FILE *file, const void *content) {
  const struct comparison *comparison = content;
  json_auto_t *json =
      json_pack("{si sb}", "comparison_schema", SCHEMA, "passed", gate_status(comparison) == 0);
  members_to_json(json, comparison_members, comparison);
  json_t *shapes = json_array();
  FOR_EACH (change, comparison->shapes) json_array_append_new(shapes, change_to_json(change));
  json_object_set_new(json, "shapes", shapes);
  if (comparison->machine.cpu)
    json_object_set_new(json, "machine", machine_to_json(&comparison->machine));
  if (comparison->overall.label)
    json_object_set_new(json, "overall", change_to_json(&comparison->overall));
  json_write_by_lines(file, json);
}

static double ratio_at(const json_t *json, const char *key, double otherwise) {
  const json_t *value = json_object_get(json, key);
  return value ? json_is_number(value) ? 1 + json_number_value(value) : -1 : otherwise;
}

// Returns null, or the key at fault.
static const char *change_from_json(const json_t *json, struct change *change) {
  members_from_json(json, change_members, change);
  change->label = keep(json_string_value(json_object_get(json, "shape")));
  if (!*change->label) return "shape";
  const char *verdict = keep(json_string_value(json_object_get(json, "verdict")));
  while (strcmp(verdict, verdict_name(change->verdict)) != 0) {
    if (change->verdict++ == VERDICT_FAILED) return "verdict";
  }
  if (!json_object_get(json, "change")) return NULL;
  const double value = ratio_at(json, "change", 0);
  change->time_ratio = (struct estimate){value, ratio_at(json, "change_low", value),
                                         ratio_at(json, "change_high", value)};
  return estimate_holds(change->time_ratio) && change->time_ratio.low > 0 ? NULL : "change";
}

bool comparison_from_json(const char *source, const json_t *json, struct comparison *comparison) {
  const json_t *shapes = json_object_get(json, "shapes");
  if (!json_has_schema(source, json, "comparison_schema", SCHEMA)) return false;
  if (!json_is_array(shapes)) return fail("%s is damaged: it lacks \"shapes\"", source);
  members_from_json(json, comparison_members, comparison);
  machine_from_json(json_object_get(json, "machine"), &comparison->machine);
  size_t index;
  const json_t *item;
  json_array_foreach (shapes, index, item) {
    APPEND(&comparison->shapes, (struct change){0});
    const char *fault = change_from_json(item, &comparison->shapes.items[index]);
    if (fault)
      return fail("%s is damaged: shape %zu has a bad or missing %s", source, index + 1, fault);
  }
  const json_t *overall = json_object_get(json, "overall");
  const char *fault = overall ? change_from_json(overall, &comparison->overall) : NULL;
  return !fault || fail("%s is damaged: overall has a bad or missing %s", source, fault);
}
