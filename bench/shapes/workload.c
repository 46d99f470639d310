#include "bench/shapes/workload.h"

#include <gemmscope.h>

#include "bench/shapes/top.h"
#include "bench/support/index.h"

enum { MOST_VARIANTS = 1000, UNTIMED_KINDS_SHOWN = 6 };

// The sources are read once for each combination of the listed options' values.
struct gathering {
  const struct workload_options *options;
  const char *suites;
  struct shape_text file;
  int64_t seed;
  struct texts values[FIELD_COUNT];
  size_t variants;
};

static bool add_sized(struct shape_list *list, struct shape shape, int64_t rows, int64_t depth,
                      int64_t cols) {
  shape.call.rows = rows;
  shape.call.depth = depth;
  shape.call.cols = cols;
  const char *problem = shape_complete(&shape);
  return problem ? fail("%s: %s", call_sizes_label(&shape.call).text, problem)
                 : shape_list_add(list, &shape);
}

static bool add_squares(const char *text, const struct shape *defaults, struct shape_list *list) {
  struct size_list sizes = {0};
  bool ok = sizes_parse("square", text, LARGEST_SIZE, &sizes);
  FOR_EACH (size, sizes) ok = ok && add_sized(list, *defaults, *size, *size, *size);
  free(sizes.items);
  return ok;
}

static bool add_crossed(const char *const *given, const struct shape *defaults,
                        struct shape_list *list) {
  enum { AXES = 3 };
  const char *const texts[AXES] = {given[0], given[1], defaults->call.routine ? "1" : given[2]};
  struct size_list sizes[AXES] = {{0}};
  bool ok = true;
  for (int i = 0; ok && i < AXES; i++)
    ok = !texts[i] || sizes_parse(field_names[FIELD_ROWS + i], texts[i], LARGEST_SIZE, &sizes[i]);
  for (int i = 0; ok && i < AXES; i++) {
    if (!texts[i])
      ok = fail("--%s is missing: give --rows, --depth and --cols, or --square",
                field_names[FIELD_ROWS + i]);
  }
  const size_t count = ok ? sizes[0].count * sizes[1].count * sizes[2].count : 0;
  if (count > MOST_SHAPES)
    ok = fail("the sweep has %zu shapes, past the limit of %d", count, MOST_SHAPES);
  for (size_t i = 0; ok && i < count; i++) {
    const size_t rest = i / sizes[2].count;
    ok = add_sized(list, *defaults, sizes[0].items[rest / sizes[1].count],
                   sizes[1].items[rest % sizes[1].count], sizes[2].items[i % sizes[2].count]);
  }
  for (int i = 0; i < AXES; i++) free(sizes[i].items);
  return ok;
}

static bool add_suites(const struct gathering *gathering, const struct shape *defaults,
                       struct shape_list *list) {
  struct texts names = texts_split(gathering->suites);
  bool ok = true;
  FOR_EACH (name, names)
    ok = ok && shapes_from_suite(*name, (uint64_t)gathering->seed, defaults, list);
  free(names.items);
  return ok;
}

static bool has_sizes(const struct workload_options *options) {
  return options->fields[FIELD_ROWS] || options->fields[FIELD_DEPTH] || options->fields[FIELD_COLS];
}

static bool read_sources(const struct gathering *gathering, const struct shape *defaults,
                         struct shape_list *list) {
  const struct workload_options *options = gathering->options;
  return (!has_sizes(options) || add_crossed(&options->fields[FIELD_ROWS], defaults, list)) &&
         (!options->square || add_squares(options->square, defaults, list)) &&
         (!gathering->suites || add_suites(gathering, defaults, list)) &&
         (!gathering->file.text || shapes_from_text(&gathering->file, defaults, list));
}

// `later` gets a bit for each field that is past its first value.
static bool defaults_of(const struct gathering *gathering, size_t variant, struct shape *defaults,
                        unsigned *later) {
  *defaults = shape_default();
  for (enum field field = FIELD_COUNT; field-- > 0;) {
    const struct texts *values = &gathering->values[field];
    if (!values->count) continue;
    const char *value = values->items[variant % values->count];
    *later |= (unsigned)(variant % values->count > 0) << field;
    variant /= values->count;
    const char *expected = shape_set(defaults, field, value);
    if (expected) return fail("bad --%s '%s': expected %s", field_names[field], value, expected);
  }
  defaults->stated = 0;
  return true;
}

