// SIMD tiles and packing: a list of kernels for each instruction set and type, and which of those
// this CPU can run. Any thread may call these.
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

#include "call/kernel.h"

// Limits that every list asserts, for buffers of a fixed size: the widest vector, and the most that
// one step in depth of this many packed rows takes in the usual outer-product kernel.
enum { KERNELS_VECTOR_BYTES = 64, KERNELS_FEW_ROWS = 32, KERNELS_FEW_ROWS_STEP_BYTES = 256 };

// How many instruction sets one CPU can have.
enum { KERNELS_MOST_ISAS = 3 };

struct isa {
  const char *name;
  const struct kernel_list *lists[TYPE_COUNT];
  bool (*is_supported)(void);
};

// The instruction sets that this CPU can run, best first. Null past the last.
const struct isa *kernels_supported(int index);

// Null if the name is unknown or the CPU lacks that instruction set.
const struct isa *kernels_named(const char *name);

// From CPUID. All zeros where there is none.
struct cpu_identity {
  char vendor[13];
  int family, model;
};

struct cpu_identity kernels_cpu(void);

#endif
