// The driver: threads reserve blocks, and walk each one's depth in slabs, packing and multiplying.
#include <math.h>

#include "gemm/job_trace.h"

// The part of an operand that was last packed privately, and is still there. None has no source.
struct packed_part {
  const void *source;
  int64_t outer, depth;
  struct operand copy;
};

// One thread at work on a job.
struct runner {
  const struct job *job;
  const struct product *product;  // the job's, or the item of it that is in hand
  char *workspace;
  struct trace_lane *lane;
  struct packed_part packed[SIDES];
};

INLINE char *word_at(const struct job *job, const void *base, int64_t index) {
  return (char *)base + index * job->kernels->word_bytes;
}

// In a prepacked operand, `outer` starts a strip.
INLINE const void *operand_at(const struct runner *runner, enum side side, int64_t outer,
                              int64_t depth) {
  const struct operand *whole = &runner->product->operands[side];
  const struct kernel_list *kernels = runner->job->kernels;
  if (is_prepacked(whole)) {
    const int64_t width = whole->depth_stride;
    return word_at(runner->job, whole->data,
                   outer / width * whole->tile_stride + depth / kernels->group * width);
  }
  const int64_t index = outer * whole->outer_stride + depth * whole->depth_stride;
  return (const char *)whole->data + index * kernels->element_bytes;
}

INLINE void point_at_operand(const struct runner *runner, enum side side, struct span outer,
                             struct span slab, struct operand *part) {
  operand_point(part, operand_at(runner, side, outer.start, slab.start),
                &runner->product->operands[side]);
}

INLINE void start_runner(struct runner *runner, const struct job *job, char *workspace,
                         int thread) {
  runner->job = job;
  runner->product = job->product;
  runner->workspace = workspace;
  runner->lane = job->recorder ? job->recorder->lanes[thread] : NULL;
  runner->packed[LHS].source = runner->packed[RHS].source = NULL;
}

INLINE void trace_packing(const struct runner *runner, enum side side, enum access access,
                          int64_t count) {
  trace_enter(runner->lane, job_packing_state(runner->job, side, access));
  trace_packed(runner->lane, count * runner->job->kernels->element_bytes);
}

INLINE void pack(struct runner *runner, enum side side, struct span outer, struct span slab) {
  const struct plan *plan = runner->job->plan;
  struct packed_part *packed = &runner->packed[side];
  const void *source = operand_at(runner, side, outer.start, slab.start);
  if (packed->source && packed->source == source && packed->outer == outer.size &&
      packed->depth == slab.size)
    return;
  trace_packing(runner, side, PACKED_PRIVATELY, outer.size * slab.size);
  packed->source = source;
  packed->outer = outer.size;
  packed->depth = slab.size;
  operand_point(&packed->copy, source, &runner->product->operands[side]);
  plan->strategy.kernel->pack[side](
      &(struct packing){.outer = outer.size,
                        .depth = slab.size,
                        .packed = runner->workspace + plan->packed_offset[side],
                        .strip_stride = plan->strip_stride[side],
                        .spares_l2 = plan->packing_spares_l2},
      &packed->copy);
}

// Makes a span of one operand ready for the kernel, over a slab of the depth. Packing by first use
// also computes a strip, which `part` then lacks.
INLINE void resolve(struct runner *runner, enum side side, struct span outer, struct span slab,
                    struct product *part) {
  const struct plan *plan = runner->job->plan;
  const enum access access = plan->strategy.access[side];
  const struct kernel *kernel = plan->strategy.kernel;
  struct operand *operand = &part->operands[side];
  part->outer[side] = outer.size;
  if (access == PACKED_PRIVATELY) {
    pack(runner, side, outer, slab);
    const struct operand *copy = &runner->packed[side].copy;
    operand_point(operand, copy->data, copy);
    return;
  }
  point_at_operand(runner, side, outer, slab, operand);
  if (access == IN_PLACE || part->cols <= kernel->tile[RHS]) return;
  trace_packing(runner, side, access, outer.size * slab.size);
  kernel->multiply_and_pack(part, runner->workspace + plan->packed_offset[side]);
}

