// Traced calls, made in this process once the timing is over. One set of records feeds the
// environment's outputs, --trace, --explain and the page.
#include <errno.h>
#include <gemmscope.h>
#include <unistd.h>

#include "bench/commands/session.h"
#include "bench/formats/formats.h"
#include "bench/worker/library.h"

enum {
  FEWEST_CALLS = 3,
  MOST_CALLS = 100,       // for an explanation, which needs to see what happens now and then
  TRACED_NS = 100000000,  // many time slices
  WARM_UP_NS = 20000000,
};

// Returns how many calls were traced, or -1.
static int64_t trace_result(const struct session *session, const struct library *engine,
                            const struct result *result) {
  const struct operand_spec spec = contest_operands(&result->shape, session->workload.rotate_bytes);
  struct operands operands;
  if (!operands_create(&operands, &spec)) return fail("no memory to trace") - 1;
  gemmscope_set_num_threads(result->threads);
  call_loop *multiply;
  const char *problem = blas_caller.prepare(engine, &operands, &multiply);
  if (problem) {
    operands_destroy(&operands);
    return fail("cannot trace %s: %s", shape_label(&result->shape).text, problem) - 1;
  }
  for (const int64_t end_ns = now_ns() + WARM_UP_NS; now_ns() < end_ns;) multiply(&operands, 1);
  const gemmscope_status status = gemmscope_trace_start(
      &(gemmscope_trace_options){.counters = session->options->counters != NULL});
  const int64_t end_ns = now_ns() + (session->options->explain ? TRACED_NS : 0);
  int calls = 0;
  for (; calls < FEWEST_CALLS || (calls < MOST_CALLS && now_ns() < end_ns); calls++)
    multiply(&operands, 1);
  gemmscope_trace_stop();
  for (size_t i = 0; i < MOST_PACKED_COPIES; i++) gemmscope_packed_free(operands.packed[i]);
  operands_destroy(&operands);
  const int64_t parts =
      spec.call.routine == ROUTINE_SYRK ? spec.call.batch : 1;  // it has no batches
  return status == GEMMSCOPE_OK ? calls * parts
                                : fail("cannot trace: %s", gemmscope_status_message(status)) - 1;
}

bool session_write_trace(const char *path) {
  fflush(stdout);
  return gemmscope_trace_write(strcmp(path, "-") == 0 ? "/dev/stdout" : path) == GEMMSCOPE_OK ||
         fail("cannot write %s: %s", path, strerror(errno));
}

// The trace as text in one of its formats, which the caller frees. Null on failure.
static char *trace_text(const char *suffix, size_t *length) {
  enum { LIMIT_MIB = 1024 };
  OWNED char *path = temporary_file(suffix);
  if (!path) return NULL;
  char *text = session_write_trace(path) ? read_file(path, LIMIT_MIB, length) : NULL;
  unlink(path);
  return text;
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

// Each result's calls are one part of the trace, and its costliest group stands for them.
static void attach_to_results(struct run *run, struct engine_traces *traces) {
  traces->groups = allocate(run->results.count, sizeof(struct call_group *));
  FOR_EACH (group, traces->profile) {
    if (group->calls == 0 || group->part >= run->results.count || traces->groups[group->part])
      continue;
    traces->groups[group->part] = group;
    run->results.items[group->part].breakdown = breakdown_of(group);
  }
}

static bool read_traces(struct run *run, const struct samples *part_ends,
                        struct engine_traces *traces) {
  size_t length;
  traces->picture = trace_text(".svg", &length);
  traces->chrome = trace_text(".json", &length);
  traces->profile.part_ends = part_ends;
  const bool read = traces->picture && traces->chrome &&
                    profile_parse("the trace", traces->chrome, length, &traces->profile);
  traces->profile.part_ends = NULL;
  if (read) attach_to_results(run, traces);
  return read;
}

void engine_traces_free(struct engine_traces *traces) {
  free(traces->picture);
  free(traces->chrome);
  free(traces->groups);
  profile_free(&traces->profile);
}

bool session_trace(struct session *session, struct engine_traces *traces) {
  gemmscope_trace_stop();  // the environment's tracing would take in the warm-up too
  struct library engine = {.handle = loader_open(loader_file_of(gemmscope_version()))};
  if (!engine.handle || blas_caller.open(&engine)) return fail("cannot find the engine to trace");
  struct samples part_ends = {0};
  double traced = 0;
  int64_t calls = 0;
  FOR_EACH (result, session->run.results) {
    const bool wanted =
        calls >= 0 && result_speed(result, session->engine->name) && !interruption();
    if (wanted) traced += (double)(calls = trace_result(session, &engine, result));
    samples_add(&part_ends, traced);
  }
  const bool ok = calls >= 0 && (traced == 0 || read_traces(&session->run, &part_ends, traces));
  samples_free(&part_ends);
  return ok;
}
