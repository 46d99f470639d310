// x86-64 code that was copied from another process, decoded as far as it is asked for.
#ifndef BENCH_SCOPE_INSTRUCTIONS_H
#define BENCH_SCOPE_INSTRUCTIONS_H

#include "bench/support/index.h"
#include "bench/worker/protocol.h"

// What an instruction does. Loads and stores leave out spills, constants and broadcasts.
enum trait {
  MULTIPLIES = 1 << 0,  // floating point, like the next two
  ADDS = 1 << 1,
  COMPUTES_LANES = 1 << 2,  // on more than one at a time
  LOADS_VECTOR = 1 << 3,    // of any length, like the next
  STORES_VECTOR = 1 << 4,
  LOADS_WORD = 1 << 5,
  STORES_WORD = 1 << 6,
  COPIES_STRING = 1 << 7,
  PREFETCHES = 1 << 8,
  COUNTS = 1 << 9,   // integer arithmetic
  IDLES = 1 << 10,   // a fence, or nothing
  PAUSES = 1 << 11,  // or reads the clock
  CALLS = 1 << 12,
  CALLS_SYSTEM = 1 << 13,
};

struct instruction {
  unsigned traits;
  uint64_t next[2];  // where it can go from here, or 0; a call returns
};

struct code {
  const struct code_page *pages;
  struct index page_index;
};

// The pages must outlive it. The caller frees `page_index`.
struct code code_of(const struct code_page *pages, size_t count);

// With no traits and nowhere to go if it is not there, or is no instruction.
struct instruction code_decode(const struct code *code, uint64_t address);

#endif
