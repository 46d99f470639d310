// gemmscope's own speeds, in the formats that benchmark trackers read.
#include "bench/report/outputs.h"
#include "bench/results/document.h"

static void dump(FILE *file, const json_t *json) {
  json_dumpf(json, file, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
  fputc('\n', file);
}

// A repetition is a process, since rounds within one are not independent.
static void write_gbench(FILE *file, const void *document) {
  json_auto_t *out = json_pack("{s{ss ss} s[]}", "context", "date", text_at(document, "date"),
                               "executable", "bench", "benchmarks");
  const json_t *result;
  FOR_EACH_ITEM (result, json_object_get(document, "results")) {
    const json_t *ours = result_speed(result, OURS);
    const json_t *times = json_object_get(ours, "process_ns");
    const size_t count = json_array_size(times) ? json_array_size(times) : ours != NULL;
    const struct label name = result_label(result);
    for (size_t i = 0; i < count; i++) {
      const double real_ns = json_array_size(times) ? json_number_value(json_array_get(times, i))
                                                    : result_call_ns(result, OURS);
      const json_t *cpu = json_array_get(json_object_get(ours, "process_cpu_ns"), i);
      json_array_append_new(json_object_get(out, "benchmarks"),
                            json_pack("{ss ss ss si si sf sf ss}", "name", name.text, "run_name",
                                      name.text, "run_type", "iteration", "repetitions", (int)count,
                                      "repetition_index", (int)i, "real_time", real_ns, "cpu_time",
                                      cpu ? json_number_value(cpu) : real_ns, "time_unit", "ns"));
    }
  }
  dump(file, out);
}

// Every verified measure of a result: its speed, and its ratio to each peer.
static json_t *measures_of(const json_t *result) {
  json_t *measures = json_object();
  const char *name;
  const json_t *entry;
  json_object_foreach (json_object_get(result, "libraries"), name, entry) {
    const bool is_ours = strcmp(name, OURS) == 0;
    const char *key = is_ours ? "gflops" : "ratio";
    const double value = number_at(entry, key);
    if (!result_speed(result, OURS) || !flag_at(entry, "verified") || value == 0) continue;
    const double low = number_at(entry, make_label("%s_low", key).text);
    const double high = number_at(entry, make_label("%s_high", key).text);
    OWNED char *measure = is_ours ? format_text("gflops") : format_text("ratio-to-%s", name);
    json_object_set_new(measures, measure,
                        json_pack("{sf sf sf}", "value", value, "lower_value",
                                  low > 0 ? low : value, "upper_value", high > 0 ? high : value));
  }
  return measures;
}

static void write_github_action(FILE *file, const void *document) {
  json_auto_t *out = json_array();
  const json_t *result;
  FOR_EACH_ITEM (result, json_object_get(document, "results")) {
    json_auto_t *measures = measures_of(result);
    const char *measure;
    const json_t *m;
    json_object_foreach (measures, measure, m) {
      const bool is_speed = strcmp(measure, "gflops") == 0;
      const double half_width = (number_at(m, "upper_value") - number_at(m, "lower_value")) / 2;
      json_array_append_new(
          out,
          json_pack("{s s++ ss sf ss}", "name", result_label(result).text, is_speed ? "" : " ",
                    is_speed ? "" : measure, "unit", is_speed ? "GFLOP/s" : "x", "value",
                    number_at(m, "value"), "range", make_label("\u00b1 %.3g", half_width).text));
    }
  }
  dump(file, out);
}

static void write_bencher(FILE *file, const void *document) {
  json_auto_t *out = json_object();
  const json_t *result;
  FOR_EACH_ITEM (result, json_object_get(document, "results")) {
    if (result_speed(result, OURS))
      json_object_set_new(out, result_label(result).text, measures_of(result));
  }
  dump(file, out);
}

file_writer *export_writer(const char *format) {
  if (strcmp(format, "gbench") == 0) return write_gbench;
  if (strcmp(format, "github-action") == 0) return write_github_action;
  return strcmp(format, "bencher") == 0 ? write_bencher : NULL;
}
