// A run's Chrome trace: each library is a process, whose calls of one shape start together. The
// tracer's own events follow.
#include <unistd.h>

#include "bench/formats/formats.h"
#include "bench/formats/json.h"

static const char opening[] = "{\"traceEvents\":[";

struct writer {
  FILE *file;
  const char *separator;
  int process;
};

static void write_event(struct writer *writer, int thread, json_t *event) {
  json_object_set_new(event, "pid", json_integer(writer->process));
  json_object_set_new(event, "tid", json_integer(thread + 1));
  fputs(writer->separator, writer->file);
  writer->separator = ",\n";
  json_dumpf(event, writer->file, JSON_COMPACT);
  json_decref(event);
}

static void write_name(struct writer *writer, int thread, const char *what, const char *name) {
  write_event(
      writer, thread,
      json_pack("{ss ss s{so}}", "ph", "M", "name", what, "args", "name", text_to_json(name)));
}

// Multiples of 2^-12 us add up exactly, so that slices nest in a viewer.
static double exact_us(double ns) { return round(ns / 1000 * 4096) / 4096; }

static void write_slice(struct writer *writer, int thread, const char *name, double start_ns,
                        double end_ns) {
  const double duration_us = exact_us(end_ns) - exact_us(start_ns);
  if (duration_us <= 0) return;
  write_event(writer, thread,
              json_pack("{ss ss ss sf sf}", "ph", "X", "cat", "scope", "name", name, "ts",
                        exact_us(start_ns), "dur", duration_us));
}

// A slice has one name, so a stretch of several phases is divided among them.
static void write_call(struct writer *writer, const struct result *result,
                       const struct speed *speed, double start_ns) {
  const struct explanation *found = speed->explanation;
  const double call_ns = result_call_ns(result, speed);
  for (int thread = 0; thread < found->threads; thread++) {
    write_name(writer, thread, "thread_name", make_label("thread %d", thread).text);
    write_slice(writer, thread,
                keep_format("%s, %s", result_label(result).text, timeline_labels[found->origin]),
                start_ns, start_ns + call_ns);
  }
  FOR_EACH (stretch, found->timeline) {
    double from = fmin(stretch->start, 1);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
      const double to = fmin(from + (stretch->end - stretch->start) * stretch->shares[phase],
                             fmin(stretch->end, 1));
      write_slice(writer, stretch->thread, phase_styles[phase].name, start_ns + call_ns * from,
                  start_ns + call_ns * to);
      from = to;
    }
  }
}

static void write_library(struct writer *writer, const struct run *run, const char *library) {
  const char *origin = NULL;
  double start_ns = 0;
  FOR_EACH (result, run->results) {
    double longest_ns = 0;
    FOR_EACH (speed, result->speeds) {
      if (!explanation_has_phases(speed->explanation)) continue;
      longest_ns = fmax(longest_ns, result_call_ns(result, speed));
      if (speed->library != library) continue;
      origin = speed->explanation->origin == TIMELINE_TRACED ? "one traced call of each shape"
                                                             : "folded from samples";
      write_call(writer, result, speed, start_ns);
    }
    start_ns += 1.25 * longest_ns;
  }
  if (origin) write_name(writer, 0, "process_name", keep_format("%s (%s)", library, origin));
}

void write_chrome_trace(FILE *file, const void *content) {
  const struct run_traces *traces = content;
  struct writer writer = {.file = file, .separator = "\n", .process = getpid()};
  fputs(opening, file);
  FOR_EACH (library, traces->run->libraries) {
    writer.process++;
    write_library(&writer, traces->run, library->name);
  }
  if (traces->engines_text) {
    fprintf(file, "%s%s", *writer.separator == ',' ? "," : "",
            traces->engines_text + strlen(opening));
  } else {
    fputs("\n],\"displayTimeUnit\":\"ns\"}\n", file);
  }
}
