#include "blockmap/blockmap.h"

#include <math.h>
#include <stdlib.h>

// Two threads finish about this share of a last block apart. Among more, some are slower cores.
static const double idle_share_of_last_block = 0.25;

// A cut cost is a lower bound, so one more level must save it several times over.
static const double level_margin = 4;

// In a crowd each thread ends up with a band at about three levels, and all cuts draw on the same
// memory bandwidth.
static const double crowd_band_weight = 3;

// In a band of a triangle, the part on the diagonal may have a third of another's work.
static const double unequal_blocks_weight = 12;

static int64_t granules_of(const struct axis *axis) { return divide_up(axis->size, axis->granule); }

static int64_t fewest_parts(const struct axis *axis) {
  if (axis->size <= axis->largest) return 1;
  return divide_up(granules_of(axis), axis->largest / axis->granule);
}

// Part `index` of `parts` nearly equal ones. The last ones take the remainder, because an axis's
// last granule may be nearly empty.
static struct span share(int64_t total, int64_t parts, int64_t index) {
  if (parts == 1) return (struct span){0, total};
  const int64_t each = total / parts;
  const int64_t short_parts = parts - total % parts;
  return (struct span){index * each + larger(index - short_parts, 0),
                       each + (index >= short_parts)};
}

static struct span in_elements(struct span granules, int64_t granule, int64_t size) {
  const int64_t start = smaller(granules.start * granule, size);
  return (struct span){start, smaller(granules.size * granule, size - start)};
}

static void add_level(struct blockmap *map, int64_t granules, int64_t bands_at_once) {
  const int64_t fewest = divide_up(granules, map->banded.largest / map->banded.granule);
  const int64_t bands = smaller(round_up(fewest, bands_at_once), granules);
  map->level[map->levels].bands = bands;
  map->level[map->levels++].granules = granules;
  map->blocks += bands * map->across_parts * map->depth_pieces;
}

// Splitting the last level in two halves the idle tail, and costs one more round of bands.
static bool another_level_pays(const struct block_request *request, const struct blockmap *map,
                               int64_t granules_left, int64_t bands_at_once) {
  if (map->levels + 1 == BLOCKMAP_MAX_LEVELS || granules_left < 2 * bands_at_once) return false;
  const int64_t blocks_a_band = map->across_parts * map->depth_pieces;
  const double level_cycles =
      request->cycles * (double)granules_left / (double)granules_of(&map->banded);
  const double last_block = level_cycles / (double)(bands_at_once * blocks_a_band);
  const bool are_unequal = request->triangle && map->across_parts > 1;
  const double idle_share = idle_share_of_last_block * pow(request->threads / 2.0, 0.75) *
                            (are_unequal ? unequal_blocks_weight : 1);
  const double saved = idle_share * last_block / 2 * request->threads;
  const double band_cost = map->banded.cut_cost + request->block_cycles * (double)blocks_a_band;
  return saved > (double)bands_at_once * band_cost * level_margin;
}

// What `parts` across the bands cost in a round of one block a thread: the cuts on both
// axes, and the threads that are left idle or short of work.
static double across_cost(const struct block_request *request, const struct blockmap *map,
                          int64_t threads, int64_t parts) {
  const int64_t bands = smaller(larger(threads / parts, 1), granules_of(&map->banded));
  const int64_t granules = granules_of(&map->across);
  const double blocks = (double)(parts * bands);
  const double unevenness = (double)round_up(granules, parts) / (double)granules;
  const double rounds = ceil(blocks / (double)threads) * (double)threads / blocks;
  return (double)parts * map->across.cut_cost + (double)bands * map->banded.cut_cost +
         request->cycles * (rounds - 1 + (unevenness - 1) / 2);
}

static int64_t choose_across_parts(const struct block_request *request,
                                   const struct blockmap *map) {
  const int64_t threads = divide_up(request->threads, map->depth_pieces);
  int64_t best = fewest_parts(&map->across);
  const int64_t most = smaller(threads, granules_of(&map->across));
  double least = across_cost(request, map, threads, best);
  for (int64_t parts = best + 1; parts <= most; parts++) {
    const double cost = across_cost(request, map, threads, parts);
    if (cost >= least) continue;
    least = cost;
    best = parts;
  }
  return best;
}

// What cutting an axis in two costs: the cut itself, and one thread's wait for the larger half.
static double halving_cost(const struct block_request *request, const struct axis *axis) {
  if (request->threads == 1) return axis->cut_cost;
  const int64_t gap = llabs(axis->size - granules_of(axis) / 2 * axis->granule * 2);
  return axis->cut_cost + request->cycles / request->threads * (double)gap / (double)axis->size;
}

// It has enough granules to even out the threads, and cutting it is a small part of the work.
static bool suits_bands(const struct block_request *request, const struct axis *axis) {
  return axis->size >= 2 * (int64_t)request->threads * axis->granule &&
         axis->cut_cost < request->cycles / 4;
}

