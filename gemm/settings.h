// The process-wide choices: which kernels and tuning, and how many threads. Thread-safe.
#ifndef GEMM_SETTINGS_H
#define GEMM_SETTINGS_H

#include <stdatomic.h>

#include "blockmap/strategy.h"
#include "pool/pool.h"

// Reads the environment, tracing's variables included, the first time only.
void settings_load(void);

#pragma GCC visibility push(hidden)
extern const struct target *_Atomic settings_targets[TYPE_COUNT];
extern const struct kernel *_Atomic settings_unforced_kernels[TYPE_COUNT];
#pragma GCC visibility pop

static inline const struct target *settings_target(enum element_type type) {
  if (!atomic_load_explicit(&settings_targets[type], memory_order_acquire)) settings_load();
  return atomic_load_explicit(&settings_targets[type], memory_order_acquire);
}

// Replaces a type's target with one that outlives every call. For tests.
void settings_set_target(const struct target *target);

// Null until the settings are loaded, and if a strategy is forced.
static inline const struct kernel *settings_kernels_at_once(enum element_type type) {
  return atomic_load_explicit(&settings_unforced_kernels[type], memory_order_acquire);
}

// The thread settings, for any amount of work. They must be loaded.
struct pool_request settings_request(struct call_origin origin);

// The API names a real type by its size. TYPE_COUNT if there is none.
enum element_type settings_type_of_size(int element_bytes);

#endif
