#include "pool/workspace.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum {
  HUGE_PAGE_BYTES = 2 << 20,
  MAPPED_BYTES = WORKSPACE_BYTES + WORKSPACE_NOTES_BYTES,
  SLOTS = 1024
};

// Some 3 ms of work, beside which clearing a huge page is cheap.
static const double cycles_worth_huge_pages = 1e7;

enum slot_state { SLOT_FREE, SLOT_IDLE, SLOT_BUSY, SLOT_RETIRED };

// Slots are static, so that a thread still calling while the process exits finds its slot retired,
// not freed. A caller with no slot maps memory for the one call.
struct workspace_slot {
  alignas(64) _Atomic int state;
  char *memory;
  double packing_cycles;  // of the jobs that have packed into it
  bool is_huge;
};

static struct workspace_slot slots[SLOTS];
static pthread_key_t slot_key;
static atomic_bool slots_open;

static alignas(4096) char reserve[WORKSPACE_RESERVE_BYTES + WORKSPACE_NOTES_BYTES];
static pthread_mutex_t reserve_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool reserve_in_use;

static char *map_pages(int advice) {
  char *mapped = mmap(NULL, MAPPED_BYTES + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  const size_t lead = -(uintptr_t)mapped % HUGE_PAGE_BYTES;
  char *memory = mapped + lead;
  if (lead) munmap(mapped, lead);
  munmap(memory + MAPPED_BYTES, HUGE_PAGE_BYTES - lead);
  madvise(memory, WORKSPACE_BYTES, advice);
  return memory;
}

char *workspace_map(void) { return map_pages(MADV_HUGEPAGE); }

void workspace_unmap(char *memory) {
  if (memory) munmap(memory, MAPPED_BYTES);
}

static bool move_slot(struct workspace_slot *slot, int from, int to) {
  return atomic_compare_exchange_strong(&slot->state, &from, to);
}

static void empty_slot(struct workspace_slot *slot, int next_state) {
  char *memory = slot->memory;
  slot->packing_cycles = 0;
  slot->is_huge = false;
  slot->memory = NULL;  // first, or a fork in between would unmap the address twice
  workspace_unmap(memory);
  atomic_store(&slot->state, next_state);
}

static struct workspace_slot *take_own_slot(void) {
  if (!atomic_load_explicit(&slots_open, memory_order_acquire)) return NULL;
  struct workspace_slot *slot = pthread_getspecific(slot_key);
  if (slot) return move_slot(slot, SLOT_IDLE, SLOT_BUSY) ? slot : NULL;
  for (slot = slots; slot < slots + SLOTS; slot++) {
    if (!move_slot(slot, SLOT_FREE, SLOT_BUSY)) continue;
    if (pthread_setspecific(slot_key, slot) == 0) return slot;
    atomic_store(&slot->state, SLOT_FREE);
    break;
  }
  return NULL;
}

struct workspace workspace_try_acquire(void) {
  struct workspace_slot *slot = take_own_slot();
  if (!slot) return (struct workspace){map_pages(MADV_NOHUGEPAGE), NULL};
  // A new mapping, since the old one's page tables would keep its pages small.
  const bool due = !slot->is_huge && slot->packing_cycles >= cycles_worth_huge_pages;
  char *fresh = due || !slot->memory ? map_pages(due ? MADV_HUGEPAGE : MADV_NOHUGEPAGE) : NULL;
  if (fresh) {
    char *old = slot->memory;
    slot->memory = fresh;
    slot->is_huge = due;
    workspace_unmap(old);
  }
  return (struct workspace){slot->memory, slot};
}

int64_t workspace_bytes(struct workspace workspace) {
  return workspace.memory == reserve ? WORKSPACE_RESERVE_BYTES : WORKSPACE_BYTES;
}

void workspace_note_packing(struct workspace workspace, double cycles) {
  if (workspace.slot) workspace.slot->packing_cycles += cycles;
}

struct workspace workspace_acquire(void) {
  const struct workspace own = workspace_try_acquire();
  if (own.memory) return own;
  pthread_mutex_lock(&reserve_lock);
  reserve_in_use = true;
  return (struct workspace){reserve, own.slot};
}

void workspace_release(struct workspace workspace) {
  if (workspace.memory == reserve) {
    reserve_in_use = false;
    pthread_mutex_unlock(&reserve_lock);
  } else if (!workspace.slot) {
    workspace_unmap(workspace.memory);
  }
  if (workspace.slot) {
    atomic_store_explicit(&workspace.slot->state, SLOT_IDLE, memory_order_release);
  }
}

static void free_at_thread_exit(void *slot) {
  if (move_slot(slot, SLOT_IDLE, SLOT_BUSY)) empty_slot(slot, SLOT_FREE);
}

// Only the forking thread lives on in the child.
static void free_others_in_child(void) {
  if (reserve_in_use) memset(reserve, 0, sizeof reserve);  // it may be half written
  reserve_in_use = false;
  pthread_mutex_init(&reserve_lock, NULL);
  if (!atomic_load(&slots_open)) return;
  const struct workspace_slot *own = pthread_getspecific(slot_key);
  for (struct workspace_slot *slot = slots; slot < slots + SLOTS; slot++) {
    if (slot == own || atomic_load(&slot->state) == SLOT_FREE) continue;
    empty_slot(slot, SLOT_FREE);
  }
}

__attribute__((constructor)) static void open_slots(void) {
  pthread_atfork(NULL, NULL, free_others_in_child);
  atomic_store(&slots_open, pthread_key_create(&slot_key, free_at_thread_exit) == 0);
}

// A busy slot belongs to a call that is running while the process exits, and is left to it.
__attribute__((destructor)) static void close_slots(void) {
  if (!atomic_exchange(&slots_open, false)) return;
  pthread_key_delete(slot_key);
  for (struct workspace_slot *slot = slots; slot < slots + SLOTS; slot++) {
    if (atomic_load(&slot->state) != SLOT_IDLE) continue;
    if (move_slot(slot, SLOT_IDLE, SLOT_BUSY)) empty_slot(slot, SLOT_RETIRED);
  }
}
