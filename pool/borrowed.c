#include "pool/borrowed.h"

#include <execinfo.h>
#include <stdalign.h>

#include "call/proc.h"
#include "pool/float_env.h"
#include "pool/loader.h"
#include "pool/threads.h"
#include "pool/waiting.h"
#include "pool/workers.h"
#include "pool/workspace.h"

enum { FORKED_WITHOUT_EXEC = 0x40, OMP_PAUSE_SOFT = 1 };

// After a short job that no other thread reached in time, this many are done alone.
enum { SHORT_JOBS_TO_SKIP = 32 };

enum tristate { NOT_KNOWN, NO, YES };

static _Atomic enum tristate forked;
static int64_t last_short_job_ns;
static int short_jobs_to_skip;

static atomic_bool openblas_in_use;
static atomic_int forks_waiting;

static _Thread_local struct {
  const struct host_blas *checked_blas;
  bool is_outside_its_pool, uses_openblas;
  const struct host_openmp *checked_openmp;
  bool started_its_team;
} this_thread;

// The kernel's flag also tells of a fork from before this library was loaded.
bool borrowed_in_forked_child(void) {
  if (forked == NOT_KNOWN) {
    const int callers_errno = errno;
    forked = proc_stat(getpid(), PROC_FLAGS) & FORKED_WITHOUT_EXEC ? YES : NO;
    errno = callers_errno;
  }
  return forked == YES;
}

bool borrowed_likely_awake(void) {
  if (short_jobs_to_skip == 0) return comes_quickly(&last_short_job_ns);
  short_jobs_to_skip--;
  return false;
}

// The outermost frames are libc's two, then the function that the thread was started on.
static bool started_outside(const char *file) {
  enum { MOST_FRAMES = 512, LIBC_FRAMES = 2 };
  void *frames[MOST_FRAMES];
  const int count = backtrace(frames, MOST_FRAMES);
  if (count <= LIBC_FRAMES || count == MOST_FRAMES) return false;
  const char *libc = loader_file_of(as_address((any_function *)gettid));
  bool left_libc = false;
  for (int i = count - 1; i >= 0 && i >= count - 2 * LIBC_FRAMES - 1; i--) {
    const char *owner = loader_file_of(frames[i]);
    if (owner == file || (i >= count - LIBC_FRAMES && owner != libc)) return false;
    left_libc |= owner != libc;
  }
  return left_libc;
}

// One of OpenBLAS's own workers would wait for itself.
static bool is_outside_pool_of(const struct host_blas *blas) {
  if (this_thread.checked_blas == blas) return this_thread.is_outside_its_pool;
  if (!loader_is_free()) return false;
  this_thread.checked_blas = blas;
  return this_thread.is_outside_its_pool = thread_is_main() || started_outside(blas->file);
}

static void wait_for_borrower(void) {
  forks_waiting++;
  while (openblas_in_use && !this_thread.uses_openblas) sched_yield();
}

static void let_borrowers_in(void) { forks_waiting--; }

// OpenBLAS stops its pool at a fork and at exit, and hangs if a job is in it. Handlers run last
// first, so ours must be registered after its own.
static bool guard_against_shutdown(const struct host_blas *blas) {
  enum { MOST_LIBRARIES = 8 };
  static const char *guarded[MOST_LIBRARIES];
  for (int i = 0; i < MOST_LIBRARIES; i++) {
    if (!guarded[i] && pthread_atfork(wait_for_borrower, let_borrowers_in, NULL) == 0 &&
        atexit(wait_for_borrower) == 0) {
      guarded[i] = blas->file;
    }
    if (guarded[i] == blas->file) return true;
  }
  return false;
}

bool borrowed_begin_openblas(const struct host_blas *blas) {
  if (!is_outside_pool_of(blas) || !guard_against_shutdown(blas)) return false;
  this_thread.uses_openblas = true;
  openblas_in_use = true;
  if (forks_waiting == 0) return true;
  borrowed_end_openblas();
  return false;
}

void borrowed_end_openblas(void) {
  openblas_in_use = false;
  this_thread.uses_openblas = false;
}

