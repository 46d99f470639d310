// AVX-512's tile sizes over the portable vocabulary, so that they are tested on any CPU.
#define VECTOR_BYTES 64
#include "kernels/geometry_32_registers.h"
#include "kernels/vec_portable.h"

// Another tile, so that a list of several is tested too.
#undef OTHER_TILES
#define OTHER_TILES(X, ...) X(2, 12, __VA_ARGS__)

#define ISA_NAME "wide"
#define KERNELS TYPED(kernels_wide)

#include "kernels/template.h"
