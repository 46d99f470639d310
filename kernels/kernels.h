// SIMD tiles and packing: a list of kernels for each instruction set and type, and which of those
// this CPU can run. Any thread may call these.
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

#include "call/kernel.h"

// Limits that every list asserts, for buffers of a fixed size: the widest vector, and the most that
// one step in depth of this many packed rows takes in the usual outer-product kernel, or each part
// of a complex step.
enum { KERNELS_VECTOR_BYTES = 64, KERNELS_FEW_ROWS = 32, KERNELS_FEW_ROWS_STEP_BYTES = 256 };

// How many instruction sets one CPU can have, without their extensions.
enum { KERNELS_MOST_ISAS = 3 };

struct isa {
  const char *name;
  const struct kernel_list *lists[TYPE_COUNT];  // null for a type that it leaves to the next
  bool (*is_supported)(void);
  bool is_extension;  // of the next that is none, which takes its lists where the CPU runs them
};

// Every one that is built, best first. Null past the last.
const struct isa *kernels_built(int index);

// Those that this CPU can run, but for extensions.
const struct isa *kernels_supported(int index);

// Null if the name is not one of those.
const struct isa *kernels_named(const char *name);

// The best list for a type that this CPU runs, within that instruction set and its extensions.
const struct kernel_list *kernels_for(const struct isa *isa, enum element_type type);

// From CPUID. All zeros where there is none.
struct cpu_identity {
  char vendor[13];
  int family, model;
};

struct cpu_identity kernels_cpu(void);

#endif
