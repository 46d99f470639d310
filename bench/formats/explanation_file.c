// An explanation as keys of a library's entry in a result file, both ways.
#include "bench/formats/json.h"

#define FOUND(key, name) OPTIONAL(struct explanation, key, name)
static const struct member members[] = {FOUND("not_sampled_because", problem),
                                        FOUND("phase_threads", threads),
                                        FOUND("kernel_name", kernel_name),
                                        FOUND("peak_share", peak_share),
                                        FOUND("bandwidth_share", bandwidth_share),
                                        FOUND("other_advice", other_advice),
                                        FOUND("no_gain", no_gain),
                                        FOUND("untried", untried),
                                        {NULL}};

#define CAUSE(name) MEMBER(struct cause_record, #name, name)
static const struct member cause_members[] = {
    CAUSE(cause), CAUSE(share), CAUSE(evidence), CAUSE(advice), {NULL}};

void explanation_to_json(json_t *json, const struct explanation *explanation) {
  if (explanation_has_phases(explanation)) {
    json_t *phases = json_object();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
      json_object_set_new(phases, phase_styles[phase].name, json_real(explanation->phases[phase]));
    json_object_set_new(json, "phases", phases);
    json_object_set_new(json, "phases_by", json_string(method_names[explanation->method]));
  }
  members_to_json(json, members, explanation);
  json_auto_t *causes = json_array();
  FOR_EACH (cause, explanation->causes) {
    json_t *item = json_object();
    members_to_json(item, cause_members, cause);
    json_array_append_new(causes, item);
  }
  if (explanation->has_causes) json_object_set(json, "causes", causes);
}

static bool read_phases(const json_t *json, struct explanation *explanation) {
  const char *method = keep(json_string_value(json_object_get(json, "phases_by")));
  explanation->method = METHOD_SAMPLED;
  for (enum method m = METHOD_TRACED; m < METHOD_COUNT; m++) {
    if (strcmp(method, method_names[m]) == 0) explanation->method = m;
  }
  double sum = 0;
  bool are_shares = true;
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
    const json_t *share =
        json_object_get(json_object_get(json, "phases"), phase_styles[phase].name);
    sum += explanation->phases[phase] = json_number_value(share);
    are_shares &= explanation->phases[phase] >= 0;
  }
  return are_shares && fabs(sum - 1) < 0.01;
}

const char *explanation_from_json(const json_t *json, struct explanation **explanation) {
  const bool has_phases = json_object_get(json, "phases") != NULL;
  if (!has_phases && !json_object_get(json, "not_sampled_because")) return NULL;
  struct explanation *found = *explanation = explanation_create();
  members_from_json(json, members, found);
  found->has_causes = json_is_array(json_object_get(json, "causes"));
  size_t index;
  const json_t *item;
  json_array_foreach (json_object_get(json, "causes"), index, item) {
    APPEND(&found->causes, (struct cause_record){0});
    members_from_json(item, cause_members, &found->causes.items[index]);
  }
  return !has_phases || read_phases(json, found) ? NULL : "phases";
}
