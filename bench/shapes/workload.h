// The shapes and thread counts that a command asks for: crossed, merged, filtered and sharded.
#ifndef BENCH_SHAPES_WORKLOAD_H
#define BENCH_SHAPES_WORKLOAD_H

#include "bench/shapes/sources.h"

enum { MOST_THREADS = 1024 };

// The options of these names, or null.
struct workload_options {
  const char *fields[FIELD_COUNT];  // each a list
  const char *square, *suite, *shapes, *seed, *shard, *threads, *top;
};

struct workload {
  struct shape_list shapes;  // empty only for a shard of fewer shapes than there are shards
  struct size_list threads;
  struct texts not_timed;  // a sentence for each kind of call that was left out
  int64_t rotate_bytes;
  int64_t shard, shards;  // from 1; 0 when not sharded
  double left_out_ns;     // the recorded time of the shapes that --top left out
  bool has_own_threads;   // a shape runs on its thread_limit, if it has one
  bool is_default;        // no shapes were asked for
  bool is_sweep;          // the sizes came from lists on the command line
};

// Prints the cause of a failure. The workload must be freed either way. A list may be empty.
bool workload_make(const struct workload_options *options, const char *default_suite, bool is_list,
                   struct workload *workload);
void workload_free(struct workload *workload);

// A case is a shape at a thread count.
static inline size_t workload_case_count(const struct workload *workload) {
  return workload->shapes.count * workload->threads.count;
}

static inline const struct shape *workload_case_shape(const struct workload *workload,
                                                      size_t index) {
  return &workload->shapes.items[index / workload->threads.count];
}

static inline int workload_case_threads(const struct workload *workload, size_t index) {
  const int64_t recorded = workload_case_shape(workload, index)->recorded.threads;
  if (workload->has_own_threads && recorded)
    return (int)(recorded < MOST_THREADS ? recorded : MOST_THREADS);
  return (int)workload->threads.items[index % workload->threads.count];
}

#endif
