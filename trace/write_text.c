// The ruy text format: one section a call, with events sorted by time.
#include <inttypes.h>
#include <stdlib.h>

#include "trace/log.h"

// In the order that breaks ties.
enum event_kind {
  EXECUTE,
  THREAD_START,
  THREAD_LOOP_START,
  THREAD_END,
  BLOCK_RESERVED,
  BLOCK_COMPUTED_COORDS,
  BLOCK_PACKED_LHS,
  BLOCK_PACKED_RHS,
  BLOCK_FINISHED,
  EVENT_KINDS,
};

static const char *const event_names[EVENT_KINDS] = {
    "Execute",        "ThreadStart",    "ThreadLoopStart",
    "ThreadEnd",      "BlockReserved",  "BlockComputedCoords",
    "BlockPackedLhs", "BlockPackedRhs", "BlockFinished",
};

struct event {
  int64_t time_ns;
  enum event_kind kind;
  int thread;
  const struct trace_block *block;
  struct trace_counts counts;
};

static int by_time(const void *a, const void *b) {
  const struct event *first = a;
  const struct event *second = b;
  if (first->time_ns != second->time_ns) return first->time_ns < second->time_ns ? -1 : 1;
  if (first->kind != second->kind) return first->kind < second->kind ? -1 : 1;
  return first->thread - second->thread;
}

static size_t list_events(const struct trace_call *call, struct event *events) {
  size_t count = 0;
  events[count++] = (struct event){.time_ns = call->execute_ns, .kind = EXECUTE};
  for (int t = 0; t < call->plan.threads; t++) {
    const struct trace_thread *thread = &call->threads[t];
    if (!thread->joined) continue;
    events[count++] = (struct event){thread->start_ns, THREAD_START, t, NULL, {0, 0}};
    events[count++] = (struct event){thread->loop_start_ns, THREAD_LOOP_START, t, NULL, {0, 0}};
    events[count++] = (struct event){thread->end_ns, THREAD_END, t, NULL, {0, 0}};
    for (int32_t b = 0, cursor = 0; b < thread->block_count; b++) {
      const struct trace_block *block = &thread->blocks[b];
      const struct trace_block_times times = trace_block_times(thread, b, &cursor);
      const int64_t when[] = {block->reserved_ns, times.start_ns, times.packed_lhs_ns,
                              times.packed_rhs_ns, times.end_ns};
      for (enum event_kind kind = BLOCK_RESERVED; kind < EVENT_KINDS; kind++) {
        const int64_t time_ns = when[kind - BLOCK_RESERVED];
        if (time_ns >= 0) events[count++] = (struct event){time_ns, kind, t, block, times.counts};
      }
    }
  }
  return count;
}

static void write_event(FILE *file, const struct trace_call *call, const struct event *event) {
  const struct trace_block *block = event->block;
  fprintf(file, "%s: %" PRId64, event_names[event->kind], event->time_ns);
  if (event->kind != EXECUTE) fprintf(file, ", %d", event->thread);
  if (block) fprintf(file, ", %" PRId64, block->id);
  if (block && event->kind == BLOCK_RESERVED) {
    fprintf(file, ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64, block->start_row,
            block->start_col, block->end_row, block->end_col);
    if (call->plan.depth_pieces > 1) {
      fprintf(file, ", %" PRId64 ", %" PRId64, block->start_depth, block->end_depth);
    }
  }
  fputc('\n', file);
  if (block && event->kind == BLOCK_FINISHED && event->counts.cycles > 0) {
    fprintf(file, "# block %" PRId64 ": %" PRId64 " instructions, IPC %.2f\n", block->id,
            event->counts.instructions,
            (double)event->counts.instructions / (double)event->counts.cycles);
  }
}

static void write_call(FILE *file, const struct trace_call *call) {
  size_t most = 0;
  for (int t = 0; t < call->plan.threads; t++) most += (size_t)call->threads[t].block_count + 1;
  struct event *events = calloc(most * EVENT_KINDS + 1, sizeof *events);
  if (!events) {
    fprintf(file, "# no memory to write call %" PRId64 "\n", call->number);
    return;
  }
  const size_t count = list_events(call, events);
  qsort(events, count, sizeof *events, by_time);
  fprintf(file,
          "thread_count:%d\nnum_blocks:%" PRId64 "\nrows:%" PRId64 "\ncols:%" PRId64
          "\ndepth:%" PRId64 "\nfrequency:1e+09\n",
          call->plan.threads, call->plan.blocks, call->shape.rows, call->shape.cols,
          call->shape.depth);
  if (call->plan.threads > 1) fprintf(file, "# provider: %s\n", call->plan.provider);
  for (size_t i = 0; i < count; i++) write_event(file, call, &events[i]);
  fprintf(file, "End: %" PRId64 "\n", call->wall_ns);
  free(events);
}

static void write_end(FILE *file, const struct trace_log *log) {
  if (trace_dropped_calls(log) == 0) return;
  fprintf(file, "# %" PRId64 " calls dropped at the memory cap (GEMMSCOPE_TRACE_MIB)\n",
          trace_dropped_calls(log));
}

const struct trace_format trace_ruy_text = {NULL, write_call, write_end};
