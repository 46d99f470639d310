#include <stddef.h>
#include <strings.h>

#include "kernels/kernels.h"

extern const struct kernels kernels_portable_f32, kernels_portable_f64;

static bool always(void) { return true; }

#if defined(__x86_64__)
extern const struct kernels kernels_avx512_f32, kernels_avx512_f64;
extern const struct kernels kernels_avx2_f32, kernels_avx2_f64;

static bool has_avx2(void) {
  __builtin_cpu_init();  // a call may come from a constructor that runs before libgcc's
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}
#elif defined(__aarch64__)
extern const struct kernels kernels_neon_f32, kernels_neon_f64;
#endif

static const struct {
  struct kernel_pair pair;
  bool (*supported)(void);
} best_first[] = {
#if defined(__x86_64__)
    {{&kernels_avx512_f32, &kernels_avx512_f64}, has_avx512},
    {{&kernels_avx2_f32, &kernels_avx2_f64}, has_avx2},
#elif defined(__aarch64__)
    {{&kernels_neon_f32, &kernels_neon_f64}, always},
#endif
    {{&kernels_portable_f32, &kernels_portable_f64}, always},
};

_Static_assert(sizeof best_first / sizeof *best_first <= KERNELS_MOST_ISAS, "callers have room");

const struct kernel_pair *kernels_supported(int index) {
  for (size_t i = 0; i < sizeof best_first / sizeof *best_first; i++) {
    if (best_first[i].supported() && index-- == 0) return &best_first[i].pair;
  }
  return NULL;
}

const struct kernel_pair *kernels_named(const char *isa) {
  for (int i = 0;; i++) {
    const struct kernel_pair *pair = kernels_supported(i);
    if (!pair || strcasecmp(pair->f32->isa, isa) == 0) return pair;
  }
}
