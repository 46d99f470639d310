// Reads a Chrome trace as a stream of events, since a whole one would take ten times its size as a
// tree.
#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "bench/formats/fields.h"
#include "bench/formats/formats.h"

enum { FORMAT = 1, FILE_LIMIT_MIB = 1024, MOST_DEPTH = 64, MOST_THREADS = 1024 };

enum place {
  OUTSIDE,
  TOP,
  EVENTS,
  EVENT,
  ARGUMENTS,
  PLAN,
  THREADS,
  THREAD,
  STATES,
  FOOTER,
  TOTALS,
  TOTAL,
  UNLISTED,
  ELSEWHERE
};

// The object or array under this key, or with no key any item, is that place.
static const struct {
  const char *key;
  enum place from, to;
} paths[] = {
    {NULL, OUTSIDE, TOP},       {"traceEvents", TOP, EVENTS}, {NULL, EVENTS, EVENT},
    {"args", EVENT, ARGUMENTS}, {"plan", ARGUMENTS, PLAN},    {"threads", ARGUMENTS, THREADS},
    {NULL, THREADS, THREAD},    {"state_ns", THREAD, STATES}, {"gemmscope", TOP, FOOTER},
    {"shapes", FOOTER, TOTALS}, {NULL, TOTALS, TOTAL},        {"other_shapes", FOOTER, UNLISTED},
};

// What one event, or one row of totals, has said so far. Keys may come in any order.
struct entry {
  struct label category, name;
  struct traced_call call;
  double duration_us, instructions, cycles;
  struct shape_total total;
  bool reads_dst, scales_dst, has_plan, has_bad_shape;
  int thread_count;
};

#define ENTRY(key, name) MEMBER(struct entry, key, name)
static const struct member argument_members[] = {ENTRY("call", call.number),
                                                 ENTRY("wall_ns", call.wall_ns),
                                                 ENTRY("misaligned_a", call.misaligned[LHS]),
                                                 ENTRY("misaligned_b", call.misaligned[RHS]),
                                                 ENTRY("misaligned_c", call.misaligned[DST]),
                                                 ENTRY("subnormals", call.met_subnormals),
                                                 ENTRY("instructions", instructions),
                                                 ENTRY("cycles", cycles),
                                                 ENTRY("reads_c", reads_dst),
                                                 ENTRY("scales_c", scales_dst),
                                                 {NULL}};
static const struct member total_members[] = {
    ENTRY("threads", total.threads),   ENTRY("calls", total.calls),
    ENTRY("total_ns", total.total_ns), ENTRY("reads_c", reads_dst),
    ENTRY("scales_c", scales_dst),     {NULL}};

#define THREAD(name) MEMBER(struct traced_thread, #name, name)
static const struct member thread_members[] = {
    THREAD(joined), THREAD(was_asleep), THREAD(descheduled_ns), THREAD(page_faults), {NULL}};

static const struct member footer_members[] = {
    MEMBER(struct profile, "dropped_calls", dropped_calls),
    MEMBER(struct profile, "counters", counters),
    {NULL}};
static const struct member unlisted_members[] = {MEMBER(struct profile, "calls", unlisted_calls),
                                                 MEMBER(struct profile, "total_ns", unlisted_ns),
                                                 {NULL}};

struct reader {
  struct profile *profile;
  enum place places[MOST_DEPTH];
  int depth;
  char key[32];
  struct entry entry;
  struct traced_thread threads[MOST_THREADS];
  struct call_group *current;  // of the last call, which the phases that follow belong to
  int current_thread;
  struct shape_totals totals;
  double format;
  bool has_footer;
  const char *problem;
};

static int damaged(struct reader *reader, const char *problem) {
  reader->problem = problem;
  return false;
}

static enum state state_named(const char *name) {
  enum state state = 0;
  while (state < STATE_COUNT && strcmp(state_styles[state].name, name) != 0) state++;
  return state;
}

