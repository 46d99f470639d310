// Statistics as text: timers, counters, instructions by state, and call times by shape.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/log.h"

#define MEASURE(id, name, is_time) {name, is_time},
static const struct {
  const char *name;
  bool is_time;
} measures[MEASURE_COUNT] = {TRACE_MEASURES(MEASURE)};

enum { NAME_WIDTH = 28 };

static struct label amount_text(double amount) {
  static const char *const prefixes[] = {"", " k", " M", " G", " T", " P"};
  int prefix = 0;
  for (; prefix < 5 && amount >= (prefix ? 1e3 : 1e4); prefix++) amount /= 1000;
  return make_label("%.4g%s", amount, prefixes[prefix]);
}

static void write_heading(FILE *file, const char *title, const char *extra) {
  fprintf(file, "\n%-*s %10s %10s %10s %10s %10s %10s%s\n", NAME_WIDTH, title, "count", "min",
          "mean", "max", "total", "std dev", extra);
}

// Leaves the line open.
static void write_row(FILE *file, const char *name, const struct running *running, bool is_time) {
  const double values[] = {(double)running->min, running->mean, (double)running->max,
                           (double)running->total, running_deviation(running)};
  fprintf(file, "%-*s %10" PRId64, NAME_WIDTH, name, running->count);
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
    const struct label text = is_time ? trace_duration_label(values[i]) : amount_text(values[i]);
    fprintf(file, " %10s", running->count ? text.text : "-");
  }
}

static void write_measures(FILE *file, const struct statistics *statistics, bool times) {
  for (int i = 0; i < MEASURE_COUNT; i++) {
    if (measures[i].is_time != times) continue;
    write_row(file, measures[i].name, &statistics->measures[i], times);
    fputc('\n', file);
  }
}

static void write_tables(FILE *file, const struct statistics *statistics, bool counting) {
  int64_t all_ns = 0;
  for (int state = 0; state < STATE_COUNT; state++) all_ns += statistics->states[state].total;
  write_heading(file, "Timers", "   share");
  for (int state = 0; state < STATE_COUNT; state++) {
    const struct running *times = &statistics->states[state];
    write_row(file, state_styles[state].name, times, true);
    fprintf(file, " %6.1f%%\n", all_ns ? 100 * (double)times->total / (double)all_ns : 0);
  }
  write_measures(file, statistics, true);
  write_heading(file, "Counters", "");
  write_measures(file, statistics, false);
  if (!counting) return;
  write_heading(file, "Instructions", "     cycles    IPC");
  for (int state = 0; state < STATE_COUNT; state++) {
    const double cycles = (double)statistics->cycles[state].total;
    if (cycles == 0) continue;
    write_row(file, state_styles[state].name, &statistics->instructions[state], false);
    fprintf(file, " %10s %6.2f\n", amount_text(cycles).text,
            (double)statistics->instructions[state].total / cycles);
  }
}

static void write_shapes(FILE *file, const struct shape_table *table) {
  struct shape_row *rows = shape_table_sorted(table);
  if (!rows) return;
  write_heading(file, "Shapes (rows x depth x cols)",
                "  GFLOP/s  threads    lda    ldb    ldc  beta");
  for (int i = 0; i < table->count; i++) {
    write_row(file, call_short_label(&rows[i].shape).text, &rows[i].wall_ns, true);
    const struct call *shape = &rows[i].shape;
    fprintf(file, " %8.1f %8d %6" PRId64 " %6" PRId64 " %6" PRId64 " %5s\n",
            call_operations(shape) / rows[i].wall_ns.mean, rows[i].threads, shape->leading[LHS],
            shape->leading[RHS], shape->leading[DST],
            isnan(shape->beta) ? "other"
            : shape->beta == 1 ? "1"
                               : "0");
  }
  if (table->others.count) {
    write_row(file, "other shapes", &table->others, true);
    fputc('\n', file);
  }
  free(rows);
}

static void write_overall(FILE *file, const struct trace_log *log) {
  struct statistics all = {0};
  for (const struct trace_recorder *recorder = log->recorders; recorder;
       recorder = recorder->next) {
    for (int t = 0; t < recorder->lane_count; t++)
      statistics_merge(&all, &recorder->lanes[t]->totals);
  }
  fprintf(file, "gemmscope statistics: %" PRId64 " calls in process %d\n",
          all.measures[MEASURE_CALL].count, getpid());
  if (log->store.cap_bytes && trace_dropped_calls(log)) {
    fprintf(file, "%" PRId64 " calls dropped from the trace at its memory cap are counted here\n",
            trace_dropped_calls(log));
  }
  write_tables(file, &all, log->counting);
  if (!log->counting)
    fprintf(file, "\nInstructions and cycles unavailable: %s\n", log->counters_note);
  if (log->shapes) write_shapes(file, log->shapes);
}

static void write_by_thread(FILE *file, const struct trace_log *log) {
  write_overall(file, log);
  for (const struct trace_recorder *recorder = log->recorders; recorder;
       recorder = recorder->next) {
    for (int t = 0; t < recorder->lane_count; t++) {
      fprintf(file, "\nThread: %s\n", trace_thread_name(recorder->caller, t).text);
      write_tables(file, &recorder->lanes[t]->totals, log->counting);
    }
  }
}

const struct trace_format trace_statistics_overall = {NULL, NULL, write_overall};
const struct trace_format trace_statistics_by_thread = {NULL, NULL, write_by_thread};
