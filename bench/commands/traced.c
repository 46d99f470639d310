// Traced calls, made in this process once the timing is over. One set of records feeds the
// environment's outputs, --trace, --explain and the page.
#include <errno.h>
#include <gemmscope.h>
#include <unistd.h>

#include "bench/commands/session.h"
#include "bench/explain/explain.h"
#include "bench/formats/formats.h"
#include "bench/worker/library.h"

enum {
  FEWEST_CALLS = 3,
  MOST_CALLS = 100,       // for an explanation, which needs to see what happens now and then
  TRACED_NS = 100000000,  // many time slices
  WARM_UP_NS = 20000000,
  PADDING = 16,
};

bool session_wants_traces(const struct options *options) {
  return options->explain || options->trace || options->counters || gemmscope_trace_requested();
}

// Returns how many calls were traced, or -1.
static int trace_result(const struct session *session, const struct library *engine,
                        const struct result *result) {
  const struct operand_spec spec = contest_operands(&result->shape, session->workload.rotate_bytes);
  struct operands operands;
  if (!operands_create(&operands, &spec)) return fail("no memory to trace") - 1;
  gemmscope_set_num_threads(result->threads);
  for (const int64_t end_ns = now_ns() + WARM_UP_NS; now_ns() < end_ns;)
    blas_caller.multiply(engine, &operands, 1);
  const gemmscope_status status = gemmscope_trace_start(
      &(gemmscope_trace_options){.counters = session->options->counters != NULL});
  const int64_t end_ns = now_ns() + (session->options->explain ? TRACED_NS : 0);
  int calls = 0;
  for (; calls < FEWEST_CALLS || (calls < MOST_CALLS && now_ns() < end_ns); calls++)
    blas_caller.multiply(engine, &operands, 1);
  gemmscope_trace_stop();
  operands_destroy(&operands);
  return status == GEMMSCOPE_OK ? calls
                                : fail("cannot trace: %s", gemmscope_status_message(status)) - 1;
}

static bool write_trace(const char *path) {
  fflush(stdout);
  return gemmscope_trace_write(strcmp(path, "-") == 0 ? "/dev/stdout" : path) == GEMMSCOPE_OK ||
         fail("cannot write %s: %s", path, strerror(errno));
}

// The trace as text in one of its formats, which the caller frees. Null on failure.
static char *trace_text(const char *suffix, size_t *length) {
  enum { LIMIT_MIB = 1024 };
  OWNED char *path = temporary_file(suffix);
  if (!path) return NULL;
  char *text = write_trace(path) ? read_file(path, LIMIT_MIB, length) : NULL;
  unlink(path);
  return text;
}

// Aliasing is claimed only if a paired timing shows that padding helps.
static double padded_speedup(struct session *session, const struct result *result) {
  struct shape padded = result->shape;
  for (enum side m = LHS; m < MATRICES; m++)
    padded.call.leading[m] += padded.call.leading[m] % 256 == 0 ? PADDING : 0;
  struct contest contest = {.rotate_bytes = session->workload.rotate_bytes};
  contest_add(&contest, session->engine, &result->shape, result->threads);
  contest_add(&contest, session->engine, &padded, result->threads);
  double speedup = 0;
  if (contest_run(&contest, session->seconds_a_shape / 2) && contest_is_sound(&contest)) {
    const struct estimate ratio = contest_estimate(&contest, 0, 1);
    speedup = ratio.low > 1 ? ratio.value : 1;
  }
  contest_free(&contest);
  return speedup;
}

static struct breakdown *breakdown_of(const struct call_group *group) {
  struct breakdown *breakdown = allocate(1, sizeof *breakdown);
  breakdown->plan = group->plan;
  for (enum state state = 0; state < STATE_COUNT; state++) {
    breakdown->state_ns[state] = group->state_ns[state] / group->calls;
    breakdown->states |= (unsigned)(group->state_ns[state] > 0) << state;
  }
  return breakdown;
}

static void explain_result(struct session *session, const struct result *result,
                           struct call_group group) {
  const struct run *run = &session->run;
  group.shape = result->shape;  // a trace knows neither alpha nor alignment
  struct limits limits = explain_limits(&group);
  if (session->workload.rotate_bytes)
    limits.bandwidth =
        machine_read_bandwidth((double)session->workload.rotate_bytes, group.plan.threads);
  if (aliasing_dimension(&result->shape.call))
    limits.padded_speedup = padded_speedup(session, result);
  struct texts comparisons = {0};
  FOR_EACH (speed, result->speeds) {
    const bool shown = run->subject == session->engine->name && speed->ratio.value > 0;
    if (shown)
      texts_add(&comparisons, "%.2fx %s, untraced%s", speed->ratio.value, speed->library,
                result_has_sound_ratio(run, result, speed->library) ? "" : " and unreliable");
  }
  explain_group(session->out, &group, &limits, &comparisons);
  free(comparisons.items);
}

// Each result's calls are one part of the trace.
static void attach_to_results(struct session *session, const struct profile *profile) {
  const size_t count = session->run.results.count;
  OWNED size_t *groups = allocate(count, sizeof *groups);  // 1 more than the index of its costliest
  for (size_t i = profile->count; i-- > 0;) {
    if (profile->items[i].calls > 0 && profile->items[i].part < count)
      groups[profile->items[i].part] = i + 1;
  }
  const bool explains = session->options->explain != NULL;
  if (explains && session->run.subject != session->engine->name)
    fputs("\nThe explanations are of gemmscope's calls.\n", session->out);
  for (size_t i = 0; i < count && !interruption(); i++) {
    if (!groups[i]) continue;
    session->run.results.items[i].breakdown = breakdown_of(&profile->items[groups[i] - 1]);
    if (explains)
      explain_result(session, &session->run.results.items[i], profile->items[groups[i] - 1]);
  }
  if (explains) explain_caveats(session->out, profile);
}

static bool report_traces(struct session *session, const struct samples *part_ends) {
  if (session->options->trace && !write_trace(session->options->trace)) return false;
  size_t length;
  OWNED char *picture = trace_text(".svg", &length);
  OWNED char *text = trace_text(".json", &length);
  struct profile profile = {.part_ends = part_ends};
  const bool read = picture && text && profile_parse("the trace", text, length, &profile);
  if (read) {
    session->run.timeline_svg = keep(picture);
    attach_to_results(session, &profile);
  }
  profile_free(&profile);
  return read;
}

bool session_trace(struct session *session) {
  gemmscope_trace_stop();  // the environment's tracing would take in the warm-up too
  struct library engine = {.handle = loader_open(loader_file_of(gemmscope_version()))};
  if (!engine.handle || blas_caller.open(&engine)) return fail("cannot find the engine to trace");
  struct samples part_ends = {0};
  double traced = 0;
  int calls = 0;
  FOR_EACH (result, session->run.results) {
    const bool wanted =
        calls >= 0 && result_speed(result, session->engine->name) && !interruption();
    if (wanted) traced += calls = trace_result(session, &engine, result);
    samples_add(&part_ends, traced);
  }
  const bool ok = calls >= 0 && (traced == 0 || report_traces(session, &part_ends));
  samples_free(&part_ends);
  return ok;
}
