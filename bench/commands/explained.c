// After the timing: traces the engine, samples the other libraries, and explains and draws them.
#include "bench/commands/session.h"
#include "bench/explain/examine.h"
#include "bench/formats/explanation_text.h"
#include "bench/formats/formats.h"

// For trying changes to one library's call of one shape, unless --time is longer.
static const double least_allowance_s = 2;

file_writer *trace_writer_for(const char *path) {
  const char *extension = path ? strrchr(path, '.') : NULL;
  if (!extension || !is_one_of(extension, ".svg .json")) return NULL;
  return is_one_of(extension, ".svg") ? write_picture : write_chrome_trace;
}

static const char *options_to_time(const struct session *session, const struct peer *peer) {
  struct texts words = {0};
  if (peer != session->engine) texts_add(&words, "--subject %s", shell_word(peer_argument(peer)));
  texts_add(&words, "--vs none");
  if (session->workload.rotate_bytes) texts_add(&words, "--cold");
  if (session->options->as_shipped) texts_add(&words, "--as-shipped");
  const char *prefix = keep_format("%s:", peer->name);
  FOR_EACH (setting, session->options->environment) {
    if (strncmp(*setting, prefix, strlen(prefix)) == 0)
      texts_add(&words, "--env %s", shell_word(*setting));
  }
  const char *options = texts_join(&words, " ");
  free(words.items);
  return options;
}

// A result has the peers' speeds in their order.
static void examine_result(struct session *session, struct result *result,
                           const struct call_group *traced) {
  for (size_t i = 0; i < result->speeds.count && !interruption(); i++) {
    struct speed *speed = &result->speeds.items[i];
    struct peer *peer = &session->peers.items[i];
    if (speed->status != STATUS_TIMED) continue;
    progress("looking at %s on %s", peer->name, call_sizes_label(&result->shape.call).text);
    speed->explanation = examine(
        &(struct examination){.patient = {.peer = peer,
                                          .shape = &result->shape,
                                          .threads = result->threads,
                                          .rotate_bytes = session->workload.rotate_bytes,
                                          .call_ns = speed->time_ns,
                                          .fastest_ns = samples_quantile(&speed->process_ns, 0)},
                              .traced = peer == session->engine ? traced : NULL,
                              .unit = result_unit(&session->run, result),
                              .was_unstable = speed->unstable,
                              .seeks_causes = session->options->explain != NULL,
                              .allowance_s = fmax(least_allowance_s, session->seconds_a_shape),
                              .options = options_to_time(session, peer)});
  }
  progress(NULL);
}

void print_explanation(FILE *file, const struct run *run, const struct result *result,
                       const char *engine, const struct call_group *traced) {
  if (!result_is_explained(result)) return;
  print_phases(file, run, result);
  FOR_EACH (speed, result->speeds) {
    if (!speed->explanation) continue;
    fprintf(file, "\n  %s\n", method_sentence(speed));
    if (traced && speed->library == engine) explain_states(file, traced, result_unit(run, result));
    print_losses_of(file, speed);
  }
  fflush(file);
}

static const char *kept_output(file_writer *writer, const void *content) {
  OWNED char *text = NULL;
  size_t length;
  FILE *memory = open_memstream(&text, &length);
  if (memory) writer(memory, content);
  return keep(memory && fclose(memory) == 0 ? text : NULL);
}

// The engine alone is drawn by its tracer alone.
static bool write_traces(struct session *session, const struct engine_traces *traces,
                         bool compares) {
  struct run *run = &session->run;
  const char *path = session->options->trace;
  const struct run_traces pictures = {run, traces->picture};
  run->timeline_svg = compares ? kept_output(write_picture, &pictures) : keep(traces->picture);
  if (!compares || !trace_writer_for(path))
    return !path || !traces->picture || session_write_trace(path);
  const bool is_picture = trace_writer_for(path) == write_picture;
  return write_output(path, trace_writer_for(path),
                      is_picture ? &pictures : &(struct run_traces){run, traces->chrome});
}

bool session_explain(struct session *session) {
  const struct options *options = session->options;
  struct run *run = &session->run;
  struct engine_traces traces = {.picture = NULL};
  bool ok = !session->engine || session_trace(session, &traces);
  const bool has_others = session->peers.count > 1 || !session->engine;
  const bool examines = options->explain || (has_others && trace_writer_for(options->trace));
  for (size_t i = 0; ok && examines && i < run->results.count && !interruption(); i++) {
    const struct call_group *traced = traces.groups ? traces.groups[i] : NULL;
    examine_result(session, &run->results.items[i], traced);
    if (!options->explain || interruption()) continue;
    print_explanation(session->out, run, &run->results.items[i],
                      session->engine ? session->engine->name : NULL, traced);
  }
  if (options->explain && traces.groups) explain_caveats(session->out, &traces.profile);
  ok = ok && (interruption() || write_traces(session, &traces, examines && has_others));
  engine_traces_free(&traces);
  return ok;
}
