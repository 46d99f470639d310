#include "trace/records.h"

struct trace_block_times trace_block_times(const struct trace_thread *thread, int32_t block,
                                           int32_t *span_cursor) {
  int32_t at = *span_cursor;
  while (at < thread->span_count && thread->spans[at].block != block) at++;
  struct trace_block_times times = {trace_span_start_ns(thread, at), 0, -1, -1, {0, 0}};
  for (; at < thread->span_count && thread->spans[at].block == block; at++) {
    const struct trace_span *span = &thread->spans[at];
    if (span->state == STATE_PACK_LHS || span->state == STATE_KERNEL_PACKING_LHS)
      times.packed_lhs_ns = span->end_ns;
    if (span->state == STATE_PACK_RHS || span->state == STATE_KERNEL_PACKING_RHS)
      times.packed_rhs_ns = span->end_ns;
    times.counts.instructions += span->counts.instructions;
    times.counts.cycles += span->counts.cycles;
  }
  times.end_ns = trace_span_start_ns(thread, at);
  *span_cursor = at;
  return times;
}

struct label trace_thread_name(int caller, int thread) {
  if (caller && thread) return make_label("caller %d worker %d", caller + 1, thread);
  if (caller) return make_label("caller %d", caller + 1);
  return thread ? make_label("worker %d", thread) : make_label("caller");
}
