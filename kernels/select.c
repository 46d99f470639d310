#include <stddef.h>
#include <strings.h>

#include "kernels/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>

// Asked once, since a virtual machine traps it, and not every compiler's runtime keeps this bit.
static bool has_f16c(void) {
  static _Atomic unsigned features;
  if (!features) {
    unsigned words[4];
    __cpuid(1, words[0], words[1], words[2], words[3]);
    features = words[2] | 1;
  }
  return features & bit_F16C;
}

static bool has_avx2(void) {
  __builtin_cpu_init();  // a call may come from a constructor that runs before libgcc's
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
}

static bool has_avx512(void) {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}

static bool has_vnni(void) { return has_avx512() && __builtin_cpu_supports("avx512vnni"); }

// Intel's cores issue this instruction too seldom to beat widening and multiply-adds.
static bool has_quick_bf16(void) {
  return has_avx512() && __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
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

#if defined(__aarch64__)
#include <sys/auxv.h>

static bool has_dotprod(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP; }
#endif

static bool always(void) { return true; }

#define FLOATS(X, isa) X(isa, F32) X(isa, F64) X(isa, CF32) X(isa, CF64) X(isa, BF16) X(isa, F16)
#define INTEGERS(X, isa) X(isa, I8) X(isa, U8) X(isa, I8U8) X(isa, U8I8)
#define ALL(X, isa) FLOATS(X, isa) INTEGERS(X, isa)
#define ONLY_BF16(X, isa) X(isa, BF16)

// X(name, its types, the check for it, whether it is an extension), best first.
#if defined(__x86_64__)
#define VECTOR_ISAS(X)                            \
  X(avx512_bf16, ONLY_BF16, has_quick_bf16, true) \
  X(avx512_vnni, INTEGERS, has_vnni, true)        \
  X(avx512, FLOATS, has_avx512, false) X(avx2, ALL, has_avx2, false)
#elif defined(__aarch64__)
#define VECTOR_ISAS(X) X(neon_dotprod, INTEGERS, has_dotprod, true) X(neon, FLOATS, always, false)
#else
#define VECTOR_ISAS(X)
#endif
#define ISAS(X) VECTOR_ISAS(X) X(portable, ALL, always, false)

#define DECLARE_LIST(isa, ID) extern const struct kernel_list kernels_##isa##_##ID;
#define DECLARE_LISTS(isa, TYPES, ...) TYPES(DECLARE_LIST, isa)
#define LIST(isa, ID) [TYPE_##ID] = &kernels_##isa##_##ID,
#define DESCRIBE(isa, TYPES, ...) {#isa, {TYPES(LIST, isa)}, __VA_ARGS__},

ISAS(DECLARE_LISTS)
static const struct isa best_first[] = {ISAS(DESCRIBE)};

const struct isa *kernels_built(int index) {
  return (size_t)index < sizeof best_first / sizeof *best_first ? &best_first[index] : NULL;
}

const struct isa *kernels_supported(int index) {
  for (int i = 0; kernels_built(i); i++) {
    const struct isa *isa = &best_first[i];
    if (!isa->is_extension && isa->is_supported() && index-- == 0) return isa;
  }
  return NULL;
}

const struct isa *kernels_named(const char *name) {
  for (int i = 0;; i++) {
    const struct isa *isa = kernels_supported(i);
    if (!isa || strcasecmp(isa->name, name) == 0) return isa;
  }
}

const struct kernel_list *kernels_for(const struct isa *isa, enum element_type type) {
  while (isa > best_first && isa[-1].is_extension) isa--;
  while (!isa->lists[type] || !isa->is_supported()) isa++;
  return isa->lists[type];
}
