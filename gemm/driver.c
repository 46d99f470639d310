// The driver: threads reserve blocks, and walk each one's depth in slabs, packing and multiplying.
#include <assert.h>

#include "call/clock.h"
#include "gemm/job.h"
#include "pool/pool.h"
#include "pool/workspace.h"

static_assert((int)WORKSPACE_RESERVE_BYTES >= (int)PLAN_MIN_WORKSPACE_BYTES,
              "plans fit the reserve");
static_assert(WORKSPACE_NOTES_BYTES >= sizeof(struct recent_plans), "recent plans fit the notes");
static_assert((int)POOL_MAX_BLOCKS >= (int)BLOCKMAP_MAX_BLOCKS, "blocks fit the pool's counter");

enum side { LHS, RHS };

// One thread at work on a job.
struct hand {
  const struct job *job;
  char *workspace;
  struct trace_lane *lane;
};

static char *element_at(const struct job *job, const void *base, int64_t index) {
  return (char *)base + index * job->kernels->element_bytes;
}

// A part of one operand, ready for the kernel: packed if the plan says so, or else in place.
static struct operand fetch(const struct hand *hand, enum side side, struct span outer,
                            struct span slab) {
  const struct job *job = hand->job;
  const struct plan *plan = job->plan;
  struct operand source = side == LHS ? job->product.lhs : job->product.rhs;
  source.data = element_at(job, source.data,
                           outer.start * source.outer_stride + slab.start * source.depth_stride);
  if (!(side == LHS ? plan->strategy.pack_lhs : plan->strategy.pack_rhs)) return source;

  trace_enter(hand->lane, (side == LHS) != job->flipped ? TRACE_PACK_LHS : TRACE_PACK_RHS);
  trace_packed(hand->lane, outer.size * slab.size * job->kernels->element_bytes);
  char *packed = hand->workspace + (side == LHS ? 0 : plan->rhs_offset);
  const int64_t stride = side == LHS ? plan->lhs_tile_stride : plan->rhs_tile_stride;
  if (plan->strategy.kind == STRATEGY_DOT) {
    // Contiguous along the depth: one tile, with the two axes exchanged.
    const struct operand exchanged = {source.data, source.depth_stride, source.outer_stride, 0};
    job->kernels->pack(&(struct packing){exchanged, slab.size, outer.size, packed, stride, 0});
    return (struct operand){packed, stride, 1, 0};
  }
  const int64_t width = side == LHS ? job->kernels->tile_rows : job->kernels->tile_cols;
  job->kernels->pack(&(struct packing){source, outer.size, slab.size, packed, width, stride});
  return (struct operand){packed, 1, width, stride};
}

static char *dst_of(const struct job *job, const struct block *block) {
  const struct product *whole = &job->product;
  return element_at(
      job, whole->dst,
      block->rows.start * whole->dst_row_stride + block->cols.start * whole->dst_col_stride);
}

// Where a block's sums go: to C, to its piece of the partial sums, or to this thread's stage.
static struct product aim(const struct hand *hand, const struct block *block) {
  const struct job *job = hand->job;
  const struct strategy *strategy = &job->plan->strategy;
  struct product target = job->product;
  if (strategy->depth_pieces > 1) {
    const int64_t col = block->piece * target.cols + block->cols.start;
    target.dst = element_at(job, job->partial_sums, col * target.rows + block->rows.start);
    target.dst_col_stride = target.rows;
  } else if (strategy->staged) {
    target.dst = hand->workspace + job->plan->stage_offset;
    target.dst_col_stride = round_up(block->rows.size, job->kernels->lanes);
  } else {
    target.dst = dst_of(job, block);
    return target;
  }
  target.dst_row_stride = 1;
  target.alpha = 1;
  target.beta = 0;
  return target;
}

// Adds `count` consecutive copies of a block's sums into C.
static void reduce(const struct hand *hand, const struct block *block, void *sums,
                   int64_t col_stride, int64_t count) {
  const struct product *whole = &hand->job->product;
  trace_enter(hand->lane, TRACE_REDUCE);
  hand->job->kernels->reduce(&(struct reduction){block->rows.size, block->cols.size, sums, count,
                                                 col_stride * block->cols.size, col_stride,
                                                 dst_of(hand->job, block), whole->dst_row_stride,
                                                 whole->dst_col_stride, whole->alpha, whole->beta});
}

static struct span next_part(struct span whole, int64_t done, int64_t largest) {
  return (struct span){whole.start + done, smaller(whole.size - done, largest)};
}

static void multiply_part(const struct job *job, const struct product *part) {
  const bool dots = job->plan->strategy.kind == STRATEGY_DOT;
  (dots ? job->kernels->multiply_dot : job->kernels->multiply)(part);
}

static void multiply_block(const struct hand *hand, const struct block *block) {
  const struct job *job = hand->job;
  const struct plan *plan = job->plan;
  struct product part = aim(hand, block);
  char *const sums = part.dst;
  part.cols = block->cols.size;
  for (int64_t depth = 0; depth < block->depth.size; depth += part.depth) {
    const struct span slab = next_part(block->depth, depth, plan->strategy.slab_depth);
    part.depth = slab.size;
    part.rhs = fetch(hand, RHS, block->cols, slab);
    for (int64_t row = 0; row < block->rows.size; row += part.rows) {
      const struct span panel = next_part(block->rows, row, plan->panel_rows);
      part.rows = panel.size;
      part.lhs = fetch(hand, LHS, panel, slab);
      part.dst = element_at(job, sums, row * part.dst_row_stride);
      trace_enter(hand->lane, TRACE_KERNEL);
      multiply_part(job, &part);
    }
    part.beta = 1;
  }
  if (plan->strategy.staged) reduce(hand, block, sums, part.dst_col_stride, 1);
}

