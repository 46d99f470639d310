#include "bench/worker/placement.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

#include "bench/support/support.h"
#include "call/proc.h"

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
  DIR *tasks = opendir("/proc/self/task");
  for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
    struct thread thread = {.id = (pid_t)strtol(entry->d_name, NULL, 10)};
    if (thread.id <= 0 || sched_getaffinity(thread.id, sizeof thread.mask, &thread.mask) != 0)
      continue;
    thread.cpu = (int)proc_stat(thread.id, PROC_LAST_CPU);
    threads = grow(threads, count, sizeof thread);
    threads[count++] = thread;
  }
  if (tasks) closedir(tasks);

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
