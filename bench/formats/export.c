// The subject's speeds, in the formats that benchmark trackers read. A tracker cannot show doubt,
// so an unstable timing is left out.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"

static void dump(FILE *file, const json_t *json) {
  json_dumpf(json, file, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
  fputc('\n', file);
}

static const struct speed *steady_subject(const struct run *run, const struct result *result) {
  const struct speed *speed = result_speed(result, run->subject);
  if (speed && speed->unstable)
    note("%s is not exported: %s", result_label(result).text, speed->problem);
  return speed && !speed->unstable ? speed : NULL;
}

struct repetitions {
  struct label name;
  int family;
  struct samples times_ns[2];  // real, and of all threads
};

static json_t *add_row(json_t *benchmarks, const struct repetitions *all, const char *suffix,
                       double real, double cpu) {
  json_t *row = json_pack(
      "{ss++ si si ss ss si si si sf sf ss}", "name", all->name.text, *suffix ? "_" : "", suffix,
      "family_index", all->family, "per_family_instance_index", 0, "run_name", all->name.text,
      "run_type", *suffix ? "aggregate" : "iteration", "repetitions", (int)all->times_ns->count,
      "threads", 1, "iterations", *suffix ? (int)all->times_ns->count : 1, "real_time", real,
      "cpu_time", cpu, "time_unit", "ns");
  json_array_append_new(benchmarks, row);
  return row;
}

static void add_aggregates(json_t *benchmarks, const struct repetitions *all) {
  enum { MEAN, MEDIAN, STDDEV, CV, AGGREGATES };
  static const char *const names[AGGREGATES] = {"mean", "median", "stddev", "cv"};
  double values[2][AGGREGATES] = {{0}};
  for (int kind = 0; kind < 2; kind++) {
    const struct samples times = all->times_ns[kind];
    double *of = values[kind];
    FOR_EACH (ns, times) of[MEAN] += *ns / (double)times.count;
    FOR_EACH (ns, times) of[STDDEV] += pow(*ns - of[MEAN], 2) / (double)(times.count - 1);
    of[MEDIAN] = median_of(times.items, times.count);
    of[STDDEV] = sqrt(of[STDDEV]);
    of[CV] = of[STDDEV] / of[MEAN];
  }
  for (int i = 0; i < AGGREGATES; i++) {
    json_t *row = add_row(benchmarks, all, names[i], values[0][i], values[1][i]);
    json_object_set_new(row, "aggregate_name", json_string(names[i]));
    json_object_set_new(row, "aggregate_unit", json_string(i == CV ? "percentage" : "time"));
  }
}

// A repetition is a process, since rounds within one are not independent.
static void add_repetitions(json_t *benchmarks, int family, const struct result *result,
                            const struct speed *speed) {
  struct repetitions all = {.name = result_label(result), .family = family};
  for (size_t i = 0; i == 0 || i < speed->process_ns.count; i++) {
    const double real_ns =
        speed->process_ns.count ? speed->process_ns.items[i] : result_call_ns(result, speed);
    samples_add(&all.times_ns[0], real_ns);
    samples_add(&all.times_ns[1], i < speed->process_cpu_ns.count
                                      ? speed->process_cpu_ns.items[i]
                                      : real_ns * fmax(speed->threads_used, 1));
  }
  for (size_t i = 0; i < all.times_ns->count; i++) {
    json_t *row = add_row(benchmarks, &all, "", all.times_ns[0].items[i], all.times_ns[1].items[i]);
    json_object_set_new(row, "repetition_index", json_integer((json_int_t)i));
  }
  if (all.times_ns->count > 1) add_aggregates(benchmarks, &all);
  for (int kind = 0; kind < 2; kind++) samples_free(&all.times_ns[kind]);
}

static void write_gbench(FILE *file, const void *content) {
  const struct run *run = content;
  json_t *context = json_pack("{so ss so}", "date", text_to_json(run->date), "executable", "bench",
                              "subject", text_to_json(run->subject));
  FOR_EACH (library, run->libraries) {
    const char *conditions = library_conditions(library);
    if (*conditions)
      json_object_set_new(context, keep_format("settings of %s", library->name),
                          text_to_json(conditions));
  }
  json_t *benchmarks = json_array();
  FOR_EACH (result, run->results) {
    const struct speed *speed = steady_subject(run, result);
    if (speed) add_repetitions(benchmarks, (int)(result - run->results.items), result, speed);
  }
  json_auto_t *out = json_pack("{so so}", "context", context, "benchmarks", benchmarks);
  dump(file, out);
}

struct measures {
  struct measure {
    const char *name, *conditions;
    struct estimate estimate;
  } * items;
  size_t count;
};

static void add_measure(struct measures *measures, const char *name, struct estimate e,
                        const struct library_record *library) {
  APPEND(measures, (struct measure){name, library_conditions(library), estimate_bounded(e)});
}

// The subject's speed, and then its ratios.
static struct measures measures_of(const struct run *run, const struct result *result) {
  struct measures measures = {0};
  const struct speed *subject = steady_subject(run, result);
  if (!subject) return measures;
  add_measure(&measures, "gflops", subject->gflops, run_library(run, run->subject));
  FOR_EACH (speed, result->speeds) {
    if (!result_has_sound_ratio(run, result, speed->library)) continue;
    add_measure(&measures, keep_format("ratio-to-%s", speed->library), speed->ratio,
                run_library(run, speed->library));
  }
  const struct speed *best = result->speeds.count > 2 ? result_best_peer(run, result) : NULL;
  if (best) add_measure(&measures, "ratio-to-best", best->ratio, run_library(run, best->library));
  return measures;
}

static void write_github_action(FILE *file, const void *content) {
  const struct run *run = content;
  json_auto_t *out = json_array();
  FOR_EACH (result, run->results) {
    struct measures measures = measures_of(run, result);
    FOR_EACH (m, measures) {
      const bool is_speed = m == measures.items;
      json_t *row = json_pack(
          "{s s++ ss sf ss}", "name", result_label(result).text, is_speed ? "" : " ",
          is_speed ? "" : m->name, "unit", is_speed ? "GFLOP/s" : "x", "value", m->estimate.value,
          "range", make_label("\u00b1 %.3g", (m->estimate.high - m->estimate.low) / 2).text);
      if (*m->conditions) json_object_set_new(row, "extra", text_to_json(m->conditions));
      json_array_append_new(out, row);
    }
    free(measures.items);
  }
  dump(file, out);
}

// This format has no place for text, so settings are named on standard error.
static void write_bencher(FILE *file, const void *content) {
  const struct run *run = content;
  json_auto_t *out = json_object();
  FOR_EACH (library, run->libraries) {
    if (*library_conditions(library)) note("%s: %s", library->name, library_conditions(library));
  }
  FOR_EACH (result, run->results) {
    struct measures measures = measures_of(run, result);
    json_auto_t *row = json_object();
    FOR_EACH (m, measures) {
      json_object_set_new(row, m->name,
                          json_pack("{sf sf sf}", "value", m->estimate.value, "lower_value",
                                    m->estimate.low, "upper_value", m->estimate.high));
    }
    if (measures.count) json_object_set(out, result_label(result).text, row);
    free(measures.items);
  }
  dump(file, out);
}

file_writer *export_writer(const char *format) {
  if (strcmp(format, "gbench") == 0) return write_gbench;
  if (strcmp(format, "github-action") == 0) return write_github_action;
  return strcmp(format, "bencher") == 0 ? write_bencher : NULL;
}
