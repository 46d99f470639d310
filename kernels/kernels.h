// SIMD tiles and packing, with one descriptor for each instruction set and element type.
// Kernels keep no state, never allocate and cannot fail, so any thread may call them.
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

// Limits that every kernel asserts, for buffers of a fixed size: the widest vector, and the most
// that one step in depth of this many packed rows takes.
enum { KERNELS_VECTOR_BYTES = 64, KERNELS_FEW_ROWS = 32, KERNELS_FEW_ROWS_STEP_BYTES = 256 };

// How many instruction sets one CPU can have.
enum { KERNELS_MOST_ISAS = 3 };

// An operand indexed by (outer, depth): outer is the lhs's rows or the rhs's cols. Strides count
// elements, and at least one of the two is 1.
struct operand {
  const void *data;
  int64_t outer_stride;
  int64_t depth_stride;
  // Zero for a plain matrix. Otherwise the operand is packed, one tile wide, and this is the
  // distance from one tile's elements to the next's.
  int64_t tile_stride;
};

// What `multiply` asks the cache for while it works.
enum prefetch {
  PREFETCH_NONE,
  PREFETCH_RHS,  // the next strip of the rhs, and each dst tile
  PREFETCH_LHS,  // the lhs further down the same columns
};

// dst = alpha lhs rhs + beta dst. With beta = 0, dst is not read. All sizes are at least 1.
struct product {
  int64_t rows, depth, cols;
  struct operand lhs, rhs;
  void *dst;
  int64_t dst_row_stride, dst_col_stride;
  double alpha, beta;
  enum prefetch prefetch;
};

// Copies source(o, d) to packed[o / width * tile_stride + d * width + o % width]. Each tile needs
// room for one vector past its last element.
struct packing {
  struct operand source;
  int64_t outer, depth;
  void *packed;
  int64_t width, tile_stride;
};

// dst = alpha (sum of `count` column-major parts, in order) + beta dst. The parts are overwritten.
// With no parts, dst = beta dst.
struct reduction {
  int64_t rows, cols;
  void *parts;
  int64_t count, part_stride, part_col_stride;
  void *dst;
  int64_t dst_row_stride, dst_col_stride;
  double alpha, beta;
};

struct kernels {
  const char *isa;
  int element_bytes, lanes;
  int tile_rows, tile_cols;
  int dot_rows, dot_cols;
  int slab_depth;
  void (*pack)(const struct packing *packing);
  // Outer products: needs lhs.outer_stride = dst_row_stride = 1. Each element is one chain of
  // multiply-adds in depth order, wherever it falls in a tile.
  void (*multiply)(const struct product *product);
  // Dot products: needs depth_stride = 1 on both sides. The order of sums depends on depth alone.
  void (*multiply_dot)(const struct product *product);
  void (*reduce)(const struct reduction *reduction);
  // Runs multiply-adds on registers only, and returns how many operations that was.
  double (*saturate_fma)(int64_t iterations);
};

struct kernel_pair {
  const struct kernels *f32, *f64;
};

// The instruction sets that this CPU can run, best first. Null past the last.
const struct kernel_pair *kernels_supported(int index);

// Null if the name is unknown or the CPU lacks that instruction set.
const struct kernel_pair *kernels_named(const char *isa);

#endif
