#include "bench/formats/json.h"

json_t *text_to_json(const char *text) {
  json_t *string = json_string(text);
  return string ? string : json_string("(not UTF-8)");
}

json_t *texts_to_json(const struct texts *texts) {
  json_t *array = json_array();
  FOR_EACH (text, *texts) json_array_append_new(array, text_to_json(*text));
  return array;
}

static json_t *samples_to_json(const struct samples *samples) {
  json_t *array = json_array();
  FOR_EACH (value, *samples) json_array_append_new(array, json_real(*value));
  return array;
}

static json_t *member_to_json(enum member_kind kind, const void *at) {
  switch (kind) {
    case MEMBER_TEXT:
      return text_to_json(keep(*(const char *const *)at));
    case MEMBER_FLAG:
      return json_boolean(*(const bool *)at);
    case MEMBER_INT:
      return json_integer(*(const int *)at);
    case MEMBER_INT64:
      return json_integer(*(const int64_t *)at);
    case MEMBER_FLOAT:
      return json_real(*(const float *)at);
    case MEMBER_DOUBLE:
      return json_real(*(const double *)at);
    case MEMBER_SAMPLES:
      return samples_to_json(at);
    default:
      return texts_to_json(at);
  }
}

void members_to_json(json_t *json, const struct member *members, const void *object) {
  for (const struct member *member = members; member->key; member++) {
    json_auto_t *value = member_to_json(member->kind, (const char *)object + member->offset);
    const bool has_content = json_is_true(value) || json_number_value(value) != 0 ||
                             json_string_length(value) || json_array_size(value);
    if (has_content || !member->optional) json_object_set(json, member->key, value);
  }
}

void members_from_json(const json_t *json, const struct member *members, void *object) {
  for (const struct member *member = members; member->key; member++) {
    const json_t *value = json_object_get(json, member->key);
    void *at = (char *)object + member->offset;
    member_set_text(member, object, json_string_value(value));
    member_set_number(member, object, json_is_true(value) ? 1 : json_number_value(value));
    size_t index;
    const json_t *item;
    json_array_foreach (value, index, item) {
      if (member->kind == MEMBER_SAMPLES) samples_add(at, json_number_value(item));
      if (member->kind == MEMBER_TEXTS && json_is_string(item))
        APPEND((struct texts *)at, keep(json_string_value(item)));
    }
  }
}

void json_write_by_lines(FILE *file, json_t *json) {
  const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(7);
  const char *separator = "{\n";
  const char *key;
  json_t *value;
  json_object_foreach (json, key, value) {
    fprintf(file, "%s\"%s\": %s", separator, key, json_array_size(value) ? "[" : "");
    size_t index;
    const json_t *item;
    json_array_foreach (value, index, item) {
      fputs(index ? ",\n  " : "\n  ", file);
      json_dumpf(item, file, flags);
    }
    if (json_array_size(value)) {
      fputs("\n]", file);
    } else {
      json_dumpf(value, file, flags);
    }
    separator = ",\n";
  }
  fputs("\n}\n", file);
}

bool json_has_schema(const char *source, const json_t *json, const char *key, int newest) {
  const double schema = json_number_value(json_object_get(json, key));
  if (schema < 1) return fail("%s is not a result file: it lacks \"%s\"", source, key);
  return schema <= newest || fail("%s has schema %g, newer than this bench's %d; use a newer bench",
                                  source, schema, newest);
}
