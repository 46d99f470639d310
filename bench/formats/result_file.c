// The result file, both ways.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"
#include "bench/results/summary.h"

enum { SCHEMA = 1, MOST_LIBRARIES_IN_A_FILE = 32, MOST_THREADS_IN_A_FILE = 1 << 20 };

#define RUN(name) OPTIONAL(struct run, #name, name)
static const struct member run_heading[] = {RUN(version), RUN(date),    RUN(command),
                                            RUN(commit),  RUN(subject), {NULL}};
static const struct member run_ending[] = {RUN(findings),    RUN(not_timed),    RUN(replay),
                                           RUN(interrupted), RUN(timeline_svg), {NULL}};
static const struct member shard_members[] = {
    MEMBER(struct run, "index", shard), MEMBER(struct run, "count", shards), {NULL}};

#define MACHINE(name) OPTIONAL(struct machine, #name, name)
static const struct member machine_members[] = {MACHINE(cpu),
                                                MACHINE(os),
                                                MACHINE(isa),
                                                MACHINE(best_isa),
                                                MACHINE(tuning),
                                                MACHINE(cores),
                                                MACHINE(usable_cores),
                                                MEMBER(struct machine, "l1_bytes", l1_bytes),
                                                MEMBER(struct machine, "l2_bytes", l2_bytes),
                                                MEMBER(struct machine, "l3_bytes", l3_bytes),
                                                MACHINE(l2_gbps),
                                                MACHINE(memory_gbps),
                                                MACHINE(all_cores_memory_gbps),
                                                {NULL}};

#define LIBRARY(name) MEMBER(struct library_record, #name, name)
static const struct member library_members[] = {
    LIBRARY(narrow_kernel),
    LIBRARY(file),
    LIBRARY(version),
    LIBRARY(kernel),
    OPTIONAL(struct library_record, "fingerprint", fingerprint),
    OPTIONAL(struct library_record, "chosen_setting", chosen_setting),
    OPTIONAL(struct library_record, "settings", settings),
    {NULL}};

static const struct member result_members[] = {
    MEMBER(struct result, "threads", threads), OPTIONAL(struct result, "cold", cold), {NULL}};
static const struct member process_ends_member[] = {
    OPTIONAL(struct result, "process_ends", process_ends), {NULL}};

#define SPEED(key, name) OPTIONAL(struct speed, key, name)
static const struct member speed_members[] = {SPEED("gflops", gflops.value),
                                              SPEED("gflops_low", gflops.low),
                                              SPEED("gflops_high", gflops.high),
                                              SPEED("time_ns", time_ns),
                                              SPEED("ratio", ratio.value),
                                              SPEED("ratio_low", ratio.low),
                                              SPEED("ratio_high", ratio.high),
                                              SPEED("threads_used", threads_used),
                                              SPEED("unstable", unstable),
                                              SPEED("unstable_because", problem),
                                              SPEED("samples_ns", samples_ns),
                                              SPEED("process_ns", process_ns),
                                              SPEED("process_cpu_ns", process_cpu_ns),
                                              {NULL}};

static bool is_text_field(enum field field) {
  return field == FIELD_NAME || field == FIELD_CALLER ||
         (field >= FIELD_TYPE && field <= FIELD_ROUTINE);
}

static json_t *number_to_json(double number, bool as_real) {
  const bool whole = !as_real && number == floor(number) && number < 0x1p62;
  return whole ? json_integer((json_int_t)number) : json_real(number);
}

static void shape_to_json(json_t *json, const struct shape *shape) {
  for (enum field field = 0; field < FIELD_PAD; field++) {
    const char *text = shape_get(shape, field);
    const bool is_usual = (field == FIELD_ROUTINE && !shape->call.routine) ||
                          (field == FIELD_PREPACK && !call_is_prepacked(&shape->call)) ||
                          (field == FIELD_BATCH && shape->call.batch == 1);
    if (!*text || is_usual) continue;
    json_object_set_new(
        json, field_names[field],
        is_text_field(field)
            ? text_to_json(text)
            : number_to_json(strtod(text, NULL), field == FIELD_ALPHA || field == FIELD_BETA));
  }
}

