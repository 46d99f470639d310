#include "bench/worker/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

#include "bench/support/index.h"
#include "bench/support/random.h"
#include "bench/worker/threads.h"
#include "pool/float_env.h"

enum {
  // A sample can take 15 us in a virtual machine. More of them would begin to move the shares.
  SHORTEST_PERIOD_NS = 160000,
  MOST_TICKS = 4000,  // which settle a share to about a point
  // A signal's delay varies by as much as a shorter call takes, so its samples have no order.
  SHORTEST_ORDERED_CALL_NS = 10000,
  PAGES_AROUND = 4,  // an unrolled loop can be this long
  MOST_PAGES = 4096,
};

struct probe {
  struct thread_time thread;
  timer_t timer;
  bool has_timer;
  _Atomic int64_t taken;
};

static struct {
  struct probe *probes;  // the caller's first
  size_t probe_count;
  struct sample *samples;
  size_t capacity;
  atomic_size_t reserved, written;
  int64_t origin_ns, period_ns;
  _Atomic int64_t call_start_ns;
  atomic_bool running;
} sampler;

// Random instants cannot fall in step with the calls. All threads share them, or one would be seen
// waiting for another that is being sampled.
static void arm(const struct probe *probe, int64_t at_ns) {
  const int64_t tick = (at_ns - sampler.origin_ns) / sampler.period_ns + 1;
  uint64_t seed = (uint64_t)tick;
  const double next = ((double)tick + random_unit(&seed)) * (double)sampler.period_ns;
  const struct itimerspec once = {.it_value = timespec_of(sampler.origin_ns + (int64_t)next)};
  timer_settime(probe->timer, TIMER_ABSTIME, &once, NULL);
}

static uint64_t address_of(const ucontext_t *context) {
#if defined(__x86_64__)
  return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context->uc_mcontext.pc;
#else
  return 0;
#endif
}

static void take_sample(int number, siginfo_t *signal, void *context) {
  (void)number;
  const size_t thread = (size_t)signal->si_value.sival_int;
  if (!sampler.running || signal->si_code != SI_TIMER || thread >= sampler.probe_count) return;
  const int interrupted_errno = errno;
  const int64_t call_start_ns = sampler.call_start_ns;
  const int64_t at_ns = now_ns();
  const size_t slot = sampler.reserved++;
  if (slot < sampler.capacity) {
    sampler.samples[slot] = (struct sample){.address = address_of(context),
                                            .since_call_ns = at_ns - call_start_ns,
                                            .thread = (int32_t)thread,
                                            .cpu = sched_getcpu()};
  }
  sampler.written++;
  sampler.probes[thread].taken++;
  arm(&sampler.probes[thread], at_ns);
  errno = interrupted_errno;
}

static void list_threads(void) {
  struct thread_times times = threads_read_times();
  sampler.probes = allocate(times.count + 1, sizeof *sampler.probes);
  sampler.probe_count = 1;
  FOR_EACH (thread, times)
    sampler.probes[thread->id == gettid() ? 0 : sampler.probe_count++].thread = *thread;
  free(times.items);
}

// A thread may have ended since it was listed, but not the caller.
static bool start_timers(void) {
  for (size_t i = 0; i < sampler.probe_count; i++) {
    struct probe *probe = &sampler.probes[i];
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_int = (int)i};
    event._sigev_un._tid = probe->thread.id;
    probe->has_timer = timer_create(CLOCK_MONOTONIC, &event, &probe->timer) == 0;
    if (probe->has_timer) arm(probe, now_ns());
    if (!probe->has_timer && (i == 0 || errno != EINVAL)) return false;
  }
  return true;
}

static void stop_timers(void) {
  sampler.running = false;
  for (size_t i = 0; i < sampler.probe_count; i++) {
    if (sampler.probes[i].has_timer) timer_delete(sampler.probes[i].timer);
  }
  while (sampler.written < sampler.reserved) sched_yield();
}

