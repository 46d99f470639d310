// A comparison as JSON.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"

enum { SCHEMA = 1 };

json_t *change_to_json(const struct change *change) {
#define CHANGE(name) OPTIONAL(struct change, #name, name)
  static const struct member members[] = {
      CHANGE(base_ns), CHANGE(head_ns), CHANGE(processes), CHANGE(detail), {NULL}};
  json_t *json =
      json_pack("{ss ss}", "shape", change->label, "verdict", verdict_name(change->verdict));
  const struct estimate *ratio = &change->time_ratio;
  if (ratio->value > 0) {
    json_object_set_new(json, "change", json_real(ratio->value - 1));
    json_object_set_new(json, "change_low", json_real(ratio->low - 1));
    json_object_set_new(json, "change_high", json_real(ratio->high - 1));
  }
  members_to_json(json, members, change);
  return json;
}

void write_comparison_file(FILE *file, const void *content) {
  static const struct member unmatched[] = {
      OPTIONAL(struct comparison, "only_in_base", only_in_base),
      OPTIONAL(struct comparison, "only_in_head", only_in_head),
      {NULL}};
  const struct comparison *comparison = content;
  json_t *shapes = json_array();
  FOR_EACH (change, comparison->shapes) json_array_append_new(shapes, change_to_json(change));
  json_auto_t *json =
      json_pack("{si sf so so}", "comparison_schema", SCHEMA, "threshold", comparison->threshold,
                "notes", texts_to_json(&comparison->notes), "shapes", shapes);
  if (comparison->machine.cpu)
    json_object_set_new(json, "machine", machine_to_json(&comparison->machine));
  if (comparison->overall.label)
    json_object_set_new(json, "overall", change_to_json(&comparison->overall));
  members_to_json(json, unmatched, comparison);
  json_write_by_lines(file, json);
}
