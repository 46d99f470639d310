// The driver: threads reserve blocks, and walk each one's depth in slabs, packing and multiplying.
#include <math.h>

#include "gemm/job_trace.h"

// The part of an operand that was last packed privately, and is still there. None has no size.
struct packed_part {
  struct span outer;
  int64_t slab_start;
  struct operand copy;
};

// One thread at work on a job.
struct runner {
  const struct job *job;
  char *workspace;
  struct trace_lane *lane;
  struct packed_part packed[SIDES];
};

static char *element_at(const struct job *job, const void *base, int64_t index) {
  return (char *)base + index * job->element_bytes;
}

#define INLINE static inline __attribute__((always_inline))

// Structs are filled in field by field here. Copying one that was just written takes loads wider
// than its stores, which wait until every earlier store has landed, the last tile's included.
INLINE void set_operand(struct operand *operand, const void *data, const struct operand *layout) {
  operand->data = data;
  operand->outer_stride = layout->outer_stride;
  operand->depth_stride = layout->depth_stride;
  operand->tile_stride = layout->tile_stride;
}

INLINE void point_at_operand(const struct job *job, enum side side, struct span outer,
                             struct span slab, struct operand *part) {
  const struct operand *whole = &job->product->operands[side];
  const int64_t start = outer.start * whole->outer_stride + slab.start * whole->depth_stride;
  set_operand(part, element_at(job, whole->data, start), whole);
}

INLINE void start_runner(struct runner *runner, const struct job *job, char *workspace,
                         int thread) {
  runner->job = job;
  runner->workspace = workspace;
  runner->lane = job->recorder ? job->recorder->lanes[thread] : NULL;
  runner->packed[LHS].outer.size = runner->packed[RHS].outer.size = 0;
}

INLINE void trace_packing(const struct runner *runner, enum side side, enum access access,
                          int64_t count) {
  trace_enter(runner->lane, job_packing_state(runner->job, side, access));
  trace_packed(runner->lane, count * runner->job->element_bytes);
}

INLINE void pack(struct runner *runner, enum side side, struct span outer, struct span slab) {
  const struct plan *plan = runner->job->plan;
  struct packed_part *packed = &runner->packed[side];
  if (packed->outer.size > 0 && packed->outer.size == outer.size &&
      packed->outer.start == outer.start && packed->slab_start == slab.start) {
    return;
  }
  trace_packing(runner, side, PACKED_PRIVATELY, outer.size * slab.size);
  packed->outer = outer;
  packed->slab_start = slab.start;
  point_at_operand(runner->job, side, outer, slab, &packed->copy);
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
    set_operand(operand, copy->data, copy);
    return;
  }
  point_at_operand(runner->job, side, outer, slab, operand);
  if (access == IN_PLACE || part->cols <= kernel->tile[RHS]) return;
  trace_packing(runner, side, access, outer.size * slab.size);
  kernel->multiply_and_pack(part, runner->workspace + plan->packed_offset[side]);
}