static void cut_one_item(const struct block_request *request, struct blockmap *map) {
  const struct axis *rows = &request->rows;
  const struct axis *cols = &request->cols;
  const bool rows_suit = suits_bands(request, rows);
  map->bands_are_rows = rows_suit != suits_bands(request, cols)
                            ? rows_suit
                            : halving_cost(request, rows) <= halving_cost(request, cols);
  map->bands_are_rows |= request->triangle != TRIANGLE_NONE;
  map->banded = map->bands_are_rows ? *rows : *cols;
  if (request->threads >= BLOCKMAP_CROWD_THREADS) map->banded.cut_cost *= crowd_band_weight;
  map->across = map->bands_are_rows ? *cols : *rows;
  map->depth = request->depth;
  map->depth_granule = request->depth_granule;
  map->depth_pieces = request->depth_pieces;
  map->blocks = 0;
  map->levels = 0;
  map->backward = false;

  int64_t granules_left = granules_of(&map->banded);
  if (request->threads == 1) {
    map->across_parts = fewest_parts(&map->across);
    add_level(map, granules_left, 1);
    return;
  }
  // Parts of a triangle's band are unequal, so a few threads take a band each.
  const bool by_bands = request->triangle && request->threads < BLOCKMAP_CROWD_THREADS;
  map->across_parts = by_bands ? fewest_parts(&map->across) : choose_across_parts(request, map);
  const int64_t bands_at_once = larger(
      divide_up(request->threads, map->depth_pieces) / (by_bands ? 1 : map->across_parts), 1);
  while (another_level_pays(request, map, granules_left, bands_at_once)) {
    // Two thirds at a time: a thread at half speed still ends its band before the work runs out.
    const int64_t granules = larger(granules_left * 2 / 3 / bands_at_once, 1) * bands_at_once;
    add_level(map, granules, bands_at_once);
    granules_left -= granules;
  }
  add_level(map, granules_left, bands_at_once);
  map->backward = map->blocks <= request->threads;
}

static int64_t common_divisor(int64_t a, int64_t b) {
  while (b) {
    const int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// Many items go whole, in a few groups for each thread. A few are cut so as to come out even.
void blockmap_make(const struct block_request *request, struct blockmap *map) {
  enum { MANY_ITEMS_A_THREAD = 8, MOST_GROUPS_A_THREAD = 8, LEAST_GROUP_BLOCKS = 50 };
  const int64_t threads = request->threads;
  const bool are_many = request->batch >= MANY_ITEMS_A_THREAD * threads;
  struct block_request one = *request;
  one.threads = are_many ? 1 : (int)(threads / common_divisor(threads, request->batch));
  cut_one_item(&one, map);
  const double groups = request->cycles * (double)request->batch / (double)threads /
                        (LEAST_GROUP_BLOCKS * request->block_cycles + 1);
  map->triangle = request->triangle;
  map->items = request->batch;
  map->item_groups = threads == 1 ? 1
                     : are_many   ? threads * (int64_t)fmax(fmin(groups, MOST_GROUPS_A_THREAD), 1)
                                  : request->batch;
  map->blocks_an_item = map->blocks;
  map->blocks *= map->item_groups;
}

// The granule of rows above which the triangle has the share of its area that a rectangle has above
// this one.
static int64_t by_area(const struct blockmap *map, int64_t granule) {
  const double all = (double)granules_of(&map->banded);
  const double above = (double)granule / all;
  return (int64_t)(all * (map->triangle == TRIANGLE_LOWER ? sqrt(above) : 1 - sqrt(1 - above)) +
                   0.5);
}

static struct span cols_reaching(const struct blockmap *map, struct span rows) {
  const int64_t first = map->triangle == TRIANGLE_UPPER ? rows.start : 0;
  const int64_t end = map->triangle == TRIANGLE_LOWER ? rows.start + rows.size : map->across.size;
  return (struct span){first, end - first};
}

static struct span clip_rows(struct span rows, struct span cols, enum triangle triangle) {
  const int64_t start = triangle == TRIANGLE_LOWER ? larger(rows.start, cols.start) : rows.start;
  const int64_t end = rows.start + rows.size;
  const int64_t clipped_end =
      triangle == TRIANGLE_UPPER ? smaller(end, cols.start + cols.size) : end;
  return (struct span){start, larger(clipped_end - start, 0)};
}

struct block blockmap_block(const struct blockmap *map, int64_t id) {
  struct block block = {.depth = {0, map->depth}, .items = {0, map->items}};
  if (map->item_groups > 1) {
    block.items = share(map->items, map->item_groups, id / map->blocks_an_item);
    id %= map->blocks_an_item;
  }
  if (map->backward) id = map->blocks_an_item - 1 - id;
  if (map->depth_pieces > 1) {
    block.piece = id % map->depth_pieces;
    id /= map->depth_pieces;
    const struct span lines =
        share(divide_up(map->depth, map->depth_granule), map->depth_pieces, block.piece);
    block.depth = in_elements(lines, map->depth_granule, map->depth);
  }
  int64_t part = 0;
  if (map->across_parts > 1) {
    part = id % map->across_parts;
    id /= map->across_parts;
  }
  int64_t granules_before = 0;
  int level = 0;
  for (; id >= map->level[level].bands; level++) {
    id -= map->level[level].bands;
    granules_before += map->level[level].granules;
  }
  struct span granules = share(map->level[level].granules, map->level[level].bands, id);
  granules.start += granules_before;
  if (map->triangle) {
    const int64_t first = by_area(map, granules.start);
    granules = (struct span){first, by_area(map, granules.start + granules.size) - first};
  }
  const struct span banded = in_elements(granules, map->banded.granule, map->banded.size);
  struct span across = cols_reaching(map, banded);
  if (map->across_parts > 1) {
    const int64_t first = across.start;
    across =
        in_elements(share(divide_up(across.size, map->across.granule), map->across_parts, part),
                    map->across.granule, across.size);
    across.start += first;
  }
  block.rows = map->bands_are_rows ? banded : across;
  block.cols = map->bands_are_rows ? across : banded;
  if (map->triangle) block.rows = clip_rows(block.rows, block.cols, map->triangle);
  return block;
}