// A shape that states a field is the same for each value of that option, and is taken once.
static bool add_variant(const struct gathering *gathering, size_t variant,
                        struct shape_list *list) {
  struct shape defaults;
  unsigned later = 0;
  if (!defaults_of(gathering, variant, &defaults, &later)) return false;
  if (variant == 0) return read_sources(gathering, &defaults, list);
  struct shape_list more = {0};
  bool ok = read_sources(gathering, &defaults, &more);
  FOR_EACH (shape, more) ok = ok && (shape->stated & later || shape_list_add(list, shape));
  shape_list_free(&more);
  return ok;
}

static void note_what_is_ignored(const struct gathering *gathering, const struct shape_list *list) {
  if (list->ignored_columns.count) {
    note("%s: these columns are ignored: %s", gathering->file.source,
         texts_join(&list->ignored_columns, ", "));
  }
  for (enum field field = 0; field < FIELD_COUNT; field++) {
    size_t own = 0;
    FOR_EACH (shape, *list) own += gathering->values[field].count && shape_states(shape, field);
    if (own)
      note("--%s does not apply to %s with a %s of their own", field_names[field],
           count_label((double)own, "shape").text, field_names[field]);
  }
}

// Batches may be a range, as sizes are.
static bool list_values(enum field field, const char *text, struct texts *values) {
  if (field != FIELD_BATCH) {
    *values = texts_split(text);
    return true;
  }
  struct size_list sizes = {0};
  const bool ok = sizes_parse(field_names[field], text, LARGEST_SIZE, &sizes);
  FOR_EACH (size, sizes) texts_add(values, "%lld", (long long)*size);
  free(sizes.items);
  return ok;
}

static bool gather(struct gathering *gathering, struct shape_list *list) {
  const struct workload_options *options = gathering->options;
  gathering->variants = 1;
  for (enum field field = FIELD_TYPE; field < FIELD_COUNT; field++) {
    if (!options->fields[field]) continue;
    if (!list_values(field, options->fields[field], &gathering->values[field])) return false;
    gathering->variants *= gathering->values[field].count;
    if (gathering->variants > MOST_VARIANTS)
      return fail("the listed options have more combinations than the limit of %d", MOST_VARIANTS);
  }
  if (options->seed && !parse_integer(options->seed, 0, INT64_MAX, &gathering->seed)) {
    return fail("bad --seed '%s': expected a whole number", options->seed);
  }
  OWNED char *text =
      options->shapes ? shapes_read_file(options->shapes, &gathering->file.length) : NULL;
  if (options->shapes && !text) return false;
  gathering->file.source = options->shapes;
  gathering->file.text = text;
  bool ok = true;
  for (size_t variant = 0; ok && variant < gathering->variants; variant++)
    ok = add_variant(gathering, variant, list);
  gathering->file.text = NULL;
  if (ok) note_what_is_ignored(gathering, list);
  return ok;
}

// A shape listed twice is timed once, with the calls of both. Where any shape has a count of
// calls, those without count once.
static void merge_repeats(struct shape_list *list, bool by_own_threads) {
  OWNED_INDEX struct index index = {0};
  bool weighted = false;
  FOR_EACH (shape, *list) weighted |= shape->calls > 0;
  size_t kept = 0;
  FOR_EACH (shape, *list) {
    if (weighted && shape->calls == 0) shape->calls = 1;
    const struct shape_key key =
        shape_key(shape, by_own_threads ? (int)shape->recorded.threads : 0, false);
    const size_t at = index_add(&index, &key, sizeof key, kept);
    if (at == kept) {
      list->items[kept++] = *shape;
    } else {
      list->items[at].calls += shape->calls;
      list->items[at].total_ns += shape->total_ns;
    }
  }
  if (kept < list->count) note("%zu repeated shapes are timed once", list->count - kept);
  list->count = kept;
}

static int by_weight(const void *a, const void *b) {
  const struct untimed *first = a;
  const struct untimed *second = b;
  const int by_time = compare_numbers(second->total_ns, first->total_ns);
  return by_time ? by_time : compare_numbers(second->operations, first->operations);
}

