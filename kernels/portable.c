#define VECTOR_BYTES 16
#include "kernels/vec_portable.h"
#if IS_NARROW
#include "kernels/narrow_portable.h"
#endif

// Sized for SSE2: 16 registers, and a temporary for each product because there is no FMA.
#define ISA portable
#define SLAB_DEPTH 256
#define OTHER_TILES(X, ...)

#if IS_COMPLEX
#define USUAL_TILE(X, ...) X(2, 2, __VA_ARGS__)
#define DOT_COLS 1
#else
#define USUAL_TILE(X, ...) X(2, 4, __VA_ARGS__)
#define DOT_COLS 2
#endif

#include "kernels/template.h"