static char *dst_of(const struct runner *runner, const struct block *block) {
  const struct product *whole = runner->product;
  return word_at(
      runner->job, whole->dst,
      block->rows.start * whole->dst_row_stride + block->cols.start * whole->dst_col_stride);
}

static char *partial_sums_of(const struct job *job) {
  return job->workspace.memory + job->plan->partial_sums_offset;
}

// Sends a block's sums to C, to its piece of the partial sums, or to this thread's stage.
static void aim_at_dst(const struct runner *runner, const struct block *block,
                       struct product *part) {
  const struct job *job = runner->job;
  const struct strategy *strategy = &job->plan->strategy;
  const struct product *whole = runner->product;
  const bool direct = strategy->depth_pieces == 1 && !strategy->staged;
  part->prefetch = whole->prefetch;
  part->dst_row_stride = direct ? whole->dst_row_stride : 1;
  part->alpha = direct ? whole->alpha : 1;
  part->beta = direct ? whole->beta : 0;
  part->triangle = whole->triangle;
  if (!type_is_real(job->kernels->type)) {
    part->refinements = whole->refinements;
    if (!direct) part->refinements.alpha_imaginary = part->refinements.beta_imaginary = 0;
  }
  if (direct) {
    part->dst = dst_of(runner, block);
    part->dst_col_stride = whole->dst_col_stride;
  } else if (strategy->staged) {
    part->dst = runner->workspace + job->plan->stage_offset;
    part->dst_col_stride = round_up(block->rows.size, job->kernels->lanes);
  } else {
    const int64_t col = block->piece * whole->cols + block->cols.start;
    part->dst = word_at(job, partial_sums_of(job), col * whole->rows + block->rows.start);
    part->dst_col_stride = whole->rows;
  }
}

void reduce_within(const struct kernel_list *kernels, enum triangle triangle,
                   const struct reduction *reduction) {
  if (!triangle) kernels->reduce(reduction);
  for (int64_t col = 0; triangle && col < reduction->cols; col++) {
    const int64_t first = triangle == TRIANGLE_LOWER ? col : 0;
    struct reduction column = *reduction;
    column.rows = triangle == TRIANGLE_LOWER ? reduction->rows - col : col + 1;
    column.cols = 1;
    column.dst = (char *)column.dst + (first + col * column.dst_col_stride) * kernels->word_bytes;
    if (column.count)
      column.parts =
          (char *)column.parts + (first + col * column.part_col_stride) * kernels->word_bytes;
    kernels->reduce(&column);
  }
}

// Adds `count` consecutive copies of a block's sums into C.
static void reduce(const struct runner *runner, const struct block *block, void *sums,
                   int64_t col_stride, int64_t count) {
  const struct product *whole = runner->product;
  trace_enter(runner->lane, STATE_REDUCE);
  reduce_within(runner->job->kernels, whole->triangle,
                &(struct reduction){.rows = block->rows.size,
                                    .cols = block->cols.size,
                                    .parts = sums,
                                    .count = count,
                                    .part_stride = col_stride * block->cols.size,
                                    .part_col_stride = col_stride,
                                    .dst = dst_of(runner, block),
                                    .dst_row_stride = whole->dst_row_stride,
                                    .dst_col_stride = whole->dst_col_stride,
                                    .alpha = whole->alpha,
                                    .beta = whole->beta,
                                    .alpha_imaginary = whole->refinements.alpha_imaginary,
                                    .beta_imaginary = whole->refinements.beta_imaginary});
}

static struct span next_part(struct span whole, int64_t done, int64_t largest) {
  return (struct span){whole.start + done, smaller(whole.size - done, largest)};
}

// The panel below, or else the first of the next slab.
static void point_at_next_panel(const struct runner *runner, struct span all_rows, struct span rows,
                                struct span slab, struct product *part) {
  const bool is_last = rows.start + rows.size == all_rows.start + all_rows.size;
  const int64_t row = is_last ? all_rows.start : rows.start + rows.size;
  part->next_lhs = operand_at(runner, LHS, row, slab.start + is_last * slab.size);
  part->next_lhs_stride = runner->product->lhs.depth_stride;
}