static void describe_untimed(struct workload *workload) {
  struct shape_list *list = &workload->shapes;
  if (!list->untimed.count) return;
  qsort(list->untimed.items, list->untimed.count, sizeof *list->untimed.items, by_weight);
  struct untimed all = {0};
  FOR_EACH (shape, *list) untimed_add(&all, untimed_shape(shape, ""));
  FOR_EACH (kind, list->untimed) untimed_add(&all, *kind);
  for (; list->untimed.count > UNTIMED_KINDS_SHOWN; list->untimed.count--) {
    untimed_add(&list->untimed.items[UNTIMED_KINDS_SHOWN - 1],
                list->untimed.items[list->untimed.count - 1]);
    list->untimed.items[UNTIMED_KINDS_SHOWN - 1].what = "other routines";
  }
  FOR_EACH (kind, list->untimed) {
    const bool by_time = all.total_ns > 0;
    const double share =
        by_time ? kind->total_ns / all.total_ns : kind->operations / fmax(all.operations, 1);
    texts_add(&workload->not_timed, "Not timed: %s of %s, %.*f%% of the %s.",
              count_label(kind->calls, "call").text, kind->what, share < 0.0995, 100 * share,
              by_time ? "logged time" : "arithmetic");
  }
}

static bool apply_trace_filter(struct shape_list *list) {
  size_t kept = 0;
  FOR_EACH (shape, *list) {
    const int selected =
        gemmscope_trace_selects(shape->call.rows, shape->call.depth, shape->call.cols);
    if (selected < 0) return false;
    if (selected) list->items[kept++] = *shape;
  }
  if (kept == 0 && list->count)
    return fail("the RUY_TRACE_FILTER variables match none of the %zu shapes", list->count);
  if (kept < list->count)
    note("the trace filter left out %zu of %zu shapes", list->count - kept, list->count);
  list->count = kept;
  return true;
}

static bool apply_shard(const char *text, struct workload *workload) {
  if (!text) return true;
  OWNED char *copy = format_text("%s", text);
  char *count = copy;
  const char *index = strsep(&count, "/");
  if (!count || !parse_integer(count, 1, MOST_SHAPES, &workload->shards) ||
      !parse_integer(index, 1, workload->shards, &workload->shard)) {
    return fail("bad --shard '%s': expected I/N with I from 1 to N, as in 2/4", text);
  }
  struct shape_list *list = &workload->shapes;
  size_t kept = 0;
  for (size_t i = (size_t)workload->shard - 1; i < list->count; i += (size_t)workload->shards)
    list->items[kept++] = list->items[i];
  if (kept == 0) note("shard %s is empty: there are only %zu shapes", text, list->count);
  list->count = kept;
  return true;
}

static bool choose_threads(const char *text, struct size_list *threads) {
  const struct label all = make_label("%d", text ? 0 : gemmscope_get_num_threads());
  if (!sizes_parse("threads", text ? text : all.text, MOST_THREADS, threads)) return false;
  bool seen[MOST_THREADS + 1] = {false};
  size_t kept = 0;
  FOR_EACH (count, *threads) {
    if (!seen[*count]) threads->items[kept++] = *count;
    seen[*count] = true;
  }
  threads->count = kept;
  return true;
}

bool workload_make(const struct workload_options *options, const char *default_suite, bool is_list,
                   struct workload *workload) {
  *workload = (struct workload){.is_sweep = has_sizes(options) || options->square};
  const bool has_source = options->suite || options->shapes || workload->is_sweep;
  struct gathering gathering = {
      .options = options, .seed = 1, .suites = has_source ? options->suite : default_suite};
  struct shape_list *list = &workload->shapes;
  const bool gathered =
      choose_threads(options->threads, &workload->threads) && gather(&gathering, list);
  for (enum field field = 0; field < FIELD_COUNT; field++) free(gathering.values[field].items);
  if (!gathered) return false;
  workload->is_default = !has_source;
  workload->has_own_threads = !options->threads;
  merge_repeats(list, workload->has_own_threads);
  describe_untimed(workload);
  FOR_EACH (shape, *list) {
    if (shape->call.prepacked[LHS] && shape->call.prepacked[RHS] && !is_list)
      return fail("%s: bench prepacks a or b, and not both", shape_label(shape).text);
  }
  if (!list->count && !is_list)
    return fail("%s has no call that can be timed. %s", options->shapes,
                texts_join(&workload->not_timed, " "));
  if (workload_case_count(workload) > MOST_SHAPES)
    return fail("shapes times thread counts is past the limit of %d", MOST_SHAPES);
  if (!apply_trace_filter(list) || !top_apply(options->top, is_list, workload) ||
      !apply_shard(options->shard, workload))
    return false;
  FOR_EACH (sentence, workload->not_timed) note("%s", *sentence);
  return true;
}

void workload_free(struct workload *workload) {
  shape_list_free(&workload->shapes);
  free(workload->threads.items);
  free(workload->not_timed.items);
}
