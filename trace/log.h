// Everything traced so far, as the writers see it.
#ifndef TRACE_LOG_H
#define TRACE_LOG_H

#include <stdio.h>

#include "trace/store.h"

// A calling thread's lanes: its own, then one for each worker that it has used. When the thread
// exits, the next new caller takes them over.
struct trace_recorder {
  struct trace_recorder *next;
  struct trace_lane **lanes;
  int lane_count;
  int caller;
  bool owned, in_call;
  int64_t generation;
  struct trace_call call;
};

struct trace_log {
  struct trace_store store;
  int64_t calls, all_ns;  // kept or not
  int64_t filtered_calls;
  int64_t generation;  // changes when the log is cleared
  bool counting;
  const char *counters_note;  // why not, when not counting
  struct trace_recorder *recorders;
  struct shape_table *shapes;  // null before the first start
};

static inline int64_t trace_dropped_calls(const struct trace_log *log) {
  return log->calls - log->store.calls;
}

// A file is `begin`, each call, then `end`. Any of the three may be null.
struct trace_format {
  void (*begin)(FILE *file);
  void (*call)(FILE *file, const struct trace_call *call);
  void (*end)(FILE *file, const struct trace_log *log);
};

extern const struct trace_format trace_ruy_text, trace_chrome_json, trace_svg;
extern const struct trace_format trace_statistics_overall, trace_statistics_by_thread;

#endif
