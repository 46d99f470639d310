// Tile sizes for instruction sets with 32 vector registers: 24 sums, and 8 for operands.
// A slab keeps one strip of the rhs in a third of a 32 KiB L1.
#ifndef KERNELS_GEOMETRY_32_REGISTERS_H
#define KERNELS_GEOMETRY_32_REGISTERS_H

#define USUAL_TILE(X, ...) X(4, 6, __VA_ARGS__)
#define OTHER_TILES(X, ...) \
  X(3, 8, __VA_ARGS__) X(2, 12, __VA_ARGS__) X(8, 1, __VA_ARGS__) X(8, 2, __VA_ARGS__)
#define DOT_COLS 6
#define SLAB_DEPTH BY_TYPE(384, 256)

#endif
