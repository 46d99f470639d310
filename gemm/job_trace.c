#include "gemm/job_trace.h"

#include "call/clock.h"
#include "pool/float_env.h"

// About 200 us, beside which reading a thread's CPU time and page faults, in 1 us, does not matter.
static const double long_call_cycles = 500000;

struct plan_summary job_summarise(const struct job *job, const struct strategy *strategy) {
  const struct kernel_list *kernels = job->kernels;
  struct plan_summary summary = {
      .isa = kernels->isa,
      .strategy = strategy_names[strategy->kind],
      .provider = pool_provider_name(POOL_ALONE),
      .threads = 1,
      .threads_wanted = 1,
      .slab_depth = (int32_t)smaller(strategy->slab_depth * kernels->group, job->product->depth),
      .depth_pieces = (int32_t)strategy->depth_pieces,
      .tile_fill = (float)plan_tile_fill(job->product, kernels, strategy),
      .blocks = 1,
      .saturate_fma = kernels->saturate_fma,
      .flipped = job->flipped,
      .long_call = strategy_all_cycles(strategy) >= long_call_cycles,
  };
  for (enum side side = LHS; side < SIDES; side++) {
    summary.tile[job_callers_side(job, side)] = strategy->kernel->tile[side];
    summary.packs[job_callers_side(job, side)] = strategy->access[side] != IN_PLACE;
  }
  return summary;
}

enum state job_first_state(const struct job *job, const struct strategy *strategy) {
  if (!strategy_packs(strategy)) return STATE_KERNEL;
  const enum side side = strategy->access[RHS] != IN_PLACE ? RHS : LHS;
  return job_packing_state(job, side, strategy->access[side]);
}

static void note_activity(const struct job *job, bool call_ended) {
  if (job->plan->threads == 1) return;
  const int64_t at_ns = now_ns();
  for (int thread = 1; thread < job->plan->threads; thread++) {
    struct trace_lane *lane = job->recorder->lanes[thread];
    *(call_ended ? &lane->during_call : &lane->before_call) =
        pool_take_activity(&job->team, thread, at_ns);
  }
}

void job_trace_claim(struct job *job, const struct call *call) {
  job->recorder = trace_claim(call);
  if (!job->recorder) return;
  uint8_t *offsets = job->recorder->call.line_offsets;
  for (enum side side = LHS; side < SIDES; side++)
    offsets[job_callers_side(job, side)] =
        (uintptr_t)job->product->operands[side].data % CACHE_LINE_BYTES;
  offsets[DST] = (uintptr_t)job->product->dst % CACHE_LINE_BYTES;
  job->earlier_flags = float_flags_take(FLOAT_SUBNORMAL_FLAGS);
}

void job_trace_close(const struct job *job) {
  job->recorder->call.met_subnormals = float_flags_raised() & FLOAT_SUBNORMAL_FLAGS;
  float_flags_set(job->earlier_flags);
  trace_close(job->recorder);
}

void job_trace_planned(const struct job *job) {
  const struct pool_team *team = &job->team;
  struct plan_summary summary = job_summarise(job, &job->plan->strategy);
  summary.threads = job->plan->threads;
  summary.threads_wanted = team->threads < team->wanted ? team->wanted : summary.threads;
  summary.threads_allowed = team->limit;
  summary.cores = team->cores;
  summary.blocks = job->plan->map.blocks;
  if (summary.threads > 1) summary.provider = pool_provider_name(team->provider);
  note_activity(job, false);
  trace_planned(job->recorder, &summary);
}

void job_trace_done(const struct job *job) {
  trace_enter(job->recorder->lanes[0], STATE_LEAVE);
  note_activity(job, true);
}

struct block job_trace_block(const struct job *job, struct trace_lane *lane, int64_t id) {
  const int64_t reserved_ns = trace_lane_now_ns(lane);
  const struct block block = blockmap_block(&job->plan->map, id);
  const struct span rows = block.outer[job_callers_side(job, LHS)];
  const struct span cols = block.outer[job_callers_side(job, RHS)];
  trace_enter(lane, job_first_state(job, &job->plan->strategy));
  trace_lane_add_block(lane,
                       &(struct trace_block){.id = id,
                                             .start_row = rows.start,
                                             .start_col = cols.start,
                                             .start_depth = block.depth.start,
                                             .end_row = rows.start + rows.size,
                                             .end_col = cols.start + cols.size,
                                             .end_depth = block.depth.start + block.depth.size,
                                             .start_item = block.items.start,
                                             .end_item = block.items.start + block.items.size,
                                             .reserved_ns = reserved_ns});
  return block;
}
