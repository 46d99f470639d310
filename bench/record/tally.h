// The table that recorded processes count their calls in. It is a file that all of them map, so
// what is counted survives a crash or an _exit, and needs no lock that a dying process could hold.
#ifndef BENCH_RECORD_TALLY_H
#define BENCH_RECORD_TALLY_H

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "call/call.h"

#define TALLY_VARIABLE "GEMMSCOPE_RECORD_TALLY"
#define ENGINE_VARIABLE "GEMMSCOPE_RECORD_ENGINE"

enum { TALLY_MOST_SHAPES = 100000, TALLY_SLOTS = 1 << 18 };
enum other_call { OTHER_EMPTY_GEMM, OTHER_UNLISTED_GEMM, OTHER_HUGE_GEMM, OTHER_KINDS };

struct call_count {
  _Atomic int64_t calls, total_ns;
};

// Two processes that meet a new shape at once may each fill a row. The reader adds them up.
struct tally_row {
  alignas(64) struct call call;  // with the kinds of its scalars
  struct call_count count;
  float alpha, beta;  // of the first call
};

// All zeros is an empty one.
struct tally {
  _Atomic int processes;
  _Atomic uint32_t row_count;  // which may pass the limit
  struct call_count others[OTHER_KINDS];
  atomic_bool has_library;
  char library[PATH_MAX];               // the file that the first call was computed by
  _Atomic uint32_t slots[TALLY_SLOTS];  // a row's index plus 1, once it is filled
  struct tally_row rows[TALLY_MOST_SHAPES];
};

#endif