// A prepacked rhs has strips as wide as a tile is tall. Each is a matrix of words of its own.
static void multiply_by_wide_strips(const struct job *job, const struct product *part) {
  const struct kernel *kernel = job->plan->strategy.kernel;
  const int64_t width = part->rhs.depth_stride;
  struct product strip = *part;
  strip.rhs.tile_stride = kernel->tile[RHS];
  for (int64_t col = 0; col < part->cols; col += width) {
    strip.cols = smaller(part->cols - col, width);
    strip.rhs.data = word_at(job, part->rhs.data, col / width * part->rhs.tile_stride);
    strip.dst = word_at(job, part->dst, col * part->dst_col_stride);
    kernel->multiply(&strip);
  }
}

// The part's first element is so many rows `below` the diagonal.
INLINE void multiply_part(const struct job *job, const struct product *part, int64_t below) {
  const struct kernel *kernel = job->plan->strategy.kernel;
  if (part->triangle) {
    job->kernels->multiply_triangle(kernel, part, below);
  } else if (is_prepacked(&job->product->rhs)) {
    multiply_by_wide_strips(job, part);
  } else {
    kernel->multiply(part);
  }
}

// The last rows of a block's slab, transposed into one strip of dot products. `part` is the
// block's.
static void multiply_last_rows(struct runner *runner, const struct block *block, struct span slab,
                               const struct product *part) {
  const struct job *job = runner->job;
  const int64_t count = job->plan->strategy.last_rows;
  const struct kernel *kernel = &job->kernels->kernels[FAMILY_DOT];
  struct product dots;
  dots.rows = block->cols.size;
  dots.cols = count;
  dots.depth = slab.size;
  point_at_operand(runner, RHS, block->cols, slab, &dots.lhs);
  point_at_operand(runner, LHS, (struct span){job->product->rows - count, count}, slab, &dots.rhs);
  dots.dst = word_at(job, part->dst, block->rows.size - count);
  dots.dst_row_stride = part->dst_col_stride;
  dots.dst_col_stride = 1;
  dots.alpha = part->alpha;
  dots.beta = part->beta;
  dots.prefetch = PREFETCH_NONE;
  if (dots.rhs.depth_stride != 1) {
    trace_packing(runner, LHS, PACKED_PRIVATELY, count * slab.size);
    runner->packed[LHS].source = runner->packed[RHS].source = NULL;  // this may overwrite them
    kernel->pack[RHS](&(struct packing){.outer = count,
                                        .depth = slab.size,
                                        .packed = runner->workspace,
                                        .strip_stride = job->plan->last_rows_stride},
                      &dots.rhs);
  }
  trace_enter(runner->lane, STATE_KERNEL);
  kernel->multiply(&dots);
}

static void multiply_block(struct runner *runner, const struct block *block) {
  const struct plan *plan = runner->job->plan;
  const int64_t tiled_rows = runner->job->product->rows - plan->strategy.last_rows;
  const struct span tiled = {block->rows.start,
                             smaller(block->rows.size, tiled_rows - block->rows.start)};
  struct product part;
  aim_at_dst(runner, block, &part);
  void *const dst = part.dst;
  const uint32_t *sums = runner->product->refinements.sums[LHS];
  for (int64_t depth = 0; depth < block->depth.size; depth += part.depth) {
    const struct span slab = next_part(block->depth, depth, plan->slab_depth);
    part.depth = slab.size;
    resolve(runner, RHS, block->cols, slab, &part);
    const void *const rhs = part.rhs.data;
    for (int64_t row = 0; row < tiled.size; row += plan->panel_rows) {
      const struct span rows = next_part(tiled, row, plan->panel_rows);
      part.cols = block->cols.size;
      part.rhs.data = rhs;
      part.dst = word_at(runner->job, dst, row * part.dst_row_stride);
      if (part.prefetch == PREFETCH_NEXT_LHS) point_at_next_panel(runner, tiled, rows, slab, &part);
      if (sums) {
        part.refinements.sums[LHS] = sums + rows.start;
        part.refinements.sums_are_taken = slab.start > 0;
      }
      resolve(runner, LHS, rows, slab, &part);
      trace_enter(runner->lane, STATE_KERNEL);
      multiply_part(runner->job, &part, rows.start - block->cols.start);
    }
    part.dst = dst;
    if (tiled.size < block->rows.size) multiply_last_rows(runner, block, slab, &part);
    part.beta = 1;
    part.refinements.beta_imaginary = 0;
  }
  if (plan->strategy.staged) reduce(runner, block, dst, part.dst_col_stride, 1);
}