static void copy_text(char *out, size_t size, const unsigned char *text, size_t length) {
  *(char *)mempcpy(out, text, length < size ? length : size - 1) = '\0';
}

static void set_shape_field(struct reader *reader, const char *text) {
  for (enum field field = FIELD_ROWS; field <= FIELD_LDC; field++) {
    if (strcmp(reader->key, field_names[field]) != 0) continue;
    reader->entry.has_bad_shape |= shape_set(&reader->entry.call.shape, field, text) != NULL;
  }
}

static void set_member(const struct member *members, void *object, const char *key,
                       const char *text) {
  const struct member *member = member_named(members, key);
  if (member) member_set_text(member, object, text);
  if (member && member->kind != MEMBER_TEXT)
    member_set_number(member, object, fmax(strtod(text, NULL), 0));
}

static int on_text(void *context, const unsigned char *bytes, size_t length) {
  struct reader *reader = context;
  struct entry *entry = &reader->entry;
  const enum place place = reader->places[reader->depth];
  const char *key = reader->key;
  struct label value;
  copy_text(value.text, sizeof value.text, bytes, length);
  if (place == EVENT && strcmp(key, "cat") == 0) entry->category = value;
  if (place == EVENT && strcmp(key, "name") == 0) entry->name = value;
  if (place == EVENT && strcmp(key, "dur") == 0) entry->duration_us = strtod(value.text, NULL);
  if (place == ARGUMENTS || place == TOTAL) set_shape_field(reader, value.text);
  if (place == ARGUMENTS || place == TOTAL)
    set_member(place == TOTAL ? total_members : argument_members, entry, key, value.text);
  if (place == PLAN) set_member(plan_members, &entry->call.plan, key, value.text);
  if (place == THREAD)
    set_member(thread_members, &reader->threads[entry->thread_count - 1], key, value.text);
  if (place == FOOTER) set_member(footer_members, reader->profile, key, value.text);
  if (place == FOOTER && strcmp(key, "format") == 0) reader->format = strtod(value.text, NULL);
  if (place == UNLISTED) set_member(unlisted_members, reader->profile, key, value.text);
  if (place != STATES) return true;
  const double time_ns = strtod(value.text, NULL);
  if (state_named(key) == STATE_COUNT || !(time_ns >= 0))
    return damaged(reader, "a call has a bad state");
  reader->threads[entry->thread_count - 1].state_ns[state_named(key)] = time_ns;
  return true;
}

static int on_number(void *context, const char *text, size_t length) {
  return on_text(context, (const unsigned char *)text, length);
}
static int on_flag(void *context, int flag) { return on_number(context, flag ? "1" : "0", 1); }

static int on_key(void *context, const unsigned char *key, size_t length) {
  struct reader *reader = context;
  copy_text(reader->key, sizeof reader->key, key, length);
  return true;
}

static int on_open(void *context) {
  struct reader *reader = context;
  if (reader->depth + 1 == MOST_DEPTH) return damaged(reader, "it is nested too deeply");
  enum place place = ELSEWHERE;
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    if (paths[i].from == reader->places[reader->depth] &&
        (!paths[i].key || strcmp(paths[i].key, reader->key) == 0))
      place = paths[i].to;
  }
  reader->places[++reader->depth] = place;
  struct entry *entry = &reader->entry;
  if (place == EVENT || place == TOTAL)
    *entry = (struct entry){.call = {.shape = shape_default(), .plan = {"", "", ""}}};
  entry->has_plan |= place == PLAN;
  reader->has_footer |= place == FOOTER;
  reader->profile->has_totals |= place == TOTALS;
  if (place != THREAD) return true;
  if (entry->thread_count == MOST_THREADS) return damaged(reader, "a call has too many threads");
  reader->threads[entry->thread_count++] = (struct traced_thread){0};
  return true;
}

static bool finish_shape(struct entry *entry) {
  struct call *call = &entry->call.shape.call;
  call->beta = scalar_kind(entry->scales_dst ? 2 : entry->reads_dst);
  return !entry->has_bad_shape && call->rows && call->depth && call->cols &&
         !shape_complete(&entry->call.shape);
}