// Holds the samples against the CPU time that the threads really had.
static const char *check_coverage(int64_t elapsed_ns, int64_t process_cpu_ns) {
  struct thread_times times = threads_read_times();
  const char *problem = NULL;
  for (const struct probe *p = sampler.probes; p < sampler.probes + sampler.probe_count; p++) {
    FOR_EACH (now, times) {
      const int64_t running_ns =
          now->id == p->thread.id ? now->running_ns - p->thread.running_ns : 0;
      process_cpu_ns -= running_ns;
      if (10 * running_ns > elapsed_ns && 2 * p->taken * sampler.period_ns < running_ns)
        problem = "it blocks the signal SIGPROF";
    }
  }
  free(times.items);
  return problem || 10 * process_cpu_ns < elapsed_ns ? problem
                                                     : "it starts new threads in its calls";
}

static const char *sample_calls(void (*call)(int64_t times), const struct request *request,
                                double *call_ns) {
  const int64_t calls_at_once = 1 + (int64_t)(SHORTEST_ORDERED_CALL_NS / request->call_ns);
  const int64_t cpu_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  int64_t at_ns = sampler.origin_ns = now_ns();
  sampler.call_start_ns = at_ns;
  sampler.running = true;
  const bool started = start_timers();
  int64_t calls = 0;
  for (; started && (at_ns = now_ns()) < sampler.origin_ns + request->run_ns;
       calls += calls_at_once) {
    sampler.call_start_ns = at_ns;
    call(calls_at_once);
  }
  stop_timers();
  *call_ns = (double)(at_ns - sampler.origin_ns) / (double)calls;
  if (!started) return "the system refused a timer";
  return check_coverage(now_ns() - sampler.origin_ns,
                        clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start_ns);
}

// Read through /proc, where a page that is not mapped is an error and no fault.
static void write_code(FILE *file, struct sampling *sampling) {
  OWNED_INDEX struct index seen = {0};
  const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  size_t tried = 0;
  for (int64_t i = 0; i < sampling->samples && tried < MOST_PAGES; i++) {
    for (int64_t step = -PAGES_AROUND; step <= PAGES_AROUND; step++) {
      struct code_page page;
      page.address =
          (sampler.samples[i].address / CODE_PAGE_BYTES + (uint64_t)step) * CODE_PAGE_BYTES;
      if (index_add(&seen, &page.address, sizeof page.address, tried) != tried) continue;
      tried++;
      if (pread(memory, page.bytes, CODE_PAGE_BYTES, (off_t)page.address) == CODE_PAGE_BYTES)
        sampling->pages += (int64_t)fwrite(&page, sizeof page, 1, file);
    }
  }
  close(memory);
}

static bool write_samples(const char *path, struct sampling *sampling) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  const size_t count = sampler.written < sampler.capacity ? sampler.written : sampler.capacity;
  sampling->samples = (int64_t)fwrite(sampler.samples, sizeof *sampler.samples, count, file);
  write_code(file, sampling);
  const bool whole = !ferror(file);
  return fclose(file) == 0 && whole;
}

const char *sampler_run(void (*call)(int64_t times), const struct request *request,
                        struct sampling *sampling) {
  static const char taken[] = "it takes the signal SIGPROF for itself";
  const struct sigaction ours = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
  struct sigaction found;
  sigaction(SIGPROF, &ours, &found);
  if (found.sa_handler != SIG_DFL && found.sa_handler != SIG_IGN) return taken;

  list_threads();
  const double expected_ns = (double)request->run_ns + request->call_ns;
  sampler.period_ns = (int64_t)fmax(expected_ns / MOST_TICKS, SHORTEST_PERIOD_NS);
  sampler.capacity = sampler.probe_count * 4 * MOST_TICKS;
  sampler.samples = allocate(sampler.capacity, sizeof *sampler.samples);
  float_flags_take(FLOAT_SUBNORMAL_FLAGS);
  const char *problem = sample_calls(call, request, &sampling->call_ns);
  sampling->in_order = request->call_ns > SHORTEST_ORDERED_CALL_NS;
  sampling->met_subnormals = float_flags_take(FLOAT_SUBNORMAL_FLAGS) != 0;
  sampling->clock_code = getauxval(AT_SYSINFO_EHDR);
  sigaction(SIGPROF, NULL, &found);
  if (found.sa_sigaction != take_sample) return taken;
  return problem || write_samples(request->path, sampling) ? problem
                                                           : "its samples could not be saved";
}
