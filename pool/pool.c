// Chooses who runs a job, and on how many threads.
#include "pool/pool.h"

#include <pthread.h>

#include "call/clock.h"
#include "pool/affinity.h"
#include "pool/borrowed.h"
#include "pool/topology.h"
#include "pool/workers.h"

enum { MOST_CHOSEN_BLOCKS = 64 };

// Reading the masks takes three system calls, which this keeps under 0.2% of the time. A short job
// cannot even spare a fine clock.
enum { READ_MASKS_AGAIN_AFTER_NS = 250000 };

static atomic_bool taken;
static bool stopped;
static int cpus_at_load;

// Guarded by `taken`.
static struct {
  struct affinity affinity;
  pthread_t caller;
  int64_t read_ns;
} recent;

static int fewer(int a, int b) { return a < b ? a : b; }

// 0 is no limit.
static int tighter(int a, int b) { return a > 0 && (b <= 0 || a < b) ? a : b > 0 ? b : 0; }

const char *pool_provider_name(enum pool_provider provider) {
  static const char *const names[] = {[POOL_ALONE] = "caller",
                                      [POOL_OWN] = "own",
                                      [POOL_OPENMP] = "openmp",
                                      [POOL_OPENBLAS] = "openblas"};
  return names[provider];
}

// Fills in the provider that the host suggests, and the host's limit.
static struct pool_team ask_host(struct call_origin origin) {
  struct pool_team team = {.provider = POOL_OWN, .threads = 1};
  team.blas = host_blas(origin, REACH_FRESH_ANSWER);
  // Before OpenMP is looked for, since MKL loads its runtime at the first question.
  const int blas_limit = team.blas && team.blas->limit ? team.blas->limit(MKL_DOMAIN_BLAS) : 0;
  const struct host_openmp *openmp = team.openmp = team.blas ? host_openmp(origin) : NULL;
  if (!openmp || (openmp->run && openmp->in_parallel())) {
    team.provider = POOL_ALONE;
    return team;
  }
  team.host_threads = tighter(blas_limit, 0);
  if (team.blas->run) {
    team.provider = POOL_OPENBLAS;
  } else if (openmp->run) {
    team.host_threads = tighter(blas_limit, fewer(openmp->max_threads(), openmp->thread_limit()));
    // Inside a team of one, a new team is nested, and its threads are started for each job.
    if (openmp->level() == 0) team.provider = POOL_OPENMP;
  }
  if (team.provider != POOL_OWN && borrowed_in_forked_child()) team.provider = POOL_OWN;
  return team;
}

static const struct host_openmp *binder_of(const struct pool_team *team) {
  const struct host_openmp *openmp = team->openmp;
  const bool binds = openmp->binds_threads && openmp->binds_threads();
  return binds && !borrowed_in_forked_child() ? openmp : NULL;
}

static void settle_limit(const struct pool_request *request, const struct affinity *affinity,
                         struct pool_team *team) {
  // The host's threads may be outside a mask that has shrunk, or crowded inside it.
  const bool pinned = affinity->callers_cpus < fewer(team->host_threads, cpus_at_load);
  // Asked for more threads than it has, OpenBLAS hangs, and libgomp exits if it cannot start them.
  const bool too_few = fewer(request->chosen_threads, request->useful_threads) > team->host_threads;
  if (too_few || (pinned && !binder_of(team))) team->provider = POOL_OWN;

  int cores = team->provider == POOL_OWN ? affinity->usable_cores : topology_get()->quota_cores;
  if (request->default_threads &&
      (!team->host_threads || (cores && request->default_threads > cores))) {
    cores = request->default_threads;
  }
  const int limit =
      request->chosen_threads ? request->chosen_threads : tighter(team->host_threads, cores);
  team->limit = fewer(limit, POOL_MAX_THREADS);
  team->wanted = fewer(team->limit, request->useful_threads);
}

int pool_thread_limit(const struct pool_request *request) {
  struct pool_team team = ask_host(request->origin);
  if (team.provider == POOL_ALONE) return 1;
  if (request->chosen_threads) return request->chosen_threads;
  const struct affinity affinity = affinity_now(binder_of(&team));
  settle_limit(request, &affinity, &team);
  return team.limit;
}

static const struct affinity *recent_affinity(const struct pool_team *team) {
  const int64_t at_ns = clock_ns(team->worth_waking ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE);
  if (at_ns - recent.read_ns > READ_MASKS_AGAIN_AFTER_NS || recent.caller != pthread_self()) {
    recent.affinity = affinity_now(binder_of(team));
    recent.caller = pthread_self();
    recent.read_ns = at_ns;
    workers_keep_inside(&recent.affinity.mask);
  }
  return &recent.affinity;
}

