// Where any library's time goes. A worker repeats one call and is sampled, as an oscilloscope
// samples a periodic signal. Each sample gets a phase, and all are folded onto one call.
#ifndef BENCH_SCOPE_SCOPE_H
#define BENCH_SCOPE_SCOPE_H

#include "bench/scope/phases.h"
#include "bench/timing/contest.h"

// Texts are kept, and empty where there is nothing to say.
struct scope {
  const char *problem;  // why it could not be sampled; all the rest is then unset
  double shares[PHASE_COUNT];
  int threads;                            // that did some work
  const char *kernel_name, *packer_name;  // of the hottest functions
  bool by_names;                          // since this architecture is not decoded
  bool in_order;                          // or else the timeline has only the shares
  bool met_subnormals, on_one_cpu;
  struct timeline timeline;  // the caller frees `items`
};

// Takes under half a second, or two calls if that is longer. `call_ns` is from the timing.
struct scope scope_sample(const struct peer *peer, const struct operand_spec *operands, int threads,
                          double call_ns);

#endif