static void multiply_items(struct runner *runner, const struct block *block) {
  const struct job *job = runner->job;
  const struct kernel *kernel = job->plan->strategy.kernel;
  struct product item = *job->product;
  runner->product = &item;
  item.batch.items = kernel->family == FAMILY_BATCH ? block->items.size : 1;
  for (int64_t i = 0; i < block->items.size; i += item.batch.items) {
    product_point_at_item(job->product, block->items.start + i, job->kernels->element_bytes,
                          job->kernels->word_bytes, &item);
    if (job->plan->direct) {
      multiply_part(job, &item, 0);
    } else {
      multiply_block(runner, block);
    }
  }
  runner->product = job->product;
}

static void run_blocks(struct pool_seat *seat, const void *context) {
  const struct job *job = context;
  for (size_t at = 0; seat->thread > 0 && at < sizeof(struct shared_job); at += CACHE_LINE_BYTES)
    __builtin_prefetch((const char *)job + at);
  struct runner runner;
  start_runner(&runner, job, seat->workspace, seat->thread);
  struct trace_lane *lane = runner.lane;
  if (lane) trace_lane_join(lane);
  for (int64_t id; pool_reserve(seat, &id); trace_enter(lane, STATE_RESERVE)) {
    const struct block block =
        lane ? job_trace_block(job, lane, id) : blockmap_block(&job->plan->map, id);
    if (job->product->batch.items > 1) {
      multiply_items(&runner, &block);
    } else if (block.rows.size && block.cols.size) {
      multiply_block(&runner, &block);
    }
  }
  if (lane) trace_lane_leave(lane);
  if (seat->counter) trace_enter(lane, STATE_IDLE);
}

static bool is_same_scalar(double a, double b) { return a == b && signbit(a) == signbit(b); }

// Lines that stay as they were stay in the other threads' caches. The same plan means the same
// shape.
static void update_shared_job(const struct job *job) {
  struct shared_job *shared = job->shared;
  const struct product *now = job->product;
  const struct product *before = &shared->product;
  if (shared->job.plan != job->plan || shared->job.recorder || job->recorder) {
    shared->job = *job;
    shared->job.product = &shared->product;
  } else if (type_is_real(job->kernels->type) && now->batch.items == 1 &&
             before->lhs.data == now->lhs.data && before->rhs.data == now->rhs.data &&
             before->dst == now->dst && before->prefetch == now->prefetch &&
             is_same_scalar(before->alpha, now->alpha) && is_same_scalar(before->beta, now->beta)) {
    return;
  }
  shared->product = *now;
}

void job_run(const struct job *job) {
  const struct plan *plan = job->plan;
  const struct strategy *strategy = &plan->strategy;
  const bool is_one_block = plan->map.blocks == 1 && strategy->items == 1 && !job->recorder;
  if (plan->direct && is_one_block) {
    multiply_part(job, job->product, 0);
    return;
  }
  const double packing_cycles =
      strategy_packs(strategy) ? strategy_all_cycles(strategy) / plan->threads : 0;
  struct runner caller;
  start_runner(&caller, job, job->workspace.memory, 0);
  const struct block all = {.rows = {0, job->product->rows},
                            .cols = {0, job->product->cols},
                            .depth = {0, job->product->depth}};
  if (is_one_block) {
    multiply_block(&caller, &all);
  } else {
    update_shared_job(job);
    pool_run(&job->team, &(struct pool_job){.work = run_blocks,
                                            .context = &job->shared->job,
                                            .callers_context = job,
                                            .blocks = plan->map.blocks,
                                            .threads = plan->threads,
                                            .callers_workspace = job->workspace.memory,
                                            .packing_cycles = packing_cycles});
  }
  workspace_note_packing(job->workspace, packing_cycles);
  if (strategy->depth_pieces > 1)
    reduce(&caller, &all, partial_sums_of(job), all.rows.size, strategy->depth_pieces);
}
