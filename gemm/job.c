// Joins a product to the planner, the machine and the pool.
#include "gemm/job.h"

#include <assert.h>

#include "gemm/job_trace.h"
#include "gemm/recent.h"
#include "gemm/settings.h"
#include "pool/topology.h"

static_assert((int)WORKSPACE_RESERVE_BYTES >= (int)PLAN_MIN_WORKSPACE_BYTES,
              "plans fit the reserve");
static_assert(WORKSPACE_NOTES_BYTES >= sizeof(struct recent_plans), "recent plans fit the notes");
static_assert((int)POOL_MAX_BLOCKS >= (int)BLOCKMAP_MAX_BLOCKS, "blocks fit the pool's counter");

static void open_job(const struct call *call, struct product *product, struct job *job) {
  job->flipped = call_is_flipped(call);
  job->target = settings_target(job->flipped ? type_mirrored(call->type) : call->type);
  job->kernels = job->target->kernels;
  job->product = product;
  job->recorder = NULL;
  job->shared = NULL;
}

// Reuses what `entry` holds if it can, and the job then points into it. Transposes the product if
// that is part of the strategy.
static void choose_strategy(struct job *job, struct recent_plan *entry) {
  if (!recent_holds(entry, job->product, job->target)) {
    entry->product = *job->product;
    entry->target = job->target;
    entry->threads = 0;
    entry->strategy = strategy_choose(job->product, job->target);
    entry->useful_threads = plan_useful_threads(&entry->strategy, job->target->tuning);
  }
  job->plan = &entry->plan;
  if (!entry->strategy.transposed) return;
  product_transpose(job->product);
  job->flipped = !job->flipped;
  job->kernels = job->kernels->mirrored;
}

static struct pool_request request_for(const struct job *job, const struct recent_plan *entry,
                                       struct call_origin origin) {
  struct pool_request request = settings_request(origin);
  request.useful_threads = entry->useful_threads;
  request.worth_waking = plan_is_worth_waking(&entry->strategy, job->target->tuning);
  return request;
}

static void fit_to_threads(const struct job *job, struct recent_plan *entry, int threads,
                           int64_t bytes) {
  if (entry->threads == threads) return;
  // Work too small for two threads fits any L2, and need not wait for the topology to load.
  const struct resources resources = {
      .threads = threads,
      .l2_bytes = entry->useful_threads == 1 ? 0 : topology_get()->l2_bytes,
      .workspace_bytes = bytes};
  plan_make(job->product, job->target, &entry->strategy, &resources, &entry->plan);
  entry->threads = threads;
  if (job->shared) job->shared->job.plan = NULL;  // it described the old plan
}

// Takes a workspace and a team, which `finish` gives back.
static void plan(struct job *job, struct call_origin origin) {
  job->workspace = workspace_acquire();
  const int64_t bytes = workspace_bytes(job->workspace);
  struct recent_plans *recent = (struct recent_plans *)(job->workspace.memory + bytes);
  struct recent_plan *entry = recent_entry(recent, job->product, job->target);
  job->shared = &recent->running;
  choose_strategy(job, entry);
  job->team = (struct pool_team){.provider = POOL_ALONE, .threads = 1};
  if (entry->useful_threads > 1 || job->recorder) {
    const struct pool_request request = request_for(job, entry, origin);
    if (entry->useful_threads > 1) job->team = pool_acquire(&request);
    if (!job->team.limit) job->team.limit = pool_thread_limit(&request);
    if (job->recorder) job->team.threads = trace_make_lanes(job->recorder, job->team.threads);
  }
  fit_to_threads(job, entry, job->team.threads, bytes);
  job->product->prefetch = recent_note_matrices(recent, job->product) ? job->plan->warm_prefetch
                                                                      : job->plan->cold_prefetch;
}

static void finish(const struct job *job) {
  if (job->team.provider != POOL_ALONE) pool_release(&job->team);
  workspace_release(job->workspace);
}

void job_perform(const struct call *call, struct product *product, struct call_origin origin) {
  struct job job;
  open_job(call, product, &job);
  if (__builtin_expect(atomic_load_explicit(&trace_running, memory_order_relaxed), 0)) {
    job_trace_claim(&job, call);
  }
  struct strategy tiny;
  if (strategy_choose_tiny(product, job.target, &tiny)) {
    job_run_tiny(&job, &tiny);
    return;
  }
  if (job.recorder) trace_open(job.recorder);
  plan(&job, origin);
  if (job.recorder) job_trace_planned(&job);
  job_run(&job);
  if (job.recorder) job_trace_done(&job);
  finish(&job);
  if (job.recorder) job_trace_close(&job);
}

struct plan_summary job_foresee(const struct call *call, struct product *product,
                                struct call_origin origin) {
  struct job job;
  struct recent_plan entry = {.target = NULL};
  open_job(call, product, &job);
  choose_strategy(&job, &entry);
  if (strategy_is_tiny(entry.strategy.kind)) return job_summarise(&job, &entry.strategy);
  const struct pool_request request = request_for(&job, &entry, origin);
  fit_to_threads(&job, &entry, entry.useful_threads > 1 ? pool_thread_limit(&request) : 1,
                 WORKSPACE_BYTES);
  struct plan_summary summary = job_summarise(&job, &entry.plan.strategy);
  summary.threads = entry.plan.threads;
  summary.blocks = entry.plan.map.blocks;
  return summary;
}