// Returns null, or the field at fault.
static const char *shape_from_json(const json_t *json, struct shape *shape) {
  *shape = shape_default();
  for (enum field field = FIELD_ROWS; field < FIELD_PAD; field++) {
    const json_t *value = json_object_get(json, field_names[field]);
    if (!value && field > FIELD_COLS) continue;
    if (is_text_field(field) ? !json_is_string(value) : !json_is_number(value))
      return field_names[field];
    const struct label number = make_label("%.17g", json_number_value(value));
    if (shape_set(shape, field, is_text_field(field) ? json_string_value(value) : number.text))
      return field_names[field];
  }
  shape->name = keep(json_string_value(json_object_get(json, "name")));
  return shape_complete(shape) ? "lda, ldb or ldc" : NULL;
}

json_t *machine_to_json(const struct machine *machine) {
  json_t *json = json_object();
  json_auto_t *peaks = json_object();
  members_to_json(json, machine_members, machine);
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    if (machine->peak_gflops[type] > 0)
      json_object_set_new(peaks, elements[type].name, json_real(machine->peak_gflops[type]));
  }
  if (json_object_size(peaks)) json_object_set(json, "peak_gflops", peaks);
  return json;
}

void machine_from_json(const json_t *json, struct machine *machine) {
  members_from_json(json, machine_members, machine);
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    machine->peak_gflops[type] = json_number_value(
        json_object_get(json_object_get(json, "peak_gflops"), elements[type].name));
  }
}

static json_t *libraries_to_json(const struct run *run) {
  json_t *json = json_object();
  FOR_EACH (library, run->libraries) {
    json_object_set_new(json, library->name, json_object());
    members_to_json(json_object_get(json, library->name), library_members, library);
  }
  return json;
}

json_t *breakdown_to_json(const struct breakdown *breakdown) {
  json_t *json = json_object();
  for (enum state state = 0; state < STATE_COUNT; state++) {
    if (breakdown->states >> state & 1)
      json_object_set_new(json, state_styles[state].name, json_real(breakdown->state_ns[state]));
  }
  return json;
}

json_t *state_colours_to_json(void) {
  json_t *json = json_object();
  for (enum state state = 0; state < STATE_COUNT; state++) {
    json_object_set_new(json, state_styles[state].name, json_string(state_styles[state].colour));
  }
  return json;
}

static json_t *speed_to_json(const struct speed *speed) {
  json_t *json = json_pack("{sb}", "verified", speed->status == STATUS_TIMED);
  if (speed->status == STATUS_TIMED) {
    members_to_json(json, speed_members, speed);
    if (speed->threads_used) json_object_set_new(json, "unstable", json_boolean(speed->unstable));
    if (speed->explanation) explanation_to_json(json, speed->explanation);
    return json;
  }
  json_object_set_new(json, "wrong", json_boolean(speed->status == STATUS_WRONG));
  if (speed->status == STATUS_DECLINED) json_object_set_new(json, "declined", json_true());
  json_object_set_new(json, "error", text_to_json(speed->problem));
  return json;
}

static json_t *result_to_json(const struct run *run, const struct result *result) {
  json_t *json = json_object();
  shape_to_json(json, &result->shape);
  members_to_json(json, result_members, result);
  const double to_best = result_ratio_to_best(run, result);
  if (to_best > 0) json_object_set_new(json, "ratio_to_best", json_real(to_best));
  json_t *ends = json_array();
  FOR_EACH (end, result->process_ends) json_array_append_new(ends, number_to_json(*end, false));
  if (result->process_ends.count) json_object_set(json, "process_ends", ends);
  json_decref(ends);
  json_t *libraries = json_object();
  FOR_EACH (speed, result->speeds) {
    json_t *entry = speed_to_json(speed);
    const char *gap = result_gap(run, result, speed);
    if (*gap) json_object_set_new(entry, "gap", text_to_json(gap));
    json_object_set_new(libraries, speed->library, entry);
  }
  json_object_set_new(json, "libraries", libraries);
  if (!result->breakdown) return json;
  json_object_set_new(json, "plan", json_object());
  members_to_json(json_object_get(json, "plan"), plan_members, &result->breakdown->plan);
  json_object_set_new(json, "breakdown_ns", breakdown_to_json(result->breakdown));
  return json;
}