static struct block locate_traced(const struct hand *hand, int64_t id) {
  const struct job *job = hand->job;
  const struct strategy *strategy = &job->plan->strategy;
  const int64_t reserved_ns = trace_lane_now_ns(hand->lane);
  const struct block block = blockmap_block(&job->plan->map, id);
  const struct span rows = job->flipped ? block.cols : block.rows;
  const struct span cols = job->flipped ? block.rows : block.cols;
  const bool packs_callers_lhs = strategy->pack_rhs ? job->flipped : !job->flipped;
  const enum trace_state packing = packs_callers_lhs ? TRACE_PACK_LHS : TRACE_PACK_RHS;
  trace_enter(hand->lane, strategy->pack_lhs || strategy->pack_rhs ? packing : TRACE_KERNEL);
  trace_lane_add_block(hand->lane,
                       &(struct trace_block){id, rows.start, cols.start, rows.start + rows.size,
                                             cols.start + cols.size, block.depth.start,
                                             block.depth.start + block.depth.size, reserved_ns});
  return block;
}

static void run_blocks(struct pool_seat *seat, const void *context) {
  const struct job *job = context;
  const struct hand hand = {job, seat->workspace,
                            job->recorder ? job->recorder->lanes[seat->thread] : NULL};
  if (hand.lane) trace_lane_join(hand.lane);
  for (int64_t id; pool_reserve(seat, &id); trace_enter(hand.lane, TRACE_RESERVE)) {
    const struct block block =
        hand.lane ? locate_traced(&hand, id) : blockmap_block(&job->plan->map, id);
    multiply_block(&hand, &block);
  }
  if (hand.lane) trace_lane_leave(hand.lane);
  if (seat->ticket) trace_enter(hand.lane, TRACE_IDLE);
}

static void note_worker_activity(const struct job *job, const struct pool_team *team,
                                 bool call_ended) {
  const int64_t at_ns = now_ns();
  for (int thread = 1; thread < job->plan->threads; thread++) {
    struct trace_lane *lane = job->recorder->lanes[thread];
    const struct pool_activity a = pool_take_activity(team, thread, at_ns);
    *(call_ended ? &lane->during_call : &lane->before_call) =
        (struct trace_activity){a.spin_ns, a.sleep_ns, a.sleeps, a.wakeups, a.asleep};
  }
}

static void trace_plan_and_team(const struct job *job, const struct pool_request *request,
                                const struct pool_team *team) {
  struct trace_plan description = job_describe_plan(job);
  description.provider = pool_provider_name(description.threads > 1 ? team->provider : POOL_ALONE);
  description.threads_wanted = team->threads < team->wanted ? team->wanted : description.threads;
  description.threads_allowed = team->limit ? team->limit : pool_thread_limit(request);
  note_worker_activity(job, team, false);
  trace_planned(job->recorder, &description);
}

static enum prefetch prefetch_for(const struct plan *plan) {
  if (plan->strategy.kind == STRATEGY_STREAM) return PREFETCH_LHS;
  return plan->prefetches ? PREFETCH_RHS : PREFETCH_NONE;
}

static void share_blocks(const struct hand *caller, const struct pool_team *team,
                         double packing_cycles) {
  const struct job *job = caller->job;
  const struct plan *plan = job->plan;
  pool_run(team, &(struct pool_job){.work = run_blocks,
                                    .context = job,
                                    .blocks = plan->map.blocks,
                                    .threads = plan->threads,
                                    .callers_workspace = caller->workspace,
                                    .packing_cycles = packing_cycles});
  if (plan->strategy.depth_pieces == 1) return;
  const struct block all = {.rows = {0, job->product.rows}, .cols = {0, job->product.cols}};
  reduce(caller, &all, job->partial_sums, all.rows.size, plan->strategy.depth_pieces);
}

void job_run(struct job *job) {
  struct trace_lane *lane = job->recorder ? trace_open(job->recorder) : NULL;
  const struct workspace workspace = workspace_acquire();
  const struct problem problem = job_problem(job);
  struct recent_plan *entry = recent_entry(
      (struct recent_plans *)(workspace.memory + workspace.bytes), &problem, job->kernels);
  job_choose_strategy(job, entry);
  struct pool_team team = {.threads = 1};
  struct pool_request request;
  if (entry->useful_threads > 1 || lane) request = job_request(job, entry);
  if (entry->useful_threads > 1) team = pool_acquire(&request);
  if (lane) team.threads = trace_make_lanes(job->recorder, team.threads);
  job_make_plan(job, entry, team.threads, workspace.bytes);
  const struct plan *plan = job->plan;
  job->product.prefetch = prefetch_for(plan);
  job->partial_sums = workspace.memory + plan->partial_sums_offset;
  if (lane) trace_plan_and_team(job, &request, &team);

  if (plan->direct && !lane) {
    multiply_part(job, &job->product);
  } else {
    const bool packs = plan->strategy.pack_lhs || plan->strategy.pack_rhs;
    const double packing_cycles = packs ? plan->strategy.cycles / plan->threads : 0;
    share_blocks(&(struct hand){job, workspace.memory, lane}, &team, packing_cycles);
    workspace_note_packing(workspace, packing_cycles);
  }
  trace_enter(lane, TRACE_LEAVE);
  if (lane) note_worker_activity(job, &team, true);
  if (team.provider != POOL_ALONE) pool_release(&team);
  workspace_release(workspace);
  if (lane) trace_close(job->recorder);
}
