// Joins a product to the planner and the machine.
#include "gemm/job.h"

#include "gemm/settings.h"
#include "pool/topology.h"

// About 200 us, beside which reading a thread's CPU time and page faults, in 1 us, does not matter.
static const double long_call_cycles = 500000;

static struct geometry geometry_of(const struct kernels *k) {
  return (struct geometry){k->element_bytes, k->lanes,    k->tile_rows, k->tile_cols,
                           k->dot_rows,      k->dot_cols, k->slab_depth};
}

static void transpose(struct job *job) {
  const struct product old = job->product;
  struct product *product = &job->product;
  product->rows = old.cols;
  product->cols = old.rows;
  product->lhs = old.rhs;
  product->rhs = old.lhs;
  product->dst_row_stride = old.dst_col_stride;
  product->dst_col_stride = old.dst_row_stride;
  job->flipped = !job->flipped;
}

void job_choose_strategy(struct job *job, struct recent_plan *entry) {
  const struct problem problem = job_problem(job);
  if (!recent_holds(entry, &problem, job->kernels)) {
    const struct geometry geometry = geometry_of(job->kernels);
    entry->problem = problem;
    entry->kernels = job->kernels;
    entry->threads = 0;
    entry->plan.strategy = strategy_choose(&problem, &geometry);
    entry->useful_threads = plan_useful_threads(&entry->plan.strategy);
  }
  job->plan = &entry->plan;
  if (job->plan->strategy.transposed) transpose(job);
}

struct pool_request job_request(const struct job *job, const struct recent_plan *entry) {
  struct pool_request request = settings_request(*job->origin);
  request.useful_threads = entry->useful_threads;
  request.worth_waking = plan_is_worth_waking(&entry->plan.strategy);
  return request;
}

void job_make_plan(const struct job *job, struct recent_plan *entry, int threads,
                   int64_t workspace_bytes) {
  if (entry->threads == threads) return;
  const struct problem problem = job_problem(job);
  const struct geometry geometry = geometry_of(job->kernels);
  // Work too small for two threads fits any L2, and need not wait for the topology to load.
  const int64_t l2_bytes = entry->useful_threads == 1 ? 0 : topology_get()->l2_bytes;
  plan_make(&problem, &geometry, &(struct resources){threads, l2_bytes, workspace_bytes},
            &entry->plan);
  entry->threads = threads;
}

struct trace_plan job_describe_plan(const struct job *job) {
  const struct strategy *strategy = &job->plan->strategy;
  const struct kernels *kernels = job->kernels;
  const struct problem problem = job_problem(job);
  const struct geometry geometry = geometry_of(kernels);
  const bool tiny = strategy_is_tiny(strategy->kind);
  const bool dots = strategy_uses_dots(strategy->kind);
  const int tile[2] = {dots ? kernels->dot_rows : kernels->tile_rows,
                       dots ? kernels->dot_cols : kernels->tile_cols};
  const bool packs[2] = {strategy->pack_lhs, strategy->pack_rhs};
  return (struct trace_plan){
      .isa = kernels->isa,
      .strategy = strategy_name(strategy->kind),
      .threads = tiny ? 1 : job->plan->threads,
      .provider = pool_provider_name(POOL_ALONE),
      .threads_wanted = 1,
      .tile_rows = tile[job->flipped],
      .tile_cols = tile[!job->flipped],
      .slab_depth = (int32_t)strategy->slab_depth,
      .depth_pieces = (int32_t)strategy->depth_pieces,
      .tile_fill = (float)plan_tile_fill(&problem, &geometry, strategy),
      .blocks = tiny ? 1 : job->plan->map.blocks,
      .transposed = job->flipped,
      .pack_lhs = packs[job->flipped],
      .pack_rhs = packs[!job->flipped],
      .long_call = strategy->cycles >= long_call_cycles,
  };
}
