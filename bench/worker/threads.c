#include "bench/worker/threads.h"

#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include "call/proc.h"

// A clock id stands for another thread's CPU time in this way on Linux.
static clockid_t cpu_clock_of(pid_t thread) { return (clockid_t)(~(unsigned)thread << 3 | 6); }

static int64_t waiting_ns_of(pid_t thread) {
  char line[128] = "";
  FILE *file = fopen(make_label("/proc/self/task/%d/schedstat", thread).text, "re");
  const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
  if (file) fclose(file);
  return second ? strtoll(second, NULL, 10) : 0;
}

struct thread_times threads_read_times(void) {
  struct thread_times times = {0};
  DIR *tasks = opendir("/proc/self/task");
  for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
    const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
    struct timespec running;
    if (id <= 0 || clock_gettime(cpu_clock_of(id), &running) != 0) continue;
    APPEND(&times, (struct thread_time){id, timespec_ns(running), waiting_ns_of(id)});
  }
  if (tasks) closedir(tasks);
  // The process's clock lags a running thread's by up to a tick, until that one's own is read.
  FOR_EACH (thread, times) clock_gettime(cpu_clock_of(thread->id), &(struct timespec){0});
  times.process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  times.wall_ns = now_ns();
  return times;
}

struct thread_usage threads_usage_since(const struct thread_times *before) {
  struct thread_times times = threads_read_times();
  int64_t most_ns = 1;
  FOR_EACH (now, times) {
    FOR_EACH (then, *before) {
      if (then->id != now->id) continue;
      now->running_ns -= then->running_ns;
      now->waiting_ns -= then->waiting_ns;
    }
    if (now->running_ns + now->waiting_ns > most_ns) most_ns = now->running_ns + now->waiting_ns;
  }
  struct thread_usage usage = {.cores = (double)(times.process_ns - before->process_ns) /
                                        (double)(times.wall_ns - before->wall_ns)};
  double waiting_ns = 0;
  FOR_EACH (thread, times) {
    if (10 * (thread->running_ns + thread->waiting_ns) < most_ns) continue;
    usage.used++;
    waiting_ns += (double)thread->waiting_ns;
  }
  usage.waiting_share = usage.used ? waiting_ns / ((double)most_ns * usage.used) : 0;
  free(times.items);
  return usage;
}

static int64_t others_time_ns(void) {
  struct thread_times times = threads_read_times();
  int64_t total_ns = 0;
  FOR_EACH (thread, times)
    total_ns += thread->id == gettid() ? 0 : thread->running_ns + thread->waiting_ns;
  free(times.items);
  return total_ns;
}

// OpenBLAS's workers spin for a while after loading, whether or not they will get any work.
void threads_settle(void) {
  enum { LOOK_US = 3000, MOST_LOOKS = 100 };
  int64_t before_ns = 0;
  for (int64_t total_ns, look = 0; look < MOST_LOOKS && (total_ns = others_time_ns()) != before_ns;
       look++) {
    before_ns = total_ns;
    usleep(LOOK_US);
  }
}

struct thread {
  pid_t id;
  cpu_set_t mask;
  int cpu;  // where it last ran
  bool held;
};

static void try_to_hold(struct thread *thread, int cpu, cpu_set_t *taken) {
  if (thread->held || !CPU_ISSET((size_t)cpu, &thread->mask) || CPU_ISSET((size_t)cpu, taken))
    return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)cpu, &one);
  CPU_SET((size_t)cpu, taken);
  thread->held = sched_setaffinity(thread->id, sizeof one, &one) == 0;
}

void with_threads_apart(void (*action)(const void *context), const void *context) {
  OWNED struct thread *threads = NULL;
  size_t count = 0;
  struct thread_times times = threads_read_times();
  FOR_EACH (time, times) {
    struct thread thread = {.id = time->id, .cpu = (int)proc_stat(time->id, PROC_LAST_CPU)};
    if (sched_getaffinity(thread.id, sizeof thread.mask, &thread.mask) != 0) continue;
    threads = grow(threads, count, sizeof thread);
    threads[count++] = thread;
  }
  free(times.items);

  // The scheduler knows which CPUs share a core, so a thread that has one to itself stays there.
  cpu_set_t taken;
  CPU_ZERO(&taken);
  if (count == 1) count = 0;
  for (size_t i = 0; i < count; i++) try_to_hold(&threads[i], threads[i].cpu, &taken);
  for (size_t i = 0; i < count; i++) {
    for (int cpu = 0; cpu < CPU_SETSIZE && !threads[i].held; cpu++)
      try_to_hold(&threads[i], cpu, &taken);
  }
  action(context);
  for (size_t i = 0; i < count; i++) {
    if (threads[i].held) sched_setaffinity(threads[i].id, sizeof threads[i].mask, &threads[i].mask);
  }
}
