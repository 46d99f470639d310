#include "kernels/vec_avx2.h"
#if IS_NARROW
#include "kernels/narrow_avx2.h"
#endif

// 16 registers: 12 for sums, and 4 for operands. Tuned on Zen 3.
#define ISA avx2
#define SLAB_DEPTH BY_REAL(512, 256)

#if IS_COMPLEX
#define USUAL_TILE(X, ...) X(2, 3, __VA_ARGS__)
#define OTHER_TILES(X, ...) X(4, 1, __VA_ARGS__)
#define DOT_COLS 1
#elif IS_NARROW
#define USUAL_TILE(X, ...) X(2, 6, __VA_ARGS__)
#define OTHER_TILES(X, ...)
#define DOT_COLS 2
#else
#define USUAL_TILE(X, ...) X(2, 6, __VA_ARGS__)
#define OTHER_TILES(X, ...) X(3, 4, __VA_ARGS__) X(4, 2, __VA_ARGS__) X(8, 1, __VA_ARGS__)
#define DOT_COLS 3
#endif

#include "kernels/template.h"