static int gather_threads(struct pool_team *team) {
  if (team->wanted == 1) return 1;
  if (team->provider != POOL_OWN && !team->worth_waking && !borrowed_likely_awake()) {
    return team->wanted = 1;
  }
  if (team->provider == POOL_OPENBLAS && !borrowed_begin_openblas(team->blas)) {
    team->provider = POOL_OWN;
  }
  return team->provider == POOL_OWN ? workers_provide(team->wanted) : team->wanted;
}

struct pool_team pool_acquire(const struct pool_request *request) {
  struct pool_team team = ask_host(request->origin);
  team.worth_waking = request->worth_waking;
  team.limit = team.wanted = 1;
  if (team.provider == POOL_ALONE || request->chosen_threads == 1) {
    team.provider = POOL_ALONE;
  } else if (atomic_exchange_explicit(&taken, true, memory_order_acquire)) {
    // Only a trace reads the limit now, so the cores need not be exact.
    settle_limit(request,
                 &(struct affinity){.callers_cpus = CPU_SETSIZE, .usable_cores = cpus_at_load},
                 &team);
    team.provider = POOL_ALONE;
  } else {
    const struct affinity *affinity = recent_affinity(&team);
    team.cores = affinity->cores;
    settle_limit(request, affinity, &team);
    team.threads = gather_threads(&team);
    if (team.threads == 1) {
      team.provider = POOL_ALONE;
      atomic_store_explicit(&taken, false, memory_order_release);
    }
  }
  return team;
}

void pool_release(const struct pool_team *team) {
  if (team->provider == POOL_OPENBLAS) borrowed_end_openblas();
  if (team->provider != POOL_ALONE) atomic_store_explicit(&taken, false, memory_order_release);
}

void pool_run(const struct pool_team *team, const struct pool_job *job) {
  if (job->threads == 1) {
    job->work(&(struct pool_seat){.workspace = job->callers_workspace, .blocks = job->blocks},
              job->callers_context);
  } else if (team->provider == POOL_OWN) {
    workers_run(job, team->worth_waking);
  } else {
    borrowed_run(team, job);
  }
}

// A thread prefers the same blocks in every call, whose data its cache may still hold. Once they
// are gone it takes the first that is left, which is the largest.
static int64_t choose_block(const struct pool_seat *seat) {
  uint64_t own = 0;
  for (int64_t block = seat->thread; block < seat->blocks; block += seat->threads)
    own |= UINT64_C(1) << block;
  _Atomic uint64_t *chosen = &seat->counter->chosen;
  uint64_t before = atomic_load_explicit(chosen, memory_order_relaxed);
  int block;
  do {
    block = __builtin_ctzll(own & ~before ? own & ~before : ~before);
  } while (!atomic_compare_exchange_weak_explicit(chosen, &before, before | UINT64_C(1) << block,
                                                  memory_order_relaxed, memory_order_relaxed));
  return block;
}

bool pool_reserve(struct pool_seat *seat, int64_t *block) {
  if (seat->had_last) return false;  // and spares the counter's cache line a trip
  if (seat->held >= 0) {
    *block = seat->held;
    seat->held = -1;
  } else if (seat->counter) {
    // Relaxed: joining already synchronised with the job, and blocks do not depend on each other.
    *block =
        ticket_next(atomic_fetch_add_explicit(&seat->counter->ticket, 1, memory_order_relaxed));
  } else {
    *block = seat->blocks_taken;
  }
  if (*block >= seat->blocks) return false;
  seat->blocks_taken++;
  seat->had_last = *block == seat->blocks - 1;
  if (seat->counter && *block > 0 && seat->blocks > 2 && seat->blocks <= MOST_CHOSEN_BLOCKS)
    *block = choose_block(seat);
  return true;
}

struct activity pool_take_activity(const struct pool_team *team, int thread, int64_t at_ns) {
  return team->provider == POOL_OWN ? workers_take_activity(thread, at_ns) : (struct activity){0};
}

static void reset_in_child(void) {
  workers_forget();
  recent.read_ns = 0;
  atomic_store(&taken, stopped);
}

__attribute__((constructor)) static void note_load(void) {
  cpu_set_t cpus;
  cpus_at_load = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
  pthread_atfork(NULL, NULL, reset_in_child);
}

// If the pool is taken, the process is exiting under a running call, which keeps its workers.
// Otherwise it stays taken for good, and any later call works alone.
__attribute__((destructor)) static void stop(void) {
  if (atomic_exchange(&taken, true)) return;
  stopped = true;
  workers_stop();
}
