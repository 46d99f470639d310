#include "trace/records.h"

#include <inttypes.h>
#include <stdio.h>

#define STYLE(id, name, colour) {name, colour},
const struct trace_state_style trace_states[TRACE_STATE_COUNT] = {TRACE_STATES(STYLE)};

struct trace_block_times trace_block_times(const struct trace_thread *thread, int32_t block,
                                           int32_t *span_cursor) {
  int32_t at = *span_cursor;
  while (at < thread->span_count && thread->spans[at].block != block) at++;
  struct trace_block_times times = {trace_span_start_ns(thread, at), 0, -1, -1, {0, 0}};
  for (; at < thread->span_count && thread->spans[at].block == block; at++) {
    const struct trace_span *span = &thread->spans[at];
    if (span->state == TRACE_PACK_LHS) times.packed_lhs_ns = span->end_ns;
    if (span->state == TRACE_PACK_RHS) times.packed_rhs_ns = span->end_ns;
    times.counts.instructions += span->counts.instructions;
    times.counts.cycles += span->counts.cycles;
  }
  times.end_ns = trace_span_start_ns(thread, at);
  *span_cursor = at;
  return times;
}

struct trace_text trace_shape_name(const struct trace_shape *shape) {
  struct trace_text name;
  snprintf(name.text, sizeof name.text, "%" PRId64 "x%" PRId64 "x%" PRId64 " f%d %c%c%s",
           shape->rows, shape->depth, shape->cols, shape->element_bytes * 8,
           shape->transpose_lhs ? 'T' : 'N', shape->transpose_rhs ? 'T' : 'N',
           shape->row_major ? " row" : "");
  return name;
}

struct trace_text trace_thread_name(int caller, int thread) {
  struct trace_text name = {"caller"};
  if (caller && thread) {
    snprintf(name.text, sizeof name.text, "caller %d worker %d", caller + 1, thread);
  } else if (caller) {
    snprintf(name.text, sizeof name.text, "caller %d", caller + 1);
  } else if (thread) {
    snprintf(name.text, sizeof name.text, "worker %d", thread);
  }
  return name;
}

struct trace_text trace_duration_text(double ns) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  int unit = 0;
  for (; unit < 3 && ns >= 1000; unit++) ns /= 1000;
  struct trace_text text;
  snprintf(text.text, sizeof text.text, "%.4g %s", ns, units[unit]);
  return text;
}

double trace_shape_flops(const struct trace_shape *shape) {
  return 2 * (double)shape->rows * (double)shape->depth * (double)shape->cols;
}

bool trace_same_shape(const struct trace_shape *a, const struct trace_shape *b) {
  return a->lda == b->lda && a->ldb == b->ldb && a->ldc == b->ldc && a->beta == b->beta &&
         a->rows == b->rows && a->depth == b->depth && a->cols == b->cols &&
         a->element_bytes == b->element_bytes && a->row_major == b->row_major &&
         a->transpose_lhs == b->transpose_lhs && a->transpose_rhs == b->transpose_rhs;
}
