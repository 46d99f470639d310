#include "trace/lane.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "call/clock.h"

enum { FIRST_CAPACITY = 64 };

struct trace_lane *trace_lane_create(void) {
  struct trace_lane *lane = aligned_alloc(alignof(struct trace_lane), sizeof *lane);
  if (!lane) return NULL;
  memset(lane, 0, sizeof *lane);
  lane->span_capacity = lane->block_capacity = FIRST_CAPACITY;
  lane->thread.spans = malloc(FIRST_CAPACITY * sizeof *lane->thread.spans);
  lane->thread.blocks = malloc(FIRST_CAPACITY * sizeof *lane->thread.blocks);
  if (lane->thread.spans && lane->thread.blocks) return lane;
  trace_lane_destroy(lane);
  return NULL;
}

void trace_lane_destroy(struct trace_lane *lane) {
  counters_close(&lane->counters);
  free(lane->thread.spans);
  free(lane->thread.blocks);
  free(lane);
}

void trace_lane_reset(struct trace_lane *lane, enum state first) {
  if (lane->overflowed) memset(&lane->overflow, 0, sizeof lane->overflow);
  lane->thread = (struct trace_thread){
      .spans = lane->thread.spans, .blocks = lane->thread.blocks, .descheduled_ns = -1};
  lane->state = first;
  lane->block = -1;
  lane->blocks_reserved = lane->empty_reservations = lane->idle_ns = lane->first_span_ns = 0;
  lane->reads_cpu_time = lane->overflowed = false;
}

void trace_lane_start_counters(struct trace_lane *lane) {
  if (!lane->events || lane->thread.counted) return;
  if (!counters_are_this_threads(&lane->counters)) counters_close(&lane->counters);
  if (!lane->counters.open) counters_open(&lane->counters, lane->events);
  lane->thread.counted = counters_read(&lane->counters, &lane->counts_so_far);
}

int64_t trace_lane_now_ns(const struct trace_lane *lane) { return now_ns() - lane->origin_ns; }

// The larger buffer, or null if this one must stay as it is.
static void *doubled(void *buffer, int32_t *capacity, size_t item_bytes) {
  if (*capacity >= LANE_MAX_SPANS) return NULL;
  void *grown = realloc(buffer, 2 * (size_t)*capacity * item_bytes);
  if (grown) *capacity *= 2;
  return grown;
}

static void make_room_for_span(struct trace_lane *lane) {
  struct trace_thread *thread = &lane->thread;
  struct trace_span *grown = doubled(thread->spans, &lane->span_capacity, sizeof *grown);
  if (grown) {
    thread->spans = grown;
    return;
  }
  statistics_add_spans(&lane->overflow, thread, lane->first_span_ns);
  lane->first_span_ns = thread->spans[thread->span_count - 1].end_ns;
  thread->span_count = 0;
  lane->overflowed = true;
}

// Scaling for multiplexing can make a total step backward.
static int64_t increase(int64_t before, int64_t after) {
  return after > before ? after - before : 0;
}

static void end_span(struct trace_lane *lane, int64_t end_ns, bool count) {
  struct trace_thread *thread = &lane->thread;
  if (lane->state == STATE_IDLE)
    lane->idle_ns += end_ns - thread->spans[thread->span_count - 1].end_ns;
  if (thread->span_count == lane->span_capacity) make_room_for_span(lane);
  struct trace_span *span = &thread->spans[thread->span_count++];
  *span = (struct trace_span){end_ns, lane->block, (uint8_t)lane->state, {0, 0}};
  struct trace_counts counts;
  if (count && counters_read(&lane->counters, &counts)) {
    span->counts.instructions = increase(lane->counts_so_far.instructions, counts.instructions);
    span->counts.cycles = increase(lane->counts_so_far.cycles, counts.cycles);
    lane->counts_so_far = counts;
  }
}

