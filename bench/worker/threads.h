// This process's threads: where they run, and what they have done.
#ifndef BENCH_WORKER_THREADS_H
#define BENCH_WORKER_THREADS_H

#include <sys/types.h>

#include "bench/support/support.h"

struct thread_times {
  struct thread_time {
    pid_t id;
    int64_t running_ns, waiting_ns;  // waiting is for a core; 0 if the kernel does not say
  } * items;
  size_t count;
  int64_t process_ns, wall_ns;  // the first has threads that have ended too
};

// The caller frees `items`.
struct thread_times threads_read_times(void);

struct thread_usage {
  double cores;          // the CPU time of all threads, over the wall time
  int used;              // threads that were busy for at least a tenth as long as the busiest
  double waiting_share;  // of those threads' time
};

struct thread_usage threads_usage_since(const struct thread_times *before);

// Waits, for a bounded time, until no other thread is running.
void threads_settle(void);

// A resumed process often has all its threads woken on one core, and a round is over before the
// scheduler parts them. A library that spins for its threads then measures up to 200x too slow. So
// this runs `action` with each thread held to a CPU of its own, as far as there are CPUs, and then
// gives every thread its own mask back.
void with_threads_apart(void (*action)(const void *context), const void *context);

#endif
