// Tile sizes for instruction sets with 32 vector registers: 24 for sums, and 8 for operands. A
// complex column takes two columns' registers.
// A slab keeps one strip of the rhs in a third of a 32 KiB L1.
#ifndef KERNELS_GEOMETRY_32_REGISTERS_H
#define KERNELS_GEOMETRY_32_REGISTERS_H

#include "kernels/word.h"

#if IS_COMPLEX
#define USUAL_TILE(X, ...) X(4, 3, __VA_ARGS__)
#define OTHER_TILES(X, ...) X(3, 4, __VA_ARGS__) X(2, 6, __VA_ARGS__) X(8, 1, __VA_ARGS__)
#define DOT_COLS 3
#else
#define USUAL_TILE(X, ...) X(4, 6, __VA_ARGS__)
#if IS_NARROW
#define OTHER_TILES(X, ...) X(3, 8, __VA_ARGS__) X(2, 12, __VA_ARGS__)
#else
#define OTHER_TILES(X, ...) \
  X(3, 8, __VA_ARGS__) X(2, 12, __VA_ARGS__) X(8, 1, __VA_ARGS__) X(8, 2, __VA_ARGS__)
#endif
#define DOT_COLS 6
#endif

#define SLAB_DEPTH BY_REAL(384, 256)

#endif
