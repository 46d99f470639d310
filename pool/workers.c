#include "pool/workers.h"

#include <stdalign.h>

#include "pool/float_env.h"
#include "pool/threads.h"
#include "pool/waiting.h"
#include "pool/workspace.h"

// Set in `unfinished` while the caller sleeps on it.
static const uint32_t caller_asleep = 1U << 31;

enum { RETRY_START_AFTER_NS = 1000000000, MOVE_AGAIN_AFTER_NS = 10000000 };

// A worker that stayed would keep the process alive after the host's last thread has ended.
enum { RETIRE_AFTER_NS = 2000000000 };

// A total time that another thread can read in one load: twice the total while stopped, and
// 2 (total - start) + 1 while running.
typedef _Atomic int64_t stopwatch;

enum worker_state { WORKER_ABSENT, WORKER_RUNNING, WORKER_RETIRED };

struct worker {
  alignas(64) pthread_t handle;
  char *_Atomic workspace;
  _Atomic enum worker_state state;
  int64_t moved_ns;
  stopwatch spinning, sleeping;
  _Atomic int64_t sleeps, wakeups;
  alignas(64) struct activity taken;  // the totals when they were last asked for
};

static struct {
  // Everything that passes between cores in a job shares this one line.
  alignas(128) struct pool_counter counter;
  _Atomic uint32_t unfinished;
  _Atomic int float_flags;  // from the caller's on, so that a worker seldom has one to add
  _Atomic int caller_cpu;
  pool_work *work;
  const void *context;
  float_mode mode;

  alignas(128) _Atomic uint32_t sleeping_groups;
  _Atomic uint32_t wake_count;
  atomic_bool stopping;

  alignas(128) _Atomic int complete;  // threads up to this number are running
  int highest;
  int64_t failed_start_ns, unwoken_job_ns;
  cpu_set_t mask;  // empty until it is known
} pool;

static struct worker workers[POOL_MAX_THREADS];  // by thread number, so 0 is unused

// Held while a worker's mask changes, and by a worker that is deciding to retire.
static pthread_mutex_t roster_lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t ticket_blocks(uint64_t ticket) {
  return (int64_t)(ticket >> TICKET_BITS & TICKET_MASK);
}

static int ticket_threads(uint64_t ticket) { return (int)(ticket >> 2 * TICKET_BITS); }

static bool ticket_admits(uint64_t ticket, int thread) {
  return ticket_next(ticket) < ticket_blocks(ticket) && thread < ticket_threads(ticket);
}

// One system call wakes any set of groups. Low threads have a group each, and the rest share.
static uint32_t group_of(int thread) {
  const int group = thread < 16 ? thread : 15 + thread / 16;
  return 1U << (group < 31 ? group : 31);
}

static void stopwatch_toggle(stopwatch *watch, int64_t at_ns) {
  const int64_t value = atomic_load_explicit(watch, memory_order_relaxed);
  atomic_store_explicit(watch, value & 1 ? value - 1 + 2 * at_ns : value + 1 - 2 * at_ns,
                        memory_order_relaxed);
}

static int64_t stopwatch_read(stopwatch *watch, int64_t at_ns) {
  const int64_t value = atomic_load_explicit(watch, memory_order_relaxed);
  return value & 1 ? (value - 1) / 2 + at_ns : value / 2;
}

// One atomic step both checks that a job is live and reserves a block, which then keeps it alive.
// A compare-and-swap, because a late worker must not take a block of a job that has no seat for it.
static bool try_to_join(struct pool_seat *seat) {
  uint64_t ticket = atomic_load_explicit(&pool.counter.ticket, memory_order_relaxed);
  while (ticket_admits(ticket, seat->thread)) {
    // Acquire: pairs with `publish`, and makes the job and its operands visible.
    if (atomic_compare_exchange_weak_explicit(&pool.counter.ticket, &ticket, ticket + 1,
                                              memory_order_acquire, memory_order_relaxed)) {
      seat->held = ticket_next(ticket);
      seat->blocks = ticket_blocks(ticket);
      seat->threads = ticket_threads(ticket);
      return true;
    }
  }
  return false;
}

// In a virtual machine Linux often wakes a thread on its waker's core, however idle the others
// are, and takes tens of milliseconds to part them. Narrowing the mask for a moment does it now.
static void leave_callers_cpu(struct worker *self, int64_t at_ns) {
  const int cpu = sched_getcpu();
  if (cpu < 0 || cpu != atomic_load_explicit(&pool.caller_cpu, memory_order_relaxed) ||
      at_ns - self->moved_ns < MOVE_AGAIN_AFTER_NS || pthread_mutex_trylock(&roster_lock) != 0) {
    return;
  }
  self->moved_ns = at_ns;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpu_set_t others = allowed;
    CPU_CLR((size_t)cpu, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) {
      sched_setaffinity(0, sizeof allowed, &allowed);
    }
  }
  pthread_mutex_unlock(&roster_lock);
}

