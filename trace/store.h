// The calls that are kept whole, inside a memory cap. A kept call never moves or goes, so a file
// only ever grows at its end. Not thread-safe.
//
// Until half of the cap is used, every call is kept. From then on a shape earns bytes in proportion
// to its share of all the time so far. What is left shrinks as the eighth root of that time, so
// there is room for a costly shape however late it comes.
#ifndef TRACE_STORE_H
#define TRACE_STORE_H

#include "trace/lane.h"

// All zeros, but for the cap, is an empty one.
struct trace_store {
  int64_t cap_bytes, used_bytes;
  char *memory;  // cap_bytes of address space, touched as calls arrive
  struct trace_call *first, *last;
  int64_t calls;
};

// Copies the call and its lanes' records if its shape has earned the room. `all_ns` is the time of
// every call so far.
void store_offer(struct trace_store *store, const struct trace_call *call,
                 struct trace_lane *const *lanes, struct shape_row *row, int64_t all_ns);

void store_clear(struct trace_store *store);

#endif