static char *dst_of(const struct job *job, const struct block *block) {
  const struct product *whole = job->product;
  return element_at(
      job, whole->dst,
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
  const struct product *whole = job->product;
  const bool direct = strategy->depth_pieces == 1 && !strategy->staged;
  part->prefetch = whole->prefetch;
  part->dst_row_stride = direct ? whole->dst_row_stride : 1;
  part->alpha = direct ? whole->alpha : 1;
  part->beta = direct ? whole->beta : 0;
  if (direct) {
    part->dst = dst_of(job, block);
    part->dst_col_stride = whole->dst_col_stride;
  } else if (strategy->staged) {
    part->dst = runner->workspace + job->plan->stage_offset;
    part->dst_col_stride = round_up(block->rows.size, job->target->kernels->lanes);
  } else {
    const int64_t col = block->piece * whole->cols + block->cols.start;
    part->dst = element_at(job, partial_sums_of(job), col * whole->rows + block->rows.start);
    part->dst_col_stride = whole->rows;
  }
}

// Adds `count` consecutive copies of a block's sums into C.
static void reduce(const struct runner *runner, const struct block *block, void *sums,
                   int64_t col_stride, int64_t count) {
  const struct product *whole = runner->job->product;
  trace_enter(runner->lane, STATE_REDUCE);
  runner->job->target->kernels->reduce(
      &(struct reduction){.rows = block->rows.size,
                          .cols = block->cols.size,
                          .parts = sums,
                          .count = count,
                          .part_stride = col_stride * block->cols.size,
                          .part_col_stride = col_stride,
                          .dst = dst_of(runner->job, block),
                          .dst_row_stride = whole->dst_row_stride,
                          .dst_col_stride = whole->dst_col_stride,
                          .alpha = whole->alpha,
                          .beta = whole->beta});
}

static struct span next_part(struct span whole, int64_t done, int64_t largest) {
  return (struct span){whole.start + done, smaller(whole.size - done, largest)};
}

// The panel below, or else the first of the next slab.
static void point_at_next_panel(const struct job *job, struct span all_rows, struct span rows,
                                struct span slab, struct product *part) {
  const struct operand *lhs = &job->product->lhs;
  const bool is_last = rows.start + rows.size == all_rows.start + all_rows.size;
  const int64_t row = is_last ? all_rows.start : rows.start + rows.size;
  part->next_lhs =
      element_at(job, lhs->data, row + (slab.start + is_last * slab.size) * lhs->depth_stride);
  part->next_lhs_stride = lhs->depth_stride;
}

// The last rows of a block's slab, transposed into one strip of dot products. `part` is the
// block's.
static void multiply_last_rows(struct runner *runner, const struct block *block, struct span slab,
                               const struct product *part) {
  const struct job *job = runner->job;
  const int64_t count = job->plan->strategy.last_rows;
  const struct kernel *kernel = &job->target->kernels->kernels[FAMILY_DOT];
  struct product dots;
  dots.rows = block->cols.size;
  dots.cols = count;
  dots.depth = slab.size;
  point_at_operand(job, RHS, block->cols, slab, &dots.lhs);
  point_at_operand(job, LHS, (struct span){job->product->rows - count, count}, slab, &dots.rhs);
  dots.dst = element_at(job, part->dst, block->rows.size - count);
  dots.dst_row_stride = part->dst_col_stride;
  dots.dst_col_stride = 1;
  dots.alpha = part->alpha;
  dots.beta = part->beta;
  dots.prefetch = PREFETCH_NONE;
  if (dots.rhs.depth_stride != 1) {
    trace_packing(runner, LHS, PACKED_PRIVATELY, count * slab.size);
    runner->packed[LHS].outer.size = runner->packed[RHS].outer.size = 0;  // this may overwrite them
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
  for (int64_t depth = 0; depth < block->depth.size; depth += part.depth) {
    const struct span slab = next_part(block->depth, depth, plan->strategy.slab_depth);
    part.depth = slab.size;
    resolve(runner, RHS, block->cols, slab, &part);
    const void *const rhs = part.rhs.data;
    for (int64_t row = 0; row < tiled.size; row += plan->panel_rows) {
      const struct span rows = next_part(tiled, row, plan->panel_rows);
      part.cols = block->cols.size;
      part.rhs.data = rhs;
      part.dst = element_at(runner->job, dst, row * part.dst_row_stride);
      if (part.prefetch == PREFETCH_NEXT_LHS)
        point_at_next_panel(runner->job, tiled, rows, slab, &part);
      resolve(runner, LHS, rows, slab, &part);
      trace_enter(runner->lane, STATE_KERNEL);
      plan->strategy.kernel->multiply(&part);
    }
    part.dst = dst;
    if (tiled.size < block->rows.size) multiply_last_rows(runner, block, slab, &part);
    part.beta = 1;
  }
  if (plan->strategy.staged) reduce(runner, block, dst, part.dst_col_stride, 1);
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
    multiply_block(&runner, &block);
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
  } else if (before->lhs.data == now->lhs.data && before->rhs.data == now->rhs.data &&
             before->dst == now->dst && before->prefetch == now->prefetch &&
             is_same_scalar(before->alpha, now->alpha) && is_same_scalar(before->beta, now->beta)) {
    return;
  }
  shared->product = *now;
}

void job_run(const struct job *job) {
  const struct plan *plan = job->plan;
  const struct strategy *strategy = &plan->strategy;
  if (plan->direct && !job->recorder) {
    strategy->kernel->multiply(job->product);
    return;
  }
  const double packing_cycles = strategy_packs(strategy) ? strategy->cycles / plan->threads : 0;
  struct runner caller;
  start_runner(&caller, job, job->workspace.memory, 0);
  const struct block all = {.rows = {0, job->product->rows},
                            .cols = {0, job->product->cols},
                            .depth = {0, job->product->depth}};
  if (plan->map.blocks == 1 && !job->recorder) {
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
