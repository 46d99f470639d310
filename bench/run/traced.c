// Traced calls, made in this process once the timing is over. One set of records feeds the
// environment's outputs, --trace, --explain and the page.
#include <errno.h>
#include <gemmscope.h>
#include <unistd.h>

#include "bench/explain/explain.h"
#include "bench/run/run.h"
#include "bench/support/files.h"
#include "bench/timing/machine.h"
#include "bench/worker/operands.h"

enum {
  FEWEST_CALLS = 3,
  MOST_CALLS = 100,       // for an explanation, which needs to see what happens now and then
  TRACED_NS = 100000000,  // many time slices
  WARM_UP_NS = 20000000,
  PADDING = 16,
};

static void multiply(struct operands *operands) {
  const struct shape *s = &operands->shape;
  const int layout = s->row_major ? GEMMSCOPE_ROW_MAJOR : GEMMSCOPE_COL_MAJOR;
  const int trans_a = GEMMSCOPE_NO_TRANS + s->trans[0];
  const int trans_b = GEMMSCOPE_NO_TRANS + s->trans[1];
  operands_rotate(operands);
  const void *a = operands_matrix(operands, MATRIX_A);
  const void *b = operands_matrix(operands, MATRIX_B);
  void *c = operands_matrix(operands, MATRIX_C);
  if (s->element_bytes == 4) {
    gemmscope_sgemm(layout, trans_a, trans_b, s->rows, s->cols, s->depth, (float)s->alpha, a,
                    s->leading[0], b, s->leading[1], (float)s->beta, c, s->leading[2]);
  } else {
    gemmscope_dgemm(layout, trans_a, trans_b, s->rows, s->cols, s->depth, s->alpha, a,
                    s->leading[0], b, s->leading[1], s->beta, c, s->leading[2]);
  }
}

static bool trace_result(const struct run *run, const json_t *result) {
  const struct shape shape = result_shape(result);
  struct operands operands;
  if (!operands_create(&operands, &shape, run->workload.rotate_bytes))
    return fail("no memory to trace");
  gemmscope_set_num_threads((int)integer_at(result, "threads"));
  for (const int64_t end_ns = now_ns() + WARM_UP_NS; now_ns() < end_ns;) multiply(&operands);
  const gemmscope_trace_options options = {.counters = run->options->counters != NULL};
  const gemmscope_status status = gemmscope_trace_start(&options);
  const int64_t end_ns = now_ns() + (run->options->explain ? TRACED_NS : 0);
  for (int call = 0; call < FEWEST_CALLS || (call < MOST_CALLS && now_ns() < end_ns); call++) {
    multiply(&operands);
  }
  gemmscope_trace_stop();
  operands_destroy(&operands);
  return status == GEMMSCOPE_OK || fail("cannot trace: %s", gemmscope_status_message(status));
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
static double padded_speedup(struct run *run, const json_t *result) {
  const struct shape shape = result_shape(result);
  struct shape padded = shape;
  for (int m = 0; m < 3; m++) padded.leading[m] += padded.leading[m] % 256 == 0 ? PADDING : 0;
  struct contest contest = {.rotate_bytes = run->workload.rotate_bytes};
  contest_add(&contest, &run->peers[0], &shape, (int)integer_at(result, "threads"));
  contest_add(&contest, &run->peers[0], &padded, (int)integer_at(result, "threads"));
  double speedup = 0;
  if (contest_run(&contest, run->seconds_a_shape / 2) &&
      contest.contenders[0].outcome == OUTCOME_OK && contest.contenders[1].outcome == OUTCOME_OK) {
    const struct estimate ratio = contest_estimate(&contest, 0, 1);
    speedup = ratio.low > 1 ? ratio.value : 1;
  }
  contest_free(&contest);
  return speedup;
}

// A trace does not know alpha, beta or alignment, and a tiny call never looks up the thread count.
static struct label group_key(struct shape shape, json_int_t threads) {
  shape.alpha = 1;
  if (shape.beta != 0 && shape.beta != 1) shape.beta = NAN;
  shape.offset = 0;
  return make_label("%.110s %lld", shape_label(&shape).text, threads);
}

static void attach_breakdown(json_t *result, const struct profile *profile,
                             const struct call_group *group) {
  json_object_set(result, "plan", group->plan);
  for (int state = 0; state < profile->state_count; state++) {
    set_number(child_at(result, "breakdown_ns", json_object), profile->states[state],
               group->state_ns[state] / group->calls);
  }
}

static void explain_results(struct run *run, const struct profile *profile) {
  json_auto_t *index_by_key = json_object();
  for (size_t i = 0; i < profile->count; i++) {
    const struct call_group *group = &profile->groups[i];
    if (group->calls == 0) continue;
    set_number(index_by_key,
               group_key(group->shape, integer_at(group->plan, "threads_allowed")).text, (double)i);
  }
  json_t *result;
  FOR_EACH_ITEM (result, json_object_get(run->document, "results")) {
    const struct shape shape = result_shape(result);
    const json_t *index =
        json_object_get(index_by_key, group_key(shape, integer_at(result, "threads")).text);
    if (!index) index = json_object_get(index_by_key, group_key(shape, 0).text);
    if (!index || interruption()) continue;
    struct call_group group = profile->groups[(size_t)json_number_value(index)];
    group.shape = shape;
    attach_breakdown(result, profile, &group);
    if (!run->options->explain) continue;
    struct limits limits = explain_limits(&group);
    if (run->workload.rotate_bytes)
      limits.bandwidth = machine_read_bandwidth((double)run->workload.rotate_bytes, group.threads);
    if (aliasing_dimension(&shape)) limits.padded_speedup = padded_speedup(run, result);
    explain_group(run->out, profile, &group, &limits, result);
  }
  if (run->options->explain) explain_caveats(run->out, profile);
}

bool run_traced_calls(struct run *run) {
  const struct options *options = run->options;
  if (!options->explain && !options->trace && !options->counters && !gemmscope_trace_requested())
    return true;
  gemmscope_trace_stop();  // the environment's tracing would take in the warm-up too
  const json_t *result;
  bool traced = false;
  FOR_EACH_ITEM (result, json_object_get(run->document, "results")) {
    if (!result_speed(result, OURS) || interruption()) continue;
    if (!trace_result(run, result)) return false;
    traced = true;
  }
  if (!traced) return true;
  if (options->trace && !write_trace(options->trace)) return false;
  size_t length;
  OWNED char *picture = trace_text(".svg", &length);
  OWNED char *text = trace_text(".json", &length);
  struct profile profile = {0};
  const bool read = picture && text && profile_parse("the trace", text, length, &profile);
  if (read) {
    set_text(run->document, "timeline_svg", picture);
    json_object_set(run->document, "state_colours", json_object_get(profile.footer, "states"));
    explain_results(run, &profile);
  }
  profile_free(&profile);
  return read;
}
