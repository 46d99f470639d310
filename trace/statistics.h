// Running statistics, by Welford's method, in constant memory. Not thread-safe.
#ifndef TRACE_STATISTICS_H
#define TRACE_STATISTICS_H

#include "trace/records.h"

// All zeros is an empty one.
struct running {
  int64_t count, min, max, total;
  double mean, squares;  // the sum of squared deviations
};

static inline void running_add(struct running *running, int64_t value) {
  if (running->count++ == 0 || value < running->min) running->min = value;
  if (running->count == 1 || value > running->max) running->max = value;
  running->total += value;
  const double deviation = (double)value - running->mean;
  running->mean += deviation / (double)running->count;
  running->squares += deviation * ((double)value - running->mean);
}

void running_merge(struct running *into, const struct running *from);
double running_deviation(const struct running *running);

// Timers beside the states, then counters. Each takes one sample a call from each thread.
#define TRACE_MEASURES(X)                            \
  X(CALL, "call", true)                              \
  X(WAIT, "wait for workers", true)                  \
  X(DESCHEDULED, "descheduled", true)                \
  X(SPIN, "spin between calls", true)                \
  X(SLEEP, "sleep between calls", true)              \
  X(BLOCKS, "blocks reserved", false)                \
  X(EMPTY_RESERVATIONS, "empty reservations", false) \
  X(BYTES_PACKED, "bytes packed", false)             \
  X(PAGE_FAULTS, "page faults", false)               \
  X(WAKEUPS, "wake-ups", false)                      \
  X(SLEEPS, "sleeps", false)

#define TRACE_MEASURE_ID(id, name, is_time) MEASURE_##id,
enum trace_measure { TRACE_MEASURES(TRACE_MEASURE_ID) MEASURE_COUNT };

struct statistics {
  struct running states[STATE_COUNT];  // one sample a span
  struct running instructions[STATE_COUNT], cycles[STATE_COUNT];
  struct running measures[MEASURE_COUNT];
};

// `start_ns` is where the thread's first span starts.
void statistics_add_spans(struct statistics *statistics, const struct trace_thread *thread,
                          int64_t start_ns);
void statistics_merge(struct statistics *into, const struct statistics *from);

enum { SHAPE_TABLE_SLOTS = 8192, SHAPE_TABLE_MAX_SHAPES = SHAPE_TABLE_SLOTS / 2 };

struct shape_row {
  struct call shape;
  int threads;
  struct running wall_ns;
  int64_t sampled_until_ns;  // the total when a call was last kept; 0 if none was
};

// Call times by shape and thread count. All zeros is an empty one. When it is full, the cheaper
// half of the rows move into `others`, so a costly shape has a row however late it comes.
struct shape_table {
  int count;
  struct running others;
  uint16_t slots[SHAPE_TABLE_SLOTS];  // a row's index plus 1
  struct shape_row rows[SHAPE_TABLE_MAX_SHAPES];
};

// Returns the call's row, which is valid until the next one is added.
struct shape_row *shape_table_add(struct shape_table *table, const struct trace_call *call);
void shape_table_clear(struct shape_table *table);

static inline bool shape_row_holds(const struct shape_row *row, const struct trace_call *call) {
  return row->threads == call->plan.threads && call_equal(&row->shape, &call->shape);
}

// The table's `count` rows, most total time first. The caller frees it. Null without memory.
struct shape_row *shape_table_sorted(const struct shape_table *table);

#endif
