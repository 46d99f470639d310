// Each thread's scratch memory: mapped at first use, reused by later calls, and unmapped when the
// thread exits or the library unloads. Any thread may call these.
//
// On a huge page, a packed panel spreads evenly over L2's sets and needs one TLB entry. But it
// makes 2 MiB resident, so a thread of the host's gets one only after it has packed for a while.
#ifndef POOL_WORKSPACE_H
#define POOL_WORKSPACE_H

#include <stdint.h>

enum {
  WORKSPACE_BYTES = 4 << 20,
  WORKSPACE_RESERVE_BYTES = 3 << 19,
  WORKSPACE_NOTES_BYTES = 64 << 10,
};

// Two words, so that it travels in registers.
struct workspace {
  char *memory;  // aligned to a page
  struct workspace_slot *slot;
};

// After so many come the notes: all zeros, or as the last user left them.
int64_t workspace_bytes(struct workspace workspace);

// The first never fails: with no memory to be had, callers take turns at a smaller static reserve.
// The second gives null memory then. Both must be released.
struct workspace workspace_acquire(void);
struct workspace workspace_try_acquire(void);
void workspace_release(struct workspace workspace);

// Counts a job that packs toward huge pages.
void workspace_note_packing(struct workspace workspace, double cycles);

// WORKSPACE_BYTES on huge pages for a worker, which owns them. Null on failure.
char *workspace_map(void);
void workspace_unmap(char *memory);

#endif
