#include "bench/scope/loops.h"

// Past this many instructions from an address, no loop is taken to be around it.
enum { MOST_STEPS = 6000 };

struct node {
  struct instruction instruction;
  size_t next[2];  // 1 more than those nodes' places, once they have been followed
  size_t search;   // the last that came here
  unsigned path;   // the traits on that search's shortest way here
  bool follows_kernel;
};

struct surroundings {
  bool has_loop;
  unsigned loop;   // the traits of the shortest one
  unsigned ahead;  // those of all that can be reached, if the loop does not settle the phase
};

static size_t node_at(struct flow *flow, uint64_t address) {
  const size_t at = index_add(&flow->index, &address, sizeof address, flow->count);
  if (at == flow->count)
    APPEND(flow, (struct node){.instruction = code_decode(flow->code, address)});
  return at;
}

static size_t follow(struct flow *flow, size_t from, int way) {
  if (!flow->items[from].next[way]) {
    const size_t to = node_at(flow, flow->items[from].instruction.next[way]);
    flow->items[from].next[way] = to + 1;
  }
  return flow->items[from].next[way] - 1;
}

static bool has_all(unsigned traits, unsigned wanted) { return (traits & wanted) == wanted; }

// PHASE_OTHER leaves it open.
static enum phase phase_of_loop(unsigned loop) {
  if (loop & PAUSES && !(loop & (COMPUTES_LANES | STORES_VECTOR))) return PHASE_WAITING;
  if (loop & ADDS && (loop & COMPUTES_LANES || !(loop & CALLS))) return PHASE_KERNEL;
  if (has_all(loop, LOADS_VECTOR | STORES_VECTOR)) return PHASE_PACKING;
  if (loop & (CALLS | LOADS_VECTOR | STORES_VECTOR)) return PHASE_OTHER;
  if (has_all(loop, LOADS_WORD | STORES_WORD | COUNTS)) return PHASE_PACKING;
  // It reads one place again and again.
  const bool spins = !(loop & (STORES_WORD | PREFETCHES)) && (loop & IDLES || !(loop & COUNTS));
  return spins ? PHASE_WAITING : PHASE_OTHER;
}

// Breadth first, so the first way back is the innermost loop, however the compiler laid it out.
// Returns how many nodes it put in `queue`.
static size_t search(struct flow *flow, size_t queue[MOST_STEPS], struct surroundings *found) {
  const size_t start = queue[0];
  size_t count = 1;
  flow->items[start].search = ++flow->searches;
  found->ahead = flow->items[start].path = flow->items[start].instruction.traits;
  for (size_t done = 0; done < count && count + 2 <= MOST_STEPS; done++) {
    for (int way = 0; way < 2; way++) {
      if (!flow->items[queue[done]].instruction.next[way]) continue;
      const size_t next = follow(flow, queue[done], way);
      const unsigned path = flow->items[queue[done]].path;
      if (next == start && !found->has_loop) {
        found->has_loop = true;
        found->loop = path;
        if (phase_of_loop(path) != PHASE_OTHER) return count;
      }
      struct node *node = &flow->items[next];
      if (node->search == flow->searches) continue;
      node->search = flow->searches;
      node->path = path | node->instruction.traits;
      found->ahead |= node->instruction.traits;
      queue[count++] = next;
    }
  }
  return count;
}

static enum phase phase_of(struct surroundings found, bool follows_kernel) {
  if (found.has_loop && phase_of_loop(found.loop) != PHASE_OTHER) return phase_of_loop(found.loop);
  if (has_all(found.ahead, MULTIPLIES | ADDS | COMPUTES_LANES)) return PHASE_KERNEL;
  if (found.has_loop) return found.ahead & PAUSES ? PHASE_WAITING : PHASE_OTHER;
  if (follows_kernel) return PHASE_KERNEL;
  const bool copies = has_all(found.ahead, LOADS_VECTOR | STORES_VECTOR) && !(found.ahead & CALLS);
  return copies ? PHASE_PACKING : PHASE_OTHER;
}

enum phase flow_phase_at(struct flow *flow, uint64_t address) {
  enum { SYSTEM_CALL_BYTES = 2 };
  size_t queue[MOST_STEPS];
  const size_t start = queue[0] = node_at(flow, address);
  const unsigned own = flow->items[start].instruction.traits;
  // A signal finds a thread just past its system call, or back on one that will be restarted.
  if ((own | code_decode(flow->code, address - SYSTEM_CALL_BYTES).traits) & CALLS_SYSTEM)
    return PHASE_WAITING;
  if (own & COPIES_STRING) return PHASE_PACKING;
  struct surroundings found = {.has_loop = false};
  const size_t count = search(flow, queue, &found);
  const enum phase phase = phase_of(found, flow->items[start].follows_kernel);
  for (size_t i = 0; phase == PHASE_KERNEL && i < count; i++)
    flow->items[queue[i]].follows_kernel = true;
  return phase;
}

void flow_free(struct flow *flow) {
  free(flow->items);
  index_free(&flow->index);
}
