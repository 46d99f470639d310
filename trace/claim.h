// Shares out an output's name among the processes that inherit it. The first to trace takes the
// plain name, and the others add their process ids. A later run takes the plain name again.
//
// No descriptor stays open, since the host may close it and reuse its number.
#ifndef TRACE_CLAIM_H
#define TRACE_CLAIM_H

#include <stdbool.h>
#include <stdint.h>

// All zeros is none.
struct claim {
  char *path;       // past any symbolic links
  bool was_absent;  // so the file there is an empty one that claiming made
  int64_t run_mark;
  void *hold;
};

struct claim_request {
  const char *pattern;   // absolute; may have %p
  const char *setting;   // VARIABLE=VALUE, as the environment has it
  int64_t loaded_ns;     // real time; a file written since is another process's
  bool is_forked_child;  // never takes the plain name
};

// Returns 0 or an errno.
int claim_name(const struct claim_request *request, struct claim *claim);

// Marks a file, which is or is about to be at the path, as this process's and this run's.
void claim_file(struct claim *claim, int descriptor);

void claim_release(struct claim *claim);

#endif
