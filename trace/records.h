// What is recorded about one call. These records feed the statistics and every writer.
// Times are nanoseconds since the call began, and coordinates are the caller's.
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

// Within a call, each thread is in exactly one state. The colours are Okabe and Ito's, which
// colour-blind readers can tell apart.
#define TRACE_STATES(X)              \
  X(PLAN, "plan", "#cc79a7")         \
  X(WAKE, "wake-up", "#d55e00")      \
  X(RESERVE, "reserve", "#000000")   \
  X(PACK_LHS, "pack LHS", "#e69f00") \
  X(PACK_RHS, "pack RHS", "#f0e442") \
  X(KERNEL, "kernel", "#0072b2")     \
  X(REDUCE, "reduce", "#009e73")     \
  X(IDLE, "idle tail", "#d0d0d0")    \
  X(LEAVE, "leave", "#56b4e9")

#define TRACE_STATE_ID(id, name, colour) TRACE_##id,
enum trace_state { TRACE_STATES(TRACE_STATE_ID) TRACE_STATE_COUNT };

extern const struct trace_state_style {
  const char *name, *colour;
} trace_states[TRACE_STATE_COUNT];

// Only a scalar's kind affects speed.
enum trace_beta { TRACE_BETA_ZERO, TRACE_BETA_ONE, TRACE_BETA_OTHER };

static inline uint8_t trace_beta_kind(double beta) {
  return beta == 0 ? TRACE_BETA_ZERO : beta == 1 ? TRACE_BETA_ONE : TRACE_BETA_OTHER;
}

static inline const char *trace_beta_name(uint8_t kind) {
  return kind == TRACE_BETA_ZERO ? "0" : kind == TRACE_BETA_ONE ? "1" : "other";
}

struct trace_shape {
  int64_t rows, depth, cols;
  int64_t lda, ldb, ldc;
  uint8_t element_bytes;
  bool row_major, transpose_lhs, transpose_rhs;
  uint8_t beta;
};

struct trace_plan {
  const char *isa, *strategy, *provider;  // static strings
  int32_t threads;
  int32_t threads_wanted;   // more than `threads` if the pool was busy or could not grow
  int32_t threads_allowed;  // by the settings, whatever the work; 0 if never looked up
  int32_t tile_rows, tile_cols, slab_depth, depth_pieces;
  float tile_fill;
  int64_t blocks;
  bool transposed, pack_lhs, pack_rhs;
  bool long_call;  // expected to dwarf the cost of reading a thread's CPU time
};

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
  struct trace_shape shape;
  struct trace_plan plan;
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

// Text for people, returned by value.
struct trace_text {
  char text[96];
};

struct trace_text trace_shape_name(const struct trace_shape *shape);
struct trace_text trace_thread_name(int caller, int thread);
struct trace_text trace_duration_text(double ns);

double trace_shape_flops(const struct trace_shape *shape);
bool trace_same_shape(const struct trace_shape *a, const struct trace_shape *b);

#endif