static int add_call(struct reader *reader) {
  struct entry *entry = &reader->entry;
  struct traced_call *call = &entry->call;
  if (!finish_shape(entry) || entry->thread_count == 0 || call->wall_ns > 1e15)
    return damaged(reader, "a call has a bad shape, plan or time");
  call->plan.threads = entry->thread_count;
  call->threads = reader->threads;
  for (int t = 0; t < entry->thread_count; t++) {
    double sum_ns = 0;
    for (enum state state = 0; state < STATE_COUNT; state++)
      sum_ns += reader->threads[t].state_ns[state];
    if (sum_ns != call->wall_ns)
      return damaged(reader, "a thread's states do not sum to its call's time");
  }
  reader->current = profile_add_call(reader->profile, call);
  reader->current_thread = 0;
  return true;
}

static int add_event(struct reader *reader) {
  const struct entry *entry = &reader->entry;
  if (strcmp(entry->category.text, "call") == 0 && entry->has_plan) return add_call(reader);
  reader->current_thread += strcmp(entry->category.text, "worker") == 0;
  if (strcmp(entry->category.text, "phase") != 0 || !reader->current) return true;
  const enum state state = state_named(entry->name.text);
  if (state == STATE_COUNT) return damaged(reader, "a phase has a bad name");
  profile_add_span(reader->current, reader->current_thread, state, entry->duration_us * 1000);
  reader->current->instructions[state] += entry->instructions;
  reader->current->cycles[state] += entry->cycles;
  return true;
}

static int on_close(void *context) {
  struct reader *reader = context;
  const enum place place = reader->places[reader->depth--];
  if (place == TOTAL && finish_shape(&reader->entry)) {
    reader->entry.total.shape = reader->entry.call.shape;
    APPEND(&reader->totals, reader->entry.total);
  }
  return place != EVENT || add_event(reader);
}

bool profile_parse(const char *source, const char *text, size_t length, struct profile *profile) {
  static const yajl_callbacks callbacks = {.yajl_boolean = on_flag,
                                           .yajl_number = on_number,
                                           .yajl_string = on_text,
                                           .yajl_start_map = on_open,
                                           .yajl_map_key = on_key,
                                           .yajl_end_map = on_close,
                                           .yajl_start_array = on_open,
                                           .yajl_end_array = on_close};
  if (text[strspn(text, " \t\r\n")] != '{') {
    return fail("%s is not a gemmscope JSON trace; record one with RUY_TRACE_FILE=NAME.json",
                source);
  }
  OWNED struct reader *reader = allocate(1, sizeof *reader);
  reader->profile = profile;
  profile->counters = keep("");
  yajl_handle parser = yajl_alloc(&callbacks, NULL, reader);
  const bool parsed = yajl_parse(parser, (const unsigned char *)text, length) == yajl_status_ok;
  const size_t consumed = yajl_get_bytes_consumed(parser);
  const bool whole = parsed && yajl_complete_parse(parser) == yajl_status_ok;
  yajl_free(parser);
  profile_finish(profile, &reader->totals);
  free(reader->totals.items);
  if (reader->format > FORMAT)
    return fail("%s has a newer trace format than this bench reads", source);
  if (!whole) {
    return fail("%s is truncated or damaged near byte %zu: %s", source, consumed,
                reader->problem ? reader->problem : "the JSON is not valid");
  }
  if (!reader->has_footer) return fail("%s is JSON, but not a trace that gemmscope wrote", source);
  return profile->count ||
         fail("%s holds no calls (%" PRId64 " were dropped)", source, profile->dropped_calls);
}

bool profile_load(const char *path, struct profile *profile) {
  size_t length;
  OWNED char *text = read_file(path, FILE_LIMIT_MIB, &length);
  return text && profile_parse(path, text, length, profile);
}
