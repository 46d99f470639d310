#include "bench/explain/profile.h"

#include "bench/results/document.h"
#include "bench/support/files.h"

enum { TRACE_LIMIT_MIB = 1024, TRACE_FORMAT = 1 };

// Planning takes microseconds, so anything this long was loading the topology or starting threads.
static const double startup_threshold_ns = 200e3;

// A worker with a core to run on arrives well within these.
static const double arrival_when_spinning_ns = 20e3;
static const double arrival_when_asleep_ns = 400e3;

// Reserving, leaving and handing out work take microseconds, so any time past this was without a
// core. Thread CPU time cannot tell: reading it is where the scheduler often steps in.
static const double longest_chore_ns = 100e3;

struct reader {
  const char *at, *end;
  struct profile *profile;
  json_t *index_by_key;
  struct call_group *current;  // of the last call, which the phases that follow belong to
  const char *problem;
};

static bool damaged(struct reader *reader, const char *problem) {
  if (!reader->problem) reader->problem = problem;
  return false;
}

// -1 if there is no room for another.
static int state_index(struct profile *profile, const char *name) {
  for (int i = 0; i < profile->state_count; i++) {
    if (strcmp(profile->states[i], name) == 0) return i;
  }
  if (profile->state_count == MOST_STATES || strlen(name) >= STATE_NAME_BYTES) return -1;
  memcpy(profile->states[profile->state_count], name, strlen(name) + 1);
  return profile->state_count++;
}

static bool read_shape(json_t *object, struct shape *shape) {
  if (shape_from_json(object, shape)) return false;
  shape->beta = flag_at(object, "scales_c") ? NAN : (double)flag_at(object, "reads_c");
  return true;
}

static struct call_group *group_of(struct reader *reader, json_t *call) {
  struct shape shape;
  json_t *plan = json_object_get(call, "plan");
  const size_t threads = json_array_size(json_object_get(call, "threads"));
  if (!read_shape(call, &shape) || !json_is_object(plan) || threads == 0) return NULL;
  struct profile *profile = reader->profile;
  OWNED char *key =
      format_text("%s %zu %lld %lld", shape_label(&shape).text, threads,
                  integer_at(plan, "threads_wanted"), integer_at(plan, "threads_allowed"));
  if (!json_object_get(reader->index_by_key, key)) {
    set_number(reader->index_by_key, key, (double)profile->count);
    profile->groups = grow(profile->groups, profile->count, sizeof *profile->groups);
    profile->groups[profile->count++] =
        (struct call_group){.shape = shape, .plan = json_incref(plan), .threads = (int)threads};
  }
  return &profile->groups[integer_at(reader->index_by_key, key)];
}

static double stall_in(double chore_ns) { return fmax(chore_ns - longest_chore_ns, 0); }

static void add_arrival(struct call_group *group, const json_t *worker, double plan_ns) {
  const bool asleep = flag_at(worker, "was_asleep");
  const bool fresh = plan_ns > startup_threshold_ns;
  const double arrival_ns = asleep || fresh ? arrival_when_asleep_ns : arrival_when_spinning_ns;
  const double wait_ns = number_at(json_object_get(worker, "state_ns"), "wake-up") - plan_ns;
  if (wait_ns > arrival_ns) group->late_ns += wait_ns - (asleep ? arrival_ns : 0);
  group->found_asleep += asleep;
  group->absent += !flag_at(worker, "joined");
}

// Sorts one call's waiting by cause, which cannot be done from totals.
static void add_waits(struct call_group *group, const json_t *threads) {
  const double plan_ns = number_at(json_object_get(json_array_get(threads, 0), "state_ns"), "plan");
  if (plan_ns > startup_threshold_ns) {
    group->startup_ns += plan_ns * group->threads;
  } else {
    group->planning_wait_ns += plan_ns * (group->threads - 1);
  }
  double idle_ns = 0;
  double all_idle_ns = INFINITY;  // the work was done, and the caller had not noticed
  double longest_stall_ns = 0;
  const json_t *thread;
  FOR_EACH_ITEM (thread, threads) {
    const json_t *states = json_object_get(thread, "state_ns");
    const double descheduled_ns = fmax(number_at(thread, "descheduled_ns"), 0);
    const double chores_ns = stall_in(number_at(states, "reserve") + number_at(states, "leave"));
    const double handing_out_ns = thread_index ? 0 : stall_in(number_at(states, "wake-up"));
    idle_ns += number_at(states, "idle tail");
    if (flag_at(thread, "joined")) all_idle_ns = fmin(all_idle_ns, number_at(states, "idle tail"));
    group->descheduled_ns += descheduled_ns;
    group->stalled_chores_ns += chores_ns;
    group->late_ns += handing_out_ns;
    group->page_faults += fmax(number_at(thread, "page_faults"), 0);
    longest_stall_ns = fmax(longest_stall_ns, descheduled_ns + chores_ns + handing_out_ns);
    if (thread_index > 0) add_arrival(group, thread, plan_ns);
  }
  group->stalled_idle_ns += fmin(
      idle_ns, longest_stall_ns * (group->threads - 1) + stall_in(all_idle_ns) * group->threads);
}

