// One thread's recording during a call. Only that thread touches its lane until the call ends.
// The inline hooks take a null lane, which is how tracing is off.
#ifndef TRACE_LANE_H
#define TRACE_LANE_H

#include <stdalign.h>
#include <stddef.h>

#include "trace/counters.h"
#include "trace/statistics.h"

// A lane's buffers grow up to this. Past it, spans go into the statistics and the call is dropped.
enum { LANE_MAX_SPANS = 1 << 16 };

struct trace_lane {
  alignas(128) struct trace_thread thread;
  int64_t origin_ns;  // the call's start on the monotonic clock
  enum state state;
  int32_t block;  // the one being worked on, or -1
  int32_t span_capacity, block_capacity;
  int64_t blocks_reserved, empty_reservations, idle_ns;
  int64_t first_span_ns;  // not 0 after an overflow
  int64_t cpu_start_ns, faults_at_start;

  const struct counter_events *events;  // null unless counting
  struct thread_counters counters;
  struct trace_counts counts_so_far;

  struct activity before_call;  // since the last traced call, whoever made it
  struct activity during_call;
  bool seen_before, reads_cpu_time, overflowed;

  struct statistics overflow;
  struct statistics totals;  // guarded by the session's lock
};

// Null without memory.
struct trace_lane *trace_lane_create(void);
void trace_lane_destroy(struct trace_lane *lane);

void trace_lane_reset(struct trace_lane *lane, enum state first);
void trace_lane_start_counters(struct trace_lane *lane);

// Ends the current span, now or at the end of the call.
void trace_lane_switch(struct trace_lane *lane, enum state next);
void trace_lane_close(struct trace_lane *lane, int64_t wall_ns);

// Adds the finished call to the lane's totals.
void trace_lane_total_up(struct trace_lane *lane, bool is_worker);

// Bracket a thread's block loop.
void trace_lane_join(struct trace_lane *lane);
void trace_lane_leave(struct trace_lane *lane);

int64_t trace_lane_now_ns(const struct trace_lane *lane);

// The spans that follow, until the thread reserves again, belong to this block.
void trace_lane_add_block(struct trace_lane *lane, const struct trace_block *block);

static inline void trace_enter(struct trace_lane *lane, enum state state) {
  if (__builtin_expect(lane != NULL, 0) && lane->state != state) trace_lane_switch(lane, state);
}

static inline void trace_packed(struct trace_lane *lane, int64_t bytes) {
  if (__builtin_expect(lane != NULL, 0)) lane->thread.bytes_packed += bytes;
}

#endif
