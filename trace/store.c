#include "trace/store.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

// Of the room that is left, the part that all the time so far would earn. A shape's first call
// comes cheaper, since one call says far more than none.
static const double later_call_rate = 1.0 / 8;
static const double first_call_rate = 1.0 / 2;

// 0 if the records are incomplete.
static int64_t bytes_of(const struct trace_call *call, struct trace_lane *const *lanes) {
  size_t bytes = sizeof *call;
  for (int i = 0; i < call->plan.threads; i++) {
    const struct trace_thread *thread = &lanes[i]->thread;
    if (lanes[i]->overflowed) return 0;
    bytes += sizeof *thread + (size_t)thread->span_count * sizeof *thread->spans +
             (size_t)thread->block_count * sizeof *thread->blocks;
  }
  return (int64_t)bytes;
}

static bool is_earned(const struct trace_store *store, int64_t bytes, const struct shape_row *row,
                      int64_t all_ns) {
  if (store->used_bytes + bytes <= store->cap_bytes / 2) return true;
  const double left_bytes = (double)(store->cap_bytes - store->used_bytes);
  const double unsampled_ns = (double)(row->wall_ns.total - row->sampled_until_ns);
  const double rate = row->sampled_until_ns ? later_call_rate : first_call_rate;
  return (double)bytes * (double)all_ns < left_bytes * unsampled_ns * rate;
}

static bool map_memory(struct trace_store *store) {
  void *memory = mmap(NULL, (size_t)store->cap_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return false;
  madvise(memory, (size_t)store->cap_bytes, MADV_HUGEPAGE);  // page faults cost more than copies
  store->memory = memory;
  return true;
}

static void *take(struct trace_store *store, size_t bytes) {
  store->used_bytes += (int64_t)bytes;
  return store->memory + store->used_bytes - bytes;
}

static void *copy(struct trace_store *store, const void *source, size_t bytes) {
  return memcpy(take(store, bytes), source, bytes);
}

void store_offer(struct trace_store *store, const struct trace_call *call,
                 struct trace_lane *const *lanes, struct shape_row *row, int64_t all_ns) {
  const int64_t bytes = bytes_of(call, lanes);
  if (!bytes || !is_earned(store, bytes, row, all_ns) || (!store->memory && !map_memory(store))) {
    return;
  }
  struct trace_call *kept = copy(store, call, sizeof *call);
  kept->threads = take(store, (size_t)call->plan.threads * sizeof *kept->threads);
  for (int i = 0; i < call->plan.threads; i++) {
    struct trace_thread *thread = &kept->threads[i];
    *thread = lanes[i]->thread;
    thread->spans = copy(store, thread->spans, (size_t)thread->span_count * sizeof *thread->spans);
    thread->blocks =
        copy(store, thread->blocks, (size_t)thread->block_count * sizeof *thread->blocks);
  }
  row->sampled_until_ns = row->wall_ns.total;
  atomic_signal_fence(memory_order_seq_cst);  // a handler that calls exit reads the list
  *(store->last ? &store->last->next : &store->first) = kept;
  store->last = kept;
  store->calls++;
}

void store_clear(struct trace_store *store) {
  char *memory = store->memory;
  *store = (struct trace_store){.cap_bytes = store->cap_bytes};
  if (memory) munmap(memory, (size_t)store->cap_bytes);
}