static bool add_call(struct reader *reader, json_t *call) {
  struct call_group *group = reader->current = group_of(reader, call);
  const double wall_ns = number_at(call, "wall_ns");
  if (!group || wall_ns < 0 || wall_ns > 1e15)
    return damaged(reader, "a call has a bad shape, plan or time");
  double state_ns[MOST_STATES] = {0};
  const json_t *thread;
  FOR_EACH_ITEM (thread, json_object_get(call, "threads")) {
    double sum_ns = 0;
    const char *name;
    const json_t *time;
    json_object_foreach (json_object_get(thread, "state_ns"), name, time) {
      const int state = state_index(reader->profile, name);
      if (state < 0 || json_number_value(time) < 0)
        return damaged(reader, "a call has a bad state");
      state_ns[state] += json_number_value(time);
      sum_ns += json_number_value(time);
    }
    if (sum_ns != wall_ns)
      return damaged(reader, "a thread's states do not sum to its call's time");
  }
  for (int state = 0; state < reader->profile->state_count; state++) {
    group->state_ns[state] += state_ns[state];
    samples_add(&group->state_samples_ns[state], state_ns[state]);
  }
  group->all_calls = ++group->calls;
  group->all_ns = group->wall_ns += wall_ns;
  add_waits(group, json_object_get(call, "threads"));
  return true;
}

static bool add_event(struct reader *reader, const json_t *event) {
  json_t *arguments = json_object_get(event, "args");
  const char *category = text_at(event, "cat");
  if (strcmp(category, "call") == 0 && json_object_get(arguments, "plan"))
    return add_call(reader, arguments);
  if (strcmp(category, "phase") != 0 || !reader->current || number_at(arguments, "cycles") <= 0)
    return true;
  const int state = state_index(reader->profile, text_at(event, "name"));
  if (state < 0) return damaged(reader, "a phase has a bad name");
  reader->current->instructions[state] += number_at(arguments, "instructions");
  reader->current->cycles[state] += number_at(arguments, "cycles");
  return true;
}

static bool take(struct reader *reader, char token) {
  while (reader->at < reader->end && *reader->at && strchr(" \t\r\n", *reader->at)) reader->at++;
  if (reader->at == reader->end || *reader->at != token) return false;
  reader->at++;
  return true;
}

