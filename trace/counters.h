// A thread's instruction and cycle counts, through perf_event_open. User space only.
#ifndef TRACE_COUNTERS_H
#define TRACE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "trace/records.h"

// The pair of events to count. Tests give software events, which virtual machines have too.
struct counter_events {
  uint32_t type;
  uint64_t instructions, cycles;
};

extern const struct counter_events counter_hardware_events;

// All zeros is a closed one.
struct thread_counters {
  bool open;
  int thread_id;
  struct counter_descriptor {
    int number;
    uint64_t event_id;
  } instructions, cycles;
};

// Null if the events can be counted here. Otherwise why not, as a static string.
const char *counters_unavailable(const struct counter_events *events);

// Starts counting for the calling thread. Returns 0 or an errno.
int counters_open(struct thread_counters *counters, const struct counter_events *events);

// The host may have closed the descriptors and reused their numbers. Closing leaves those alone,
// and the second says whether they may be read: ask at the start of each call.
void counters_close(struct thread_counters *counters);
bool counters_are_this_threads(const struct thread_counters *counters);

// Totals since opening, scaled up if the kernel multiplexed them. False if there is no reading.
bool counters_read(const struct thread_counters *counters, struct trace_counts *totals);

#endif
