// Cuts a batch of products into blocks, and turns a block id into items and a rectangle.
// Pure functions.
//
// One axis is cut into bands that shrink toward the end, so that the idle tail is short. Each band
// is cut evenly along the other axis and the depth. Consecutive ids share a band, and so its data.
#ifndef BLOCKMAP_BLOCKMAP_H
#define BLOCKMAP_BLOCKMAP_H

#include "call/call.h"

enum { BLOCKMAP_MAX_LEVELS = 8, BLOCKMAP_MAX_BLOCKS = 1 << 24 };

// From this many threads, blocks are small enough that sharing evenly and fetching operands again
// cost more than the idle tail.
enum { BLOCKMAP_CROWD_THREADS = 8 };

struct span {
  int64_t start, size;
};

struct block {
  union {
    struct {
      struct span rows, cols;
    };
    struct span outer[SIDES];
  };
  struct span depth;
  int64_t piece;      // which part of a split depth
  struct span items;  // of the batch
};

struct axis {
  int64_t size;
  int64_t granule;  // cuts fall on multiples of this
  int64_t largest;  // no block is longer; at least one granule
  double cut_cost;  // cycles that one more cut adds, in packing or reading the other operand again
};

struct block_request {
  struct axis rows, cols;
  int64_t depth, depth_granule, depth_pieces;
  int64_t batch;
  enum triangle triangle;
  int threads;
  double cycles;        // for one whole product on one thread
  double block_cycles;  // what a block costs beyond its work
};

struct blockmap {
  int64_t blocks, blocks_an_item;
  int64_t items, item_groups;
  enum triangle triangle;
  bool bands_are_rows;
  // With a block each, the caller takes the last. Prefetchers run on into the next block's lines,
  // and the caller, who starts first, can best afford to fetch them back.
  bool backward;
  struct axis banded, across;
  int64_t depth, depth_granule, depth_pieces, across_parts;
  int levels;
  struct {
    int64_t bands, granules;  // the granules are shared evenly among the bands
  } level[BLOCKMAP_MAX_LEVELS];
};

void blockmap_make(const struct block_request *request, struct blockmap *map);

// Needs 0 <= id < map->blocks. In a triangle, bands have equal shares of its area, a block has
// only the rows and columns that reach it, and a block may be empty.
struct block blockmap_block(const struct blockmap *map, int64_t id);

static inline int64_t divide_up(int64_t value, int64_t by) { return (value + by - 1) / by; }
static inline int64_t round_up(int64_t value, int64_t to) { return divide_up(value, to) * to; }
static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
