// The process-wide choices: which kernels, and how many threads. Thread-safe.
#ifndef GEMM_SETTINGS_H
#define GEMM_SETTINGS_H

#include <stdatomic.h>

#include "kernels/kernels.h"
#include "pool/pool.h"

extern const struct kernel_pair *_Atomic settings_chosen_kernels;

// Reads the environment, tracing's variables included, the first time only.
const struct kernel_pair *settings_load(void);

// The thread settings, for any amount of work. They must be loaded.
struct pool_request settings_request(struct call_origin origin);

static inline const struct kernels *settings_kernels(int element_bytes) {
  const struct kernel_pair *pair =
      atomic_load_explicit(&settings_chosen_kernels, memory_order_acquire);
  if (__builtin_expect(!pair, 0)) pair = settings_load();
  return element_bytes == 4 ? pair->f32 : pair->f64;
}

#endif