void trace_lane_switch(struct trace_lane *lane, enum state next) {
  end_span(lane, trace_lane_now_ns(lane), lane->thread.counted);
  lane->state = next;
  if (next == STATE_RESERVE) lane->block = -1;
}

// A worker's last span is closed by the caller, and so has no counts.
void trace_lane_close(struct trace_lane *lane, int64_t wall_ns) {
  end_span(lane, wall_ns, lane->thread.counted && lane->state != STATE_IDLE);
}

static int64_t last_switch_ns(const struct trace_lane *lane) {
  return trace_span_start_ns(&lane->thread, lane->thread.span_count);
}

static int64_t own_page_faults(void) {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_minflt + usage.ru_majflt : 0;
}

void trace_lane_join(struct trace_lane *lane) {
  trace_lane_switch(lane, STATE_RESERVE);
  lane->thread.joined = true;
  lane->thread.start_ns = lane->thread.loop_start_ns = last_switch_ns(lane);
  if (!lane->reads_cpu_time && !lane->events) return;
  trace_lane_start_counters(lane);
  lane->faults_at_start = own_page_faults();
  lane->cpu_start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  lane->thread.loop_start_ns = trace_lane_now_ns(lane);
}

void trace_lane_leave(struct trace_lane *lane) {
  struct trace_thread *thread = &lane->thread;
  lane->empty_reservations++;
  trace_lane_switch(lane, STATE_LEAVE);
  thread->end_ns = last_switch_ns(lane);
  if (lane->reads_cpu_time) {
    const int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - lane->cpu_start_ns;
    thread->descheduled_ns = increase(cpu_ns, thread->end_ns - thread->loop_start_ns);
    thread->page_faults = increase(lane->faults_at_start, own_page_faults());
  }
}

void trace_lane_add_block(struct trace_lane *lane, const struct trace_block *block) {
  struct trace_thread *thread = &lane->thread;
  lane->blocks_reserved++;
  if (thread->block_count == lane->block_capacity) {
    struct trace_block *grown = doubled(thread->blocks, &lane->block_capacity, sizeof *grown);
    lane->overflowed |= !grown;
    if (!grown) return;
    thread->blocks = grown;
  }
  lane->block = thread->block_count;
  thread->blocks[thread->block_count++] = *block;
}

static void add_activity(struct trace_lane *lane) {
  struct running *measures = lane->totals.measures;
  const struct activity before = lane->seen_before ? lane->before_call : (struct activity){0};
  if (lane->seen_before) {
    running_add(&measures[MEASURE_SPIN], before.spin_ns);
    running_add(&measures[MEASURE_SLEEP], before.sleep_ns);
  }
  running_add(&measures[MEASURE_SLEEPS], before.sleeps + lane->during_call.sleeps);
  running_add(&measures[MEASURE_WAKEUPS], before.wakeups + lane->during_call.wakeups);
  lane->seen_before = true;
}

void trace_lane_total_up(struct trace_lane *lane, bool is_worker) {
  struct running *measures = lane->totals.measures;
  if (lane->overflowed) statistics_merge(&lane->totals, &lane->overflow);
  statistics_add_spans(&lane->totals, &lane->thread, lane->first_span_ns);
  running_add(&measures[MEASURE_BLOCKS], lane->blocks_reserved);
  running_add(&measures[MEASURE_EMPTY_RESERVATIONS], lane->empty_reservations);
  running_add(&measures[MEASURE_BYTES_PACKED], lane->thread.bytes_packed);
  if (lane->thread.descheduled_ns >= 0) {
    running_add(&measures[MEASURE_DESCHEDULED], lane->thread.descheduled_ns);
    running_add(&measures[MEASURE_PAGE_FAULTS], lane->thread.page_faults);
  }
  if (is_worker) {
    add_activity(lane);
    return;
  }
  running_add(&measures[MEASURE_CALL], last_switch_ns(lane));
  if (lane->idle_ns) running_add(&measures[MEASURE_WAIT], lane->idle_ns);
}
