// The table that recorded processes count their calls in. It is a file that all of them map, so
// what is counted survives a crash or an _exit, and needs no lock that a dying process could hold.
#ifndef BENCH_RECORD_TALLY_H
#define BENCH_RECORD_TALLY_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#define TALLY_VARIABLE "GEMMSCOPE_RECORD_TALLY"
#define ENGINE_VARIABLE "GEMMSCOPE_RECORD_ENGINE"

enum { TALLY_MOST_SHAPES = 100000, TALLY_SLOTS = 1 << 18 };
enum scalar_kind { SCALAR_ZERO, SCALAR_ONE, SCALAR_OTHER };
enum slot_state { SLOT_EMPTY, SLOT_FILLING, SLOT_READY };
enum other_call {
  OTHER_GEMV,
  OTHER_SYRK,
  OTHER_EMPTY_GEMM,
  OTHER_UNLISTED_GEMM,
  OTHER_HUGE_GEMM,
  OTHER_KINDS
};

// Has no padding, so that it can be compared as bytes.
struct call_key {
  int32_t rows, depth, cols, leading[3];
  uint8_t element_bytes, row_major, trans[2], alpha_kind, beta_kind, unused[2];
};

struct call_count {
  _Atomic int64_t calls, total_ns;
};

// Two processes that meet a new shape at once may each fill a slot. The reader adds them up.
struct tally_slot {
  alignas(64) struct call_key key;
  struct call_count count;
  float alpha, beta;  // of the first call
  _Atomic int state;
};

// All zeros is an empty one.
struct tally {
  _Atomic int processes, shapes;
  struct call_count others[OTHER_KINDS];
  struct tally_slot slots[TALLY_SLOTS];
};

#endif
