// The self-contained page: page.html, with the style, the script and the data put in.
#include "bench/formats/explanation_text.h"
#include "bench/formats/formats.h"
#include "bench/formats/json.h"
#include "bench/formats/text.h"
#include "bench/results/summary.h"

static json_t *page_explanation(const struct run *run, const struct result *result,
                                const struct speed *speed) {
  const double time_ns = result_call_ns(result, speed);
  struct texts trials = trial_sentences(speed->explanation);
  json_t *json =
      json_pack("{so so so sf ss}", "method", text_to_json(method_sentence(speed)), "gap",
                text_to_json(result_gap(run, result, speed)), "trials", texts_to_json(&trials),
                "time_ns", time_ns, "time", time_label(result_unit(run, result), time_ns).text);
  free(trials.items);
  explanation_to_json(json, speed->explanation);
  return json;
}

static json_t *phase_colours_to_json(void) {
  json_t *json = json_object();
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
    json_object_set_new(json, phase_styles[phase].name, json_string(phase_styles[phase].colour));
  return json;
}

static json_t *page_speed(const struct run *run, const struct result *result,
                          const struct speed *speed) {
#define SPEED(key, name) OPTIONAL(struct speed, key, name)
  static const struct member members[] = {SPEED("gflops", gflops.value),
                                          SPEED("gflops_low", gflops.low),
                                          SPEED("gflops_high", gflops.high),
                                          SPEED("ratio", ratio.value),
                                          SPEED("ratio_low", ratio.low),
                                          SPEED("ratio_high", ratio.high),
                                          {NULL}};
  if (speed->status != STATUS_TIMED) return json_pack("{ss}", "failure", speed_failure(speed));
  json_t *json = json_pack("{ss sf}", "caveat", caveat_label(run, result, speed).text, "time_ns",
                           result_call_ns(result, speed));
  members_to_json(json, members, speed);
  if (speed->explanation)
    json_object_set_new(json, "explanation", page_explanation(run, result, speed));
  return json;
}

// What the page needs of a result, which is not its raw samples.
static json_t *page_result(const struct run *run, const struct result *result) {
#define RESULT(key, name) OPTIONAL(struct result, key, name)
  static const struct member members[] = {
      RESULT("name", shape.name),        RESULT("rows", shape.call.rows),
      RESULT("depth", shape.call.depth), RESULT("cols", shape.call.cols),
      RESULT("batch", shape.call.batch), RESULT("calls", shape.calls),
      RESULT("threads", threads),        {NULL}};
  json_t *libraries = json_object();
  FOR_EACH (speed, result->speeds)
    json_object_set_new(libraries, speed->library, page_speed(run, result, speed));
  json_t *row = json_pack(
      "{sf ss ss sf so}", "intensity",
      call_operations(&result->shape.call) / compulsory_bytes(&result->shape.call), "label",
      shape_label(&result->shape).text, "type", call_element(&result->shape.call)->name,
      "peak_share", fmin(result_peak_share(run, result), 1e9), "libraries", libraries);
  members_to_json(row, members, result);
  const struct speed *best = result_best_peer(run, result);
  if (best) json_object_set_new(row, "best", text_to_json(best->library));
  if (result->breakdown)
    json_object_set_new(row, "breakdown_ns", breakdown_to_json(result->breakdown));
  return row;
}

static json_t *page_trend(const struct trend *trend) {
  json_t *points = json_array();
  FOR_EACH (point, trend->points) {
    json_array_append_new(points, json_pack("[i f f f b]", (int)point->step, point->level,
                                            point->low, point->high, point->is_regression));
  }
  json_t *json = json_pack("{so so}", "label", text_to_json(trend->label), "points", points);
  if (trend->drift.change > 0)
    json_object_set_new(json, "drift",
                        json_pack("[i i]", (int)trend->drift.from, (int)trend->drift.to));
  return json;
}

static json_t *page_history(const struct history *history) {
  json_t *commits = json_array();
  json_t *trends = json_array();
  for (size_t at = 0; at < history->count; at++) {
    json_array_append_new(commits,
                          json_pack("{so so}", "name", text_to_json(history_step_name(history, at)),
                                    "summary", summary_to_json(&history->items[at].run)));
  }
  FOR_EACH (trend, history->trends) json_array_append_new(trends, page_trend(trend));
  return json_pack("{so so so ss}", "commits", commits, "trends", trends, "findings",
                   texts_to_json(&history->findings), "no_findings", no_findings_sentence(history));
}

static json_t *page_data(const struct history *history) {
#define RUN(name) OPTIONAL(struct run, #name, name)
  static const struct member members[] = {RUN(subject),      RUN(commit),   RUN(date),
                                          RUN(command),      RUN(findings), RUN(interrupted),
                                          RUN(timeline_svg), {NULL}};
  const struct run *run = &history_latest(history)->run;
  json_t *results = json_array();
  json_t *libraries = json_object();
  FOR_EACH (result, run->results) json_array_append_new(results, page_result(run, result));
  FOR_EACH (library, run->libraries)
    json_object_set_new(libraries, library->name,
                        text_to_json(library_line(library) + strlen(library->name) + 2));
  struct texts sentences = summary_sentences(run, NULL);
  json_t *data =
      json_pack("{so so so so so so}", "machine", machine_to_json(&run->machine), "libraries",
                libraries, "results", results, "history", page_history(history), "sentences",
                texts_to_json(&sentences), "state_colours", state_colours_to_json());
  sentences.count = 0;
  summary_add_caveats(run, &sentences);
  json_object_set_new(data, "caveats", texts_to_json(&sentences));
  free(sentences.items);
  json_object_set_new(data, "phase_colours", phase_colours_to_json());
  json_object_set_new(data, "summary", summary_to_json(run));
  members_to_json(data, members, run);
  return data;
}

// With no "<" left in it, no text can end the script element.
static int write_escaped(const char *bytes, size_t length, void *file) {
  for (size_t i = 0; i < length; i++) {
    if (bytes[i] == '<') {
      fputs("\\u003c", file);
    } else {
      fputc(bytes[i], file);
    }
  }
  return 0;
}

void write_page(FILE *file, const void *history) {
  const char *rest = embedded_file("page.html");
  for (const char *open; (open = strstr(rest, "{{"));) {
    const char *close = strstr(open, "}}");
    const struct label name = make_label("%.*s", (int)(close - open - 2), open + 2);
    fwrite(rest, 1, (size_t)(open - rest), file);
    if (strcmp(name.text, "data") == 0) {
      json_auto_t *data = page_data(history);
      json_dump_callback(data, write_escaped, file, JSON_COMPACT | JSON_REAL_PRECISION(5));
    } else {
      fputs(embedded_file(name.text), file);
    }
    rest = close + 2;
  }
  fputs(rest, file);
}
