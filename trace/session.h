// The process's one tracing session: which calls to record, and where finished calls are kept.
// Every function is thread-safe, and none can fail a product.
#ifndef TRACE_SESSION_H
#define TRACE_SESSION_H

#include <stdatomic.h>

#include "trace/filter.h"
#include "trace/log.h"

enum { TRACE_DEFAULT_CAP_BYTES = 64 << 20 };

struct trace_settings {
  const struct trace_filter *filter;
  int64_t cap_bytes;                    // 0 keeps statistics only
  const struct counter_events *events;  // null for no counters
};

// Starts or resumes. The cap is fixed once a call has been kept. False without memory.
bool trace_start(const struct trace_settings *settings);
void trace_stop(void);
void trace_clear(void);

// Stops for good, and frees everything that no running call is using.
void trace_shut_down(void);

// Runs `reader` with the log held still, or as it is if a signal handler has interrupted the tracer
// on this thread. False, and not run, if the log stays locked for a second.
typedef void trace_reader(const struct trace_log *log, void *context);
bool trace_read(trace_reader *reader, void *context);

// `observer` runs after each call, with the log held.
typedef void trace_observer(const struct trace_log *log, int64_t at_ns);
void trace_observe(trace_observer *observer);

extern __attribute__((visibility("hidden"))) atomic_bool trace_running;

// Recording a call: claim, open, (plan, hand out), close. A null recorder means "not this call".
struct trace_recorder *trace_claim(const struct call *shape);

// Start the clock, and return the caller's lane. The second is for a call with no planning or
// block loop, whose one block starts in state `first`.
struct trace_lane *trace_open(struct trace_recorder *recorder);
struct trace_lane *trace_open_single_block(struct trace_recorder *recorder,
                                           const struct plan_summary *plan, enum state first);

// Makes sure of a lane for each thread. Returns how many have one, at least 1.
int trace_make_lanes(struct trace_recorder *recorder, int threads);
void trace_planned(struct trace_recorder *recorder, const struct plan_summary *plan);

void trace_close(struct trace_recorder *recorder);

#endif
