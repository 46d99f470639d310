// Keeps an output file up to date while the program runs, and whole whenever it is killed.
//
// A write can be cut short, so the file at the name is never written to. New calls are appended to
// a hidden twin, and the two change places. Not thread-safe.
#ifndef TRACE_JOURNAL_H
#define TRACE_JOURNAL_H

#include <sys/types.h>

#include "trace/claim.h"
#include "trace/log.h"

struct journal_version {
  ino_t inode;
  off_t size, calls_end;  // both 0 if there is none
};

// All zeros, but for the claim, is a new one.
struct journal {
  struct claim claim;
  struct journal_version shown, twin;
  const struct trace_call *last_call;  // in the version shown
  int64_t generation;
};

// Whether an update costs only as much as the new calls.
bool journal_appends(const struct journal *journal, const struct trace_format *format);

// Returns 0 or an errno, and then the file is as it was. The last update removes the twin.
int journal_update(struct journal *journal, const struct trace_format *format,
                   const struct trace_log *log, bool is_last);

#endif
