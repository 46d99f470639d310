// Linked with the engine, this makes a build that packs everything several times over.
#include "gemm/settings.h"

enum { REPEATS = 8 };

static const struct kernel *original;

static void pack_slowly(const struct packing *packing, struct operand *operand) {
  const struct operand source = *operand;
  for (int i = 0; i < REPEATS; i++) {
    *operand = source;
    original->pack[LHS](packing, operand);
  }
}

__attribute__((constructor)) static void slow_down(void) {
  static struct kernel kernels[FAMILY_COUNT];
  static struct kernel_list list;
  static struct target target;
  target = *settings_target(TYPE_F32);
  list = *target.kernels;
  original = &list.kernels[FAMILY_OUTER];
  memcpy(kernels, list.kernels, sizeof kernels);
  kernels[FAMILY_OUTER].pack[LHS] = pack_slowly;
  list.kernels = kernels;
  list.count = FAMILY_COUNT;
  target.kernels = &list;
  settings_set_target(&target);
}