static json_t *total_to_json(const struct run *run, const struct total *total) {
#define TOTAL(name) OPTIONAL(struct total, #name, name)
  static const struct member members[] = {
      TOTAL(threads),          TOTAL(library),  TOTAL(shapes),
      TOTAL(declined),         TOTAL(unstable), TOTAL(worst_ratio),
      TOTAL(subject_total_ns), TOTAL(total_ns), {NULL}};
  json_t *json = json_object();
  members_to_json(json, members, total);
  const int64_t left_out = total->declined + total->unstable + total->failed;
  if (left_out) json_object_set_new(json, "left_out", json_integer(left_out));
  if (total->worst) {
    json_object_set_new(json, "geomean", json_real(total_geomean(total)));
    json_object_set_new(json, "worst", json_string(shape_label(&total->worst->shape).text));
  }
  if (run->subject == keep(ENGINE_NAME))
    json_object_set(json, "gemmscope_total_ns", json_object_get(json, "subject_total_ns"));
  json_auto_t *differences = json_array();
  for (const struct difference *d = total->differences;
       d < total->differences + DIFFERENCES_SHOWN && d->result; d++) {
    json_array_append_new(
        differences, json_pack("{ss sf}", "shape", shape_label(&d->result->shape).text, "saved_ns",
                               d->saved_ns));
  }
  if (json_array_size(differences)) json_object_set(json, "differences", differences);
  return json;
}

json_t *summary_to_json(const struct run *run) {
  json_t *json = json_array();
  struct summary summary = summary_of(run);
  FOR_EACH (total, summary) json_array_append_new(json, total_to_json(run, total));
  free(summary.items);
  return json;
}

void write_result_file(FILE *file, const void *content) {
  const struct run *run = content;
  json_auto_t *json = json_pack("{si}", "schema", SCHEMA);
  members_to_json(json, run_heading, run);
  json_object_set_new(json, "machine", machine_to_json(&run->machine));
  json_object_set_new(json, "libraries", libraries_to_json(run));
  if (run->shards) {
    json_object_set_new(json, "shard", json_object());
    members_to_json(json_object_get(json, "shard"), shard_members, run);
  }
  json_auto_t *merged = json_object();
  FOR_EACH (index, run->merged_shards)
    json_object_set_new(merged, make_label("%.0f", *index).text, json_true());
  if (run->merged_shards.count > 1) json_object_set(json, "merged_shards", merged);
  json_t *results = json_array();
  FOR_EACH (result, run->results) json_array_append_new(results, result_to_json(run, result));
  json_object_set_new(json, "results", results);
  json_object_set_new(json, "summary", summary_to_json(run));
  if (run->searched_for_findings) json_object_set_new(json, "findings", json_array());
  members_to_json(json, run_ending, run);
  if (*run->timeline_svg) json_object_set_new(json, "state_colours", state_colours_to_json());
  json_write_by_lines(file, json);
}

static bool are_times(const struct samples *samples) {
  FOR_EACH (time_ns, *samples) {
    if (!(*time_ns > 1e-3 && *time_ns < 1e18)) return false;
  }
  return true;
}

// These return null, or the key at fault.
static const char *speed_from_json(const json_t *json, struct speed *speed) {
  const json_t *verified = json_object_get(json, "verified");
  if (!json_is_boolean(verified)) return "verified";
  if (json_is_false(verified)) {
    speed->problem = keep(json_string_value(json_object_get(json, "error")));
    speed->status = json_is_true(json_object_get(json, "declined")) ? STATUS_DECLINED
                    : json_is_false(json_object_get(json, "wrong")) ? STATUS_FAILED
                                                                    : STATUS_WRONG;
    return NULL;
  }
  members_from_json(json, speed_members, speed);
  if (!estimate_holds(speed->gflops)) return "gflops";
  if (json_object_get(json, "ratio") && !estimate_holds(speed->ratio)) return "ratio";
  if (!are_times(&speed->samples_ns)) return "samples_ns";
  return explanation_from_json(json, &speed->explanation);
}

