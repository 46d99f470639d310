#include "kernels/vec_avx2.h"

// 16 registers: 12 sums, and 4 for operands. Tuned on Zen 3.
#define ISA_NAME "avx2"
#define KERNELS TYPED(kernels_avx2)
#define USUAL_TILE(X, ...) X(2, 6, __VA_ARGS__)
#define OTHER_TILES(X, ...) X(3, 4, __VA_ARGS__) X(4, 2, __VA_ARGS__) X(8, 1, __VA_ARGS__)
#define DOT_COLS 3
#define SLAB_DEPTH BY_TYPE(512, 256)

#include "kernels/template.h"
