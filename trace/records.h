// What is recorded about one call. These records feed the statistics and every writer.
// Times are nanoseconds since the call began, and coordinates are the caller's.
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include "call/summary.h"
#include "trace/axis.h"

struct trace_counts {
  int64_t instructions, cycles;
};

// A span starts where the one before it ends.
struct trace_span {
  int64_t end_ns;
  int32_t block;  // index into the thread's blocks, or -1
  uint8_t state;
  struct trace_counts counts;
};

struct trace_block {
  int64_t id;
  int64_t start_row, start_col, end_row, end_col, start_depth, end_depth;
  int64_t start_item, end_item;  // of a batch
  int64_t reserved_ns;
};

struct trace_thread {
  struct trace_span *spans;
  struct trace_block *blocks;
  int32_t span_count, block_count;
  int64_t start_ns, loop_start_ns, end_ns;
  int64_t descheduled_ns;  // -1 if not measured
  int64_t page_faults;     // measured with descheduled_ns
  int64_t bytes_packed;
  bool joined, was_asleep, counted;
};

struct trace_call {
  struct trace_call *next;
  struct trace_thread *threads;  // plan.threads of them
  int64_t number;
  int64_t start_ns;  // since tracing began
  int64_t execute_ns, wall_ns;
  int caller;
  struct call shape;  // with the kind of its beta, and no alpha
  struct plan_summary plan;
  uint8_t line_offsets[MATRICES];  // bytes from a cache line to each matrix
  bool met_subnormals;
};

// One block's spans, summed up.
struct trace_block_times {
  int64_t start_ns, end_ns;
  int64_t packed_lhs_ns, packed_rhs_ns;  // when the last packing ended, or -1
  struct trace_counts counts;
};

// Blocks must be asked for in order. `span_cursor` starts at 0, and keeps the walk linear.
struct trace_block_times trace_block_times(const struct trace_thread *thread, int32_t block,
                                           int32_t *span_cursor);

static inline int64_t trace_span_start_ns(const struct trace_thread *thread, int32_t span) {
  return span ? thread->spans[span - 1].end_ns : 0;
}

struct label trace_thread_name(int caller, int thread);

#endif
