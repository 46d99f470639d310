// Runs a job's blocks on several threads, which reserve them from one atomic counter.
//
// The threads are the host's own where it has some, since a second pool would fight it for the
// cores. One job runs at a time, and a caller that finds the pool taken works alone. The pool
// survives fork and stops at unload.
#ifndef POOL_POOL_H
#define POOL_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "call/summary.h"
#include "pool/host.h"

enum { POOL_MAX_THREADS = 1024, POOL_MAX_BLOCKS = (1 << 25) - 1 };

enum pool_provider { POOL_ALONE, POOL_OWN, POOL_OPENMP, POOL_OPENBLAS };

const char *pool_provider_name(enum pool_provider provider);

struct pool_request {
  struct call_origin origin;
  int useful_threads;   // as many as the work can keep busy
  int chosen_threads;   // our own setting, which wins over the host's; 0 for none
  int default_threads;  // for a host with no limit; 0 for the usable cores
  bool worth_waking;    // if not, sleepers are woken only when jobs come in quick succession
};

struct pool_team {
  enum pool_provider provider;
  int threads;  // the caller included; fewer than wanted if the pool is taken or cannot grow
  int wanted;   // by the work and the limit
  int limit;    // whatever the work
  int cores;    // in the affinity mask; 0 if that was not read
  bool worth_waking;
  int host_threads;
  const struct host_blas *blas;
  const struct host_openmp *openmp;
};

// Reads the limits as they are now. Every team must be released.
struct pool_team pool_acquire(const struct pool_request *request);
void pool_release(const struct pool_team *team);

// The limit alone, for a call that needs no team.
int pool_thread_limit(const struct pool_request *request);

// What a job's threads share. The ticket counts the blocks that are taken, and a bit of `chosen`
// tells which, while they are few enough.
struct pool_counter {
  _Atomic uint64_t ticket, chosen;
};

// One thread's part in a job.
struct pool_seat {
  int thread, threads;           // 0 is the caller
  char *workspace;               // the thread's own, at least as large as the caller's
  struct pool_counter *counter;  // null for a caller that works alone
  int64_t held;                  // reserved and not yet handed out; negative if none
  int64_t blocks, blocks_taken;
  bool had_last;
};

// Runs on each thread that holds a block. It must call pool_reserve until that fails.
typedef void pool_work(struct pool_seat *seat, const void *context);
bool pool_reserve(struct pool_seat *seat, int64_t *block);

struct pool_job {
  pool_work *work;
  const void *context, *callers_context;
  int64_t blocks;  // at least 1; with several threads at most POOL_MAX_BLOCKS
  int threads;     // at most the team's
  char *callers_workspace;
  double packing_cycles;  // each thread's, if the job packs
};

// Returns when every block is done, with the other threads' exception flags raised in the caller.
void pool_run(const struct pool_team *team, const struct pool_job *job);

// What a thread of the team, from 1, has done since anyone last asked. Zeros for a borrowed one.
struct activity pool_take_activity(const struct pool_team *team, int thread, int64_t at_ns);

#endif