static bool spin_for_job(struct worker *self, struct pool_seat *seat) {
  const int64_t start_ns = now_ns();
  struct spinner spinner = {start_ns, start_ns, 0, true};
  stopwatch_toggle(&self->spinning, start_ns);
  leave_callers_cpu(self, start_ns);
  bool joined = try_to_join(seat);
  while (!joined && spin(&spinner)) joined = try_to_join(seat);
  stopwatch_toggle(&self->spinning, spinner.latest_ns);
  return joined;
}

// False if nobody came. Sequentially consistent, like `publish`: either this sees the ticket or
// that sees the group.
static bool sleep_until_woken(struct worker *self, int thread) {
  const uint32_t wake_count = atomic_load(&pool.wake_count);
  atomic_fetch_or(&pool.sleeping_groups, group_of(thread));
  if (ticket_admits(atomic_load(&pool.counter.ticket), thread) || atomic_load(&pool.stopping))
    return true;
  atomic_fetch_add_explicit(&self->sleeps, 1, memory_order_relaxed);
  const int64_t start_ns = now_ns();
  stopwatch_toggle(&self->sleeping, start_ns);
  const bool woken =
      futex_wait(&pool.wake_count, wake_count, group_of(thread), start_ns + RETIRE_AFTER_NS);
  stopwatch_toggle(&self->sleeping, now_ns());
  atomic_fetch_add_explicit(&self->wakeups, woken, memory_order_relaxed);
  return woken;
}

// A worker reports its blocks only as it leaves, so the job outlives everything that it does.
static void leave(const struct pool_seat *seat, int known_flags) {
  const uint32_t done = (uint32_t)seat->blocks_taken;
  const int flags = float_flags_raised();
  if (flags & ~known_flags)
    atomic_fetch_or_explicit(&pool.float_flags, flags, memory_order_relaxed);
  // Release: pairs with wait_for_workers, and makes this worker's results visible.
  const uint32_t before = atomic_fetch_sub_explicit(&pool.unfinished, done, memory_order_release);
  if (before == (caller_asleep | done)) futex_wake(&pool.unfinished, FUTEX_BITSET_MATCH_ANY);
}

static void retire(struct worker *self) {
  workspace_unmap(atomic_exchange(&self->workspace, NULL));
  pthread_mutex_lock(&roster_lock);
  self->state = WORKER_RETIRED;
  pool.complete = 0;
  pthread_mutex_unlock(&roster_lock);
}

static void *run_worker(void *argument) {
  struct worker *self = argument;
  const int thread = (int)(self - workers);
  pthread_setname_np(pthread_self(), "gemmscope");
  while (!atomic_load(&pool.stopping)) {
    struct pool_seat seat = {
        .thread = thread, .workspace = self->workspace, .counter = &pool.counter};
    if (spin_for_job(self, &seat)) {
      const int known_flags = atomic_load_explicit(&pool.float_flags, memory_order_relaxed);
      float_mode_adopt(&pool.mode);
      pool.work(&seat, pool.context);
      leave(&seat, known_flags);
    } else if (!sleep_until_woken(self, thread)) {
      break;
    }
  }
  retire(self);
  return NULL;
}

// The last thread of a process runs its destructors, and that may be a worker.
static void bury(struct worker *worker) {
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  if (worker->state != WORKER_ABSENT && !pthread_equal(worker->handle, pthread_self())) {
    pthread_join(worker->handle, NULL);
  }
  pthread_setcancelstate(cancel_state, NULL);
  worker->state = WORKER_ABSENT;
}

static bool start_worker(struct worker *worker) {
  bury(worker);
  worker->workspace = workspace_map();
  if (!worker->workspace) return false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (CPU_COUNT(&pool.mask)) pthread_attr_setaffinity_np(&attributes, sizeof pool.mask, &pool.mask);
  worker->state = WORKER_RUNNING;
  const bool started = thread_start_quietly(&worker->handle, &attributes, run_worker, worker);
  pthread_attr_destroy(&attributes);
  if (started) return true;
  worker->state = WORKER_ABSENT;
  workspace_unmap(atomic_exchange(&worker->workspace, NULL));
  return false;
}

int workers_provide(int threads) {
  if (threads <= atomic_load_explicit(&pool.complete, memory_order_relaxed) + 1) return threads;
  const int callers_errno = errno;
  const bool may_start =
      !pool.failed_start_ns || now_ns() - pool.failed_start_ns > RETRY_START_AFTER_NS;
  pool.complete = threads - 1;  // first, so that a worker that retires meanwhile resets it
  if (threads - 1 > pool.highest) pool.highest = threads - 1;
  int thread = 1;
  while (thread < threads && (workers[thread].state == WORKER_RUNNING ||
                              (may_start && start_worker(&workers[thread])))) {
    thread++;
  }
  if (thread < threads) pool.complete = 0;
  if (thread < threads && may_start) pool.failed_start_ns = now_ns();
  errno = callers_errno;
  return thread;
}

