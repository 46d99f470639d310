// Chrome trace JSON, one event a line: call, block and phase slices nested on each thread.
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "trace/log.h"

enum { FORMAT_VERSION = 1, TIDS_A_CALLER = 1024 };

struct lane_ref {
  FILE *file;
  const struct trace_call *call;
  char ids[48];  // the text from the end of a slice's name to its start time
};

static int tid_of(int caller, int thread) { return caller * TIDS_A_CALLER + thread + 1; }
static const char *truth(bool value) { return value ? "true" : "false"; }

// Viewers add and subtract times as doubles, where decimal fractions would round into overlaps.
// Ticks of 2^-12 us add up exactly, print in 12 decimals, and round back to the nanosecond.
enum { TICKS_A_US = 4096, DECIMALS = 12, LAST_DECIMALS_A_TICK = 244140625 };

static int64_t ticks_of(int64_t ns) {
  return ns / 1000 * TICKS_A_US + (ns % 1000 * TICKS_A_US + 500) / 1000;
}

// Slices are written while the program runs, and printf would add a tenth to a 512^3 call.
static char *put_microseconds(char *out, int64_t ticks) {
  char digits[40];
  char *first = digits + sizeof digits;
  uint64_t fraction = (uint64_t)(ticks % TICKS_A_US) * LAST_DECIMALS_A_TICK;
  for (int i = 0; i < DECIMALS; i++, fraction /= 10) *--first = (char)('0' + fraction % 10);
  *--first = '.';
  uint64_t whole = (uint64_t)(ticks / TICKS_A_US);
  do *--first = (char)('0' + whole % 10);
  while (whole /= 10);
  return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

// Leaves the "args" object open.
static void open_slice(const struct lane_ref *lane, const char *category, const char *name,
                       int64_t start_ns, int64_t end_ns) {
  const int64_t start = ticks_of(lane->call->start_ns + start_ns);
  char line[256 + sizeof(struct label)];
  char *at = stpcpy(stpcpy(line, "{\"ph\":\"X\",\"cat\":\""), category);
  at = stpcpy(stpcpy(stpcpy(at, "\",\"name\":\""), name), lane->ids);
  at = stpcpy(put_microseconds(at, start), ",\"dur\":");
  at = stpcpy(put_microseconds(at, ticks_of(lane->call->start_ns + end_ns) - start), ",\"args\":{");
  fwrite(line, 1, (size_t)(at - line), lane->file);
}

static void close_slice(FILE *file, const char *separator, struct trace_counts counts) {
  if (counts.cycles > 0) {
    fprintf(file, "%s\"instructions\":%" PRId64 ",\"cycles\":%" PRId64 ",\"ipc\":%.3f", separator,
            counts.instructions, counts.cycles,
            (double)counts.instructions / (double)counts.cycles);
  }
  fputs("}},\n", file);
}

static void write_thread_summary(FILE *file, const struct trace_thread *thread) {
  fprintf(file, "{\"joined\":%s,\"was_asleep\":%s,\"blocks\":%d,\"bytes_packed\":%" PRId64,
          truth(thread->joined), truth(thread->was_asleep), thread->block_count,
          thread->bytes_packed);
  if (thread->descheduled_ns >= 0) {
    fprintf(file, ",\"descheduled_ns\":%" PRId64 ",\"page_faults\":%" PRId64,
            thread->descheduled_ns, thread->page_faults);
  }
  int64_t state_ns[STATE_COUNT] = {0};
  for (int32_t i = 0; i < thread->span_count; i++) {
    state_ns[thread->spans[i].state] += thread->spans[i].end_ns - trace_span_start_ns(thread, i);
  }
  const char *separator = "";
  fputs(",\"state_ns\":{", file);
  for (int state = 0; state < STATE_COUNT; state++) {
    if (state_ns[state] == 0) continue;
    fprintf(file, "%s\"%s\":%" PRId64, separator, state_styles[state].name, state_ns[state]);
    separator = ",";
  }
  fputs("}}", file);
}

static void write_shape(FILE *file, const struct call *shape) {
  fprintf(file,
          "\"rows\":%" PRId64 ",\"depth\":%" PRId64 ",\"cols\":%" PRId64
          ",\"type\":\"%s\",\"trans\":\"%s\",\"layout\":\"%s\",\"lda\":%" PRId64 ",\"ldb\":%" PRId64
          ",\"ldc\":%" PRId64 ",\"reads_c\":%s,\"scales_c\":%s",
          shape->rows, shape->depth, shape->cols, call_element(shape)->name,
          call_trans_label(shape).text, shape->row_major ? "row" : "col", shape->leading[LHS],
          shape->leading[RHS], shape->leading[DST], truth(shape->beta != 0),
          truth(isnan(shape->beta)));
  if (shape->routine) fprintf(file, ",\"routine\":\"%s\"", routine_names[shape->routine]);
  if (shape->triangle) fprintf(file, ",\"triangle\":\"%s\"", triangle_names[shape->triangle]);
  if (shape->batch != 1) fprintf(file, ",\"batch\":%" PRId64, shape->batch);
  if (call_is_prepacked(shape)) fprintf(file, ",\"prepack\":\"%s\"", call_prepack_name(shape));
}

static void write_call_arguments(FILE *file, const struct trace_call *call) {
  const struct plan_summary *plan = &call->plan;
  fputc(',', file);
  write_shape(file, &call->shape);
  fprintf(file, ",\"wall_ns\":%" PRId64, call->wall_ns);
  for (enum side m = LHS; m < MATRICES; m++) {
    if (call->line_offsets[m])
      fprintf(file, ",\"misaligned_%c\":%d", "abc"[m], call -> line_offsets[m]);
  }
  if (call->met_subnormals) fputs(",\"subnormals\":true", file);
  fprintf(file,
          ",\"plan\":{\"isa\":\"%s\",\"strategy\":\"%s\",\"provider\":\"%s\",\"threads\":%d,"
          "\"threads_wanted\":%d,"
          "\"threads_allowed\":%d,\"cores\":%d,\"blocks\":%" PRId64
          ",\"tile_rows\":%d,\"tile_cols\":%d,\"tile_fill\":%.4f,\"slab_depth\":%d,"
          "\"depth_pieces\":%d,\"transposed\":%s,\"pack_lhs\":%s,\"pack_rhs\":%s},\"threads\":[",
          plan->isa, plan->strategy, plan->provider, plan->threads, plan->threads_wanted,
          plan->threads_allowed, plan->cores, plan->blocks, plan->tile[LHS], plan->tile[RHS],
          (double)plan->tile_fill, plan->slab_depth, plan->depth_pieces, truth(plan->flipped),
          truth(plan->packs[LHS]), truth(plan->packs[RHS]));
  for (int t = 0; t < plan->threads; t++) {
    if (t) fputc(',', file);
    write_thread_summary(file, &call->threads[t]);
  }
  fputc(']', file);
}

static void write_block(const struct lane_ref *lane, const struct trace_thread *thread,
                        int32_t first_span) {
  const int32_t index = thread->spans[first_span].block;
  const struct trace_block *block = &thread->blocks[index];
  const struct trace_block_times times = trace_block_times(thread, index, &first_span);
  open_slice(lane, "block", "block", times.start_ns, times.end_ns);
  fprintf(lane->file,
          "\"block\":%" PRId64 ",\"start_row\":%" PRId64 ",\"start_col\":%" PRId64
          ",\"end_row\":%" PRId64 ",\"end_col\":%" PRId64 ",\"start_depth\":%" PRId64
          ",\"end_depth\":%" PRId64,
          block->id, block->start_row, block->start_col, block->end_row, block->end_col,
          block->start_depth, block->end_depth);
  if (lane->call->shape.batch > 1) {
    fprintf(lane->file, ",\"start_item\":%" PRId64 ",\"end_item\":%" PRId64, block->start_item,
            block->end_item);
  }
  close_slice(lane->file, ",", times.counts);
}

static void write_call(FILE *file, const struct trace_call *call) {
  const int pid = getpid();
  for (int t = 0; t < call->plan.threads; t++) {
    struct lane_ref lane = {.file = file, .call = call};
    snprintf(lane.ids, sizeof lane.ids, "\",\"pid\":%d,\"tid\":%d,\"ts\":", pid,
             tid_of(call->caller, t));
    const struct trace_thread *thread = &call->threads[t];
    open_slice(&lane, t ? "worker" : "call", call_short_label(&call->shape).text, 0, call->wall_ns);
    fprintf(file, "\"call\":%" PRId64, call->number);
    if (t == 0) write_call_arguments(file, call);
    close_slice(file, "", (struct trace_counts){0, 0});
    for (int32_t i = 0; i < thread->span_count; i++) {
      const struct trace_span *span = &thread->spans[i];
      if (span->block >= 0 && (i == 0 || span[-1].block != span->block))
        write_block(&lane, thread, i);
      open_slice(&lane, "phase", state_styles[span->state].name, trace_span_start_ns(thread, i),
                 span->end_ns);
      close_slice(file, "", span->counts);
    }
  }
}

static void write_begin(FILE *file) { fputs("{\"traceEvents\":[\n", file); }

static void write_name(FILE *file, const char *what, int tid, const char *name) {
  fprintf(file, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":\"%s\"}}",
          what, getpid(), tid, name);
}

static void write_totals(FILE *file, const struct shape_table *table) {
  fputs(",\"shapes\":[", file);
  for (int i = 0; table && i < table->count; i++) {
    const struct shape_row *row = &table->rows[i];
    fputs(i ? ",\n{" : "\n{", file);
    write_shape(file, &row->shape);
    fprintf(file, ",\"threads\":%d,\"calls\":%" PRId64 ",\"total_ns\":%" PRId64 "}", row->threads,
            row->wall_ns.count, row->wall_ns.total);
  }
  fprintf(file, "],\"other_shapes\":{\"calls\":%" PRId64 ",\"total_ns\":%" PRId64 "}",
          table ? table->others.count : 0, table ? table->others.total : 0);
}

static void write_end(FILE *file, const struct trace_log *log) {
  for (const struct trace_recorder *recorder = log->recorders; recorder;
       recorder = recorder->next) {
    for (int t = 0; t < recorder->lane_count; t++) {
      write_name(file, "thread_name", tid_of(recorder->caller, t),
                 trace_thread_name(recorder->caller, t).text);
      fputs(",\n", file);
    }
  }
  char process[64] = "gemmscope";
  if (trace_dropped_calls(log)) {
    snprintf(process, sizeof process, "gemmscope (%" PRId64 " calls dropped)",
             trace_dropped_calls(log));
  }
  write_name(file, "process_name", tid_of(0, 0), process);
  fprintf(file,
          "\n],\"displayTimeUnit\":\"ns\",\"gemmscope\":{\"format\":%d,\"calls\":%" PRId64
          ",\"dropped_calls\":%" PRId64 ",\"counters\":\"%s\",\"states\":{",
          FORMAT_VERSION, log->store.calls, trace_dropped_calls(log),
          log->counting ? "on" : log->counters_note);
  for (int state = 0; state < STATE_COUNT; state++) {
    fprintf(file, "%s\"%s\":\"%s\"", state ? "," : "", state_styles[state].name,
            state_styles[state].colour);
  }
  fputc('}', file);
  write_totals(file, log->shapes);
  fputs("}}\n", file);
}

const struct trace_format trace_chrome_json = {write_begin, write_call, write_end};
