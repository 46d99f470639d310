// What this machine is, and the measured limits that speeds are held against.
#ifndef BENCH_TIMING_MACHINE_H
#define BENCH_TIMING_MACHINE_H

#include "bench/support/text.h"

// Texts are kept. What a stored file does not say is empty or 0.
struct machine {
  const char *cpu, *os, *isa, *best_isa, *tuning;
  int cores, usable_cores;
  int64_t l1_bytes, l2_bytes, l3_bytes;
  double peak_gflops[TYPE_COUNT];                      // of one core
  double l2_gbps, memory_gbps, all_cores_memory_gbps;  // read, by one core but for the last
};

struct machine machine_describe(void);
void machine_measure_bandwidths(struct machine *machine);

// The widest instruction set that this CPU has kernels for.
const char *machine_best_isa(void);
int machine_usable_cores(void);

// One core's FMA peak with the kernels in use: the best of many short runs, measured once.
double machine_peak_gflops(enum element_type type);

// Bytes a nanosecond that so many threads read from a buffer of about this size; 0 without memory.
// Measured once.
double machine_read_bandwidth(double bytes, int threads);

double machine_free_memory_bytes(void);

// What touching a new page takes; 0 without memory. Measured once.
double machine_page_fault_ns(void);

// Enough operand copies to push each other out of every cache.
int64_t machine_cold_bytes(void);

#endif