static json_t *take_value(struct reader *reader) {
  json_error_t error;
  json_t *value = json_loadb(reader->at, (size_t)(reader->end - reader->at),
                             JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
  if (value) reader->at += error.position;
  return value;
}

// Events are parsed one at a time, since a whole trace would take ten times its size as a tree.
static bool read_events(struct reader *reader) {
  if (!take(reader, '[')) return false;
  if (take(reader, ']')) return true;
  do {
    json_auto_t *event = take_value(reader);
    if (!event || !add_event(reader, event)) return false;
  } while (take(reader, ','));
  return take(reader, ']');
}

static bool read_members(struct reader *reader) {
  do {
    json_auto_t *key = take_value(reader);
    if (!json_is_string(key) || !take(reader, ':')) return false;
    if (strcmp(json_string_value(key), "traceEvents") == 0) {
      if (!read_events(reader)) return false;
      continue;
    }
    json_auto_t *value = take_value(reader);
    if (!value) return false;
    if (strcmp(json_string_value(key), "gemmscope") == 0 && !reader->profile->footer) {
      reader->profile->footer = json_incref(value);
    }
  } while (take(reader, ','));
  return take(reader, '}');
}

static int by_wall_time(const void *a, const void *b) {
  const double first = ((const struct call_group *)a)->all_ns;
  const double second = ((const struct call_group *)b)->all_ns;
  return (first < second) - (first > second);
}

// Shares each shape's totals among its groups, as its kept calls are shared.
static void add_totals(struct profile *profile) {
  json_auto_t *groups_by_key = json_object();
  for (size_t i = 0; i < profile->count; i++) {
    const struct call_group *group = &profile->groups[i];
    OWNED char *key = format_text("%s %d", shape_label(&group->shape).text, group->threads);
    json_array_append_new(child_at(groups_by_key, key, json_array), json_integer((json_int_t)i));
  }
  json_t *row;
  FOR_EACH_ITEM (row, json_object_get(profile->footer, "shapes")) {
    struct call_group total = {.threads = (int)integer_at(row, "threads"),
                               .all_calls = number_at(row, "calls"),
                               .all_ns = number_at(row, "total_ns")};
    if (!read_shape(row, &total.shape)) continue;
    OWNED char *key = format_text("%s %d", shape_label(&total.shape).text, total.threads);
    const json_t *members = json_object_get(groups_by_key, key);
    const json_t *member;
    FOR_EACH_ITEM (member, members) {
      total.calls += profile->groups[json_integer_value(member)].calls;
      total.wall_ns += profile->groups[json_integer_value(member)].wall_ns;
    }
    FOR_EACH_ITEM (member, members) {
      struct call_group *group = &profile->groups[json_integer_value(member)];
      group->all_calls *= fmax(total.all_calls / total.calls, 1);
      group->all_ns *= fmax(total.all_ns / fmax(total.wall_ns, 1), 1);
    }
    if (members) continue;
    profile->groups = grow(profile->groups, profile->count, sizeof total);
    profile->groups[profile->count++] = total;
  }
}

bool profile_parse(const char *source, const char *text, size_t length, struct profile *profile) {
  json_auto_t *index_by_key = json_object();
  struct reader reader = {text, text + length, profile, index_by_key, NULL, NULL};
  if (!take(&reader, '{')) {
    return fail("%s is not a gemmscope JSON trace; record one with RUY_TRACE_FILE=NAME.json",
                source);
  }
  const bool whole = read_members(&reader);
  if (integer_at(profile->footer, "format") > TRACE_FORMAT) {
    return fail("%s has a newer trace format than this bench reads", source);
  }
  if (!whole) {
    return fail("%s is truncated or damaged near byte %td: %s", source, reader.at - text,
                reader.problem ? reader.problem : "the JSON is not valid");
  }
  if (!json_is_object(profile->footer))
    return fail("%s is JSON, but not a trace that gemmscope wrote", source);
  add_totals(profile);
  if (profile->count == 0) {
    return fail("%s holds no calls (%lld were dropped)", source,
                integer_at(profile->footer, "dropped_calls"));
  }
  qsort(profile->groups, profile->count, sizeof *profile->groups, by_wall_time);
  return true;
}

bool profile_load(const char *path, struct profile *profile) {
  size_t length;
  OWNED char *text = read_file(path, TRACE_LIMIT_MIB, &length);
  return text && profile_parse(path, text, length, profile);
}

void profile_free(struct profile *profile) {
  for (size_t i = 0; i < profile->count; i++) {
    json_decref(profile->groups[i].plan);
    for (int s = 0; s < MOST_STATES; s++) samples_free(&profile->groups[i].state_samples_ns[s]);
  }
  free(profile->groups);
  json_decref(profile->footer);
}

double profile_state_ns(const struct profile *profile, const struct call_group *group,
                        const char *state) {
  for (int i = 0; i < profile->state_count; i++) {
    if (strcmp(profile->states[i], state) == 0) return group->state_ns[i];
  }
  return 0;
}

struct label plan_label(const json_t *plan) {
  const bool lhs = flag_at(plan, "pack_lhs");
  const bool rhs = flag_at(plan, "pack_rhs");
  const char *provider = text_at(plan, "provider");
  const bool borrowed = strncmp(provider, "open", 4) == 0;
  const json_int_t pieces = integer_at(plan, "depth_pieces");
  return make_label(
      "%.12s, %.12s %lldx%lld, threads %lld%s, blocks %lld, slab depth %lld%s, packs %s",
      text_at(plan, "strategy"), text_at(plan, "isa"), integer_at(plan, "tile_rows"),
      integer_at(plan, "tile_cols"), integer_at(plan, "threads"),
      borrowed ? make_label(" (%.12s)", provider).text : "", integer_at(plan, "blocks"),
      integer_at(plan, "slab_depth"),
      pieces > 1 ? make_label(", depth split in %lld", pieces).text : "",
      lhs && rhs ? "A and B"
      : lhs      ? "A"
      : rhs      ? "B"
                 : "nothing");
}