void workers_keep_inside(const cpu_set_t *mask) {
  if (CPU_EQUAL(mask, &pool.mask)) return;
  pthread_mutex_lock(&roster_lock);
  for (const struct worker *worker = workers + 1; worker <= workers + pool.highest; worker++) {
    cpu_set_t current;
    if (worker->state == WORKER_RUNNING &&
        pthread_getaffinity_np(worker->handle, sizeof current, &current) == 0 &&
        CPU_EQUAL(&current, &pool.mask)) {
      pthread_setaffinity_np(worker->handle, sizeof *mask, mask);
    }
  }
  pool.mask = *mask;
  pthread_mutex_unlock(&roster_lock);
}

static void wake(uint32_t groups) {
  atomic_fetch_and(&pool.sleeping_groups, ~groups);
  atomic_fetch_add(&pool.wake_count, 1);
  futex_wake(&pool.wake_count, groups);
}

static void publish(const struct pool_job *job, bool must_wake) {
  pool.work = job->work;
  pool.context = job->context;
  float_mode_save(&pool.mode);
  atomic_store_explicit(&pool.caller_cpu, sched_getcpu(), memory_order_relaxed);
  atomic_store_explicit(&pool.float_flags, float_flags_raised(), memory_order_relaxed);
  atomic_store_explicit(&pool.unfinished, (uint32_t)job->blocks, memory_order_relaxed);
  atomic_store_explicit(&pool.counter.chosen, 1, memory_order_relaxed);
  atomic_store(&pool.counter.ticket, (uint64_t)job->threads << 2 * TICKET_BITS |
                                         (uint64_t)job->blocks << TICKET_BITS | 1);
  const uint32_t wanted = (group_of(job->threads - 1) << 1) - 1;
  const uint32_t asleep = atomic_load(&pool.sleeping_groups) & wanted;
  if (asleep && (must_wake || comes_quickly(&pool.unwoken_job_ns))) wake(asleep);
}

static void wait_for_workers(const struct pool_seat *seat) {
  const uint32_t own = (uint32_t)seat->blocks_taken;
  uint32_t left = atomic_fetch_sub_explicit(&pool.unfinished, own, memory_order_acquire) - own;
  struct spinner spinner = {0};
  while (left && spin(&spinner))
    left = atomic_load_explicit(&pool.unfinished, memory_order_acquire);
  while (left) {
    left = atomic_fetch_or(&pool.unfinished, caller_asleep) & ~caller_asleep;
    if (left) futex_wait(&pool.unfinished, left | caller_asleep, FUTEX_BITSET_MATCH_ANY, 0);
  }
  float_flags_set(atomic_load_explicit(&pool.float_flags, memory_order_relaxed));
}

void workers_run(const struct pool_job *job, bool must_wake) {
  struct pool_seat seat = {.workspace = job->callers_workspace,
                           .counter = &pool.counter,
                           .threads = job->threads,
                           .blocks = job->blocks};
  publish(job, must_wake);
  job->work(&seat, job->callers_context);
  wait_for_workers(&seat);
}

// Two clock reads on different cores can make a total step backward.
static int64_t advance(int64_t *taken, int64_t total) {
  const int64_t increase = total > *taken ? total - *taken : 0;
  *taken += increase;
  return increase;
}

struct activity workers_take_activity(int thread, int64_t at_ns) {
  struct worker *worker = &workers[thread];
  struct activity *taken = &worker->taken;
  return (struct activity){
      .spin_ns = advance(&taken->spin_ns, stopwatch_read(&worker->spinning, at_ns)),
      .sleep_ns = advance(&taken->sleep_ns, stopwatch_read(&worker->sleeping, at_ns)),
      .sleeps = advance(&taken->sleeps, worker->sleeps),
      .wakeups = advance(&taken->wakeups, worker->wakeups),
      .asleep = worker->sleeping & 1,
  };
}

void workers_forget(void) {
  for (; pool.highest > 0; pool.highest--) {
    workspace_unmap(workers[pool.highest].workspace);
    workers[pool.highest] = (struct worker){.state = WORKER_ABSENT};
  }
  pool.complete = 0;
  pool.counter.ticket = 0;
  pool.sleeping_groups = 0;
  pthread_mutex_init(&roster_lock, NULL);
}

void workers_stop(void) {
  atomic_store(&pool.stopping, true);
  if (pool.highest) wake(FUTEX_BITSET_MATCH_ANY);
  for (; pool.highest > 0; pool.highest--) bury(&workers[pool.highest]);
}