struct shared_job {
  alignas(64) struct pool_counter counter;
  atomic_int float_flags;
  atomic_bool helped;
  const struct pool_job *job;
  const struct host_openmp *openmp;
  float_mode mode;
};

static void help(struct shared_job *shared, int thread) {
  const struct pool_job *job = shared->job;
  const struct workspace workspace = workspace_try_acquire();
  struct pool_seat seat = {thread, job->threads, workspace.memory, &shared->counter,
                           .blocks = job->blocks};
  seat.held =
      workspace.memory ? ticket_next(atomic_fetch_add(&shared->counter.ticket, 1)) : job->blocks;
  if (seat.held < job->blocks) {
    float_mode own;
    float_mode_save(&own);
    float_mode_adopt(&shared->mode);
    job->work(&seat, job->context);
    atomic_fetch_or(&shared->float_flags, float_flags_raised());
    float_mode_restore(&own);
    workspace_note_packing(workspace, job->packing_cycles);
    atomic_store_explicit(&shared->helped, true, memory_order_relaxed);
  }
  workspace_release(workspace);
}

static void take_seat(struct shared_job *shared, int thread) {
  const struct pool_job *job = shared->job;
  if (thread == 0) {
    struct pool_seat seat = {0, job->threads, job->callers_workspace, &shared->counter,
                             .blocks = job->blocks};
    job->work(&seat, job->callers_context);
  } else if (thread < job->threads) {
    help(shared, thread);
  }
}

// A program that forks before its first parallel region is safe with libgomp, and must stay so.
static void end_team_of_ours(void) {
  if (!this_thread.started_its_team) return;
  if (this_thread.checked_openmp->end_team(OMP_PAUSE_SOFT) != 0) return;
  this_thread.checked_openmp = NULL;
  this_thread.started_its_team = false;
}

static void run_on_openmp_thread(void *argument) {
  struct shared_job *shared = argument;
  take_seat(shared, shared->openmp->thread_number());
}

// Always the whole team: libgomp ends the threads that a smaller one leaves out.
static void run_on_openmp(const struct pool_team *team, struct shared_job *shared) {
  const bool is_first = team->openmp->end_team && this_thread.checked_openmp != team->openmp;
  const int64_t threads_before = is_first ? proc_stat(getpid(), PROC_THREADS) : 0;
  team->openmp->run(run_on_openmp_thread, shared, (unsigned)team->host_threads, 0);
  if (!is_first) return;
  this_thread.checked_openmp = team->openmp;
  this_thread.started_its_team = proc_stat(getpid(), PROC_THREADS) > threads_before;
  // Registered late so that it runs early: a thread that ends may need locks that a fork takes.
  static bool registered;
  if (!registered) registered = pthread_atfork(end_team_of_ours, NULL, NULL) == 0;
}

// OpenBLAS tells threads apart by their arguments, so each gets a byte of this.
static char seat_marks[POOL_MAX_THREADS];
static struct shared_job *_Atomic openblas_job;

static void run_on_openblas_thread(void *mark) {
  take_seat(openblas_job, (int)((char *)mark - seat_marks));
}

void borrowed_run(const struct pool_team *team, const struct pool_job *job) {
  const int callers_errno = errno;
  struct shared_job shared = {
      .counter = {.ticket = 1, .chosen = 1}, .job = job, .openmp = team->openmp};
  float_mode_save(&shared.mode);
  if (team->provider == POOL_OPENMP) {
    run_on_openmp(team, &shared);
  } else {
    openblas_job = &shared;
    team->blas->run(job->threads, run_on_openblas_thread, seat_marks, 1);
    openblas_job = NULL;
  }
  float_flags_set(shared.float_flags);
  if (!team->worth_waking) last_short_job_ns = now_ns();
  if (!team->worth_waking && !shared.helped) short_jobs_to_skip = SHORT_JOBS_TO_SKIP;
  errno = callers_errno;
}

static void note_fork(void) {
  forked = YES;
  openblas_in_use = false;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}
