#include <stddef.h>
#include <strings.h>

#include "kernels/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_avx2(void) {
  __builtin_cpu_init();  // a call may come from a constructor that runs before libgcc's
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}

struct cpu_identity kernels_cpu(void) {
  struct cpu_identity cpu = {.family = 0};
  unsigned signature;
  unsigned words[3];
  __cpuid(0, signature, words[0], words[2], words[1]);
  memcpy(cpu.vendor, words, sizeof words);
  __cpuid(1, signature, words[0], words[1], words[2]);
  cpu.family = (int)((signature >> 8 & 0xf) + (signature >> 20 & 0xff));
  cpu.model = (int)((signature >> 4 & 0xf) + (signature >> 12 & 0xf0));
  return cpu;
}
#else
struct cpu_identity kernels_cpu(void) {
  return (struct cpu_identity){.family = 0};
}
#endif

static bool always(void) { return true; }

// X(name, the check for it), best first.
#if defined(__x86_64__)
#define ISAS(X) X(avx512, has_avx512) X(avx2, has_avx2) X(portable, always)
#elif defined(__aarch64__)
#define ISAS(X) X(neon, always) X(portable, always)
#else
#define ISAS(X) X(portable, always)
#endif

#define DECLARE_LIST(isa, ID, ...) extern const struct kernel_list kernels_##isa##_##ID;
#define DECLARE_LISTS(isa, check) ELEMENT_TYPES_WITH(DECLARE_LIST, isa)
#define LIST(isa, ID, ...) [TYPE_##ID] = &kernels_##isa##_##ID,
#define DESCRIBE(isa, check) {#isa, {ELEMENT_TYPES_WITH(LIST, isa)}, check},

ISAS(DECLARE_LISTS)
static const struct isa best_first[] = {ISAS(DESCRIBE)};

_Static_assert(sizeof best_first / sizeof *best_first <= KERNELS_MOST_ISAS, "callers have room");

const struct isa *kernels_supported(int index) {
  for (size_t i = 0; i < sizeof best_first / sizeof *best_first; i++) {
    if (best_first[i].is_supported() && index-- == 0) return &best_first[i];
  }
  return NULL;
}

const struct isa *kernels_named(const char *name) {
  for (int i = 0;; i++) {
    const struct isa *isa = kernels_supported(i);
    if (!isa || strcasecmp(isa->name, name) == 0) return isa;
  }
}
