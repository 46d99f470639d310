#define VECTOR_BYTES 16
#include "kernels/vec_portable.h"

// Sized for SSE2: 16 registers, and a temporary for each product because there is no FMA.
#define ISA_NAME "portable"
#define KERNELS TYPED(kernels_portable)
#define USUAL_TILE(X, ...) X(2, 4, __VA_ARGS__)
#define OTHER_TILES(X, ...)
#define DOT_COLS 2
#define SLAB_DEPTH 256

#include "kernels/template.h"