static struct breakdown *breakdown_from_json(const json_t *result) {
  const json_t *states = json_object_get(result, "breakdown_ns");
  if (!states) return NULL;
  struct breakdown *breakdown = allocate(1, sizeof *breakdown);
  members_from_json(json_object_get(result, "plan"), plan_members, &breakdown->plan);
  for (enum state state = 0; state < STATE_COUNT; state++) {
    const json_t *time = json_object_get(states, state_styles[state].name);
    breakdown->state_ns[state] = json_number_value(time);
    breakdown->states |= (unsigned)(time != NULL) << state;
  }
  return breakdown;
}

static const char *result_from_json(const json_t *json, const char *subject,
                                    struct result *result) {
  const char *fault = shape_from_json(json, &result->shape);
  if (fault) return fault;
  members_from_json(json, result_members, result);
  members_from_json(json, process_ends_member, result);
  if (result->threads < 1 || result->threads > MOST_THREADS_IN_A_FILE) return "threads";
  FOR_EACH (end, result->process_ends) {
    if (*end != floor(*end) || *end <= (end > result->process_ends.items ? end[-1] : 0))
      return "process_ends";
  }
  result->breakdown = breakdown_from_json(json);
  json_t *libraries = json_object_get(json, "libraries");
  if (!json_object_get(libraries, subject) ||
      json_object_size(libraries) > MOST_LIBRARIES_IN_A_FILE)
    return "libraries";
  const char *name;
  const json_t *entry;
  json_object_foreach (libraries, name, entry) {
    APPEND(&result->speeds, (struct speed){.library = keep(name)});
    fault = speed_from_json(entry, &result->speeds.items[result->speeds.count - 1]);
    if (fault) return fault;
  }
  return NULL;
}

static void heading_from_json(const json_t *json, struct run *run) {
  members_from_json(json, run_heading, run);
  members_from_json(json, run_ending, run);
  members_from_json(json_object_get(json, "shard"), shard_members, run);
  if (!*run->subject) run->subject = keep(ENGINE_NAME);
  run->searched_for_findings = json_object_get(json, "findings") != NULL;
  machine_from_json(json_object_get(json, "machine"), &run->machine);
  const char *key;
  const json_t *value;
  json_object_foreach (json_object_get(json, "merged_shards"), key, value)
    samples_add(&run->merged_shards, strtod(key, NULL));
  json_object_foreach (json_object_get(json, "libraries"), key, value) {
    struct library_record library = {.name = keep(key)};
    members_from_json(value, library_members, &library);
    APPEND(&run->libraries, library);
  }
}

bool run_from_json(const char *source, const json_t *json, struct run *run) {
  const json_t *results = json_object_get(json, "results");
  if (!json_has_schema(source, json, "schema", SCHEMA)) return false;
  if (!json_is_array(results)) return fail("%s is not a result file: it lacks \"results\"", source);
  heading_from_json(json, run);
  OWNED_INDEX struct index names = {0};
  size_t name_count = 0;
  size_t index;
  const json_t *item;
  json_array_foreach (results, index, item) {
    APPEND(&run->results, (struct result){0});
    const char *fault = result_from_json(item, run->subject, &run->results.items[index]);
    if (fault)
      return fail("%s is damaged: result %zu has a bad or missing %s", source, index + 1, fault);
    FOR_EACH (speed, run->results.items[index].speeds) {
      name_count +=
          index_add(&names, speed->library, strlen(speed->library), name_count) == name_count;
    }
  }
  return (name_count <= MOST_LIBRARIES_IN_A_FILE &&
          run->libraries.count <= MOST_LIBRARIES_IN_A_FILE) ||
         fail("%s names more libraries than the limit of %d", source, MOST_LIBRARIES_IN_A_FILE);
}
