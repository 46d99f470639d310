#include "trace/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct counter_events counter_hardware_events = {
    PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES};

static int open_event(uint32_t type, uint64_t config, int leader) {
  struct perf_event_attr event = {
      .size = sizeof event,
      .type = type,
      .config = config,
      .read_format =
          PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
      .exclude_kernel = 1,  // the default perf_event_paranoid allows no more
      .exclude_hv = 1,
  };
  return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

// 0, which no event has, for any other kind of descriptor.
static uint64_t event_id_of(int descriptor) {
  uint64_t id = 0;
  return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static bool is_still_ours(struct counter_descriptor descriptor) {
  return descriptor.event_id && event_id_of(descriptor.number) == descriptor.event_id;
}

bool counters_are_this_threads(const struct thread_counters *counters) {
  return counters->open && counters->thread_id == gettid() &&
         is_still_ours(counters->instructions) && is_still_ours(counters->cycles);
}

int counters_open(struct thread_counters *counters, const struct counter_events *events) {
  const int leader = open_event(events->type, events->instructions, -1);
  if (leader < 0) return errno;
  const int follower = open_event(events->type, events->cycles, leader);
  if (follower < 0) {
    const int error = errno;
    close(leader);
    return error;
  }
  *counters = (struct thread_counters){
      true, gettid(), {leader, event_id_of(leader)}, {follower, event_id_of(follower)}};
  return 0;
}

void counters_close(struct thread_counters *counters) {
  if (!counters->open) return;
  if (is_still_ours(counters->cycles)) syscall(SYS_close, counters->cycles.number);
  if (is_still_ours(counters->instructions)) syscall(SYS_close, counters->instructions.number);
  counters->open = false;
}

bool counters_read(const struct thread_counters *counters, struct trace_counts *totals) {
  struct {
    uint64_t events, enabled_ns, running_ns, instructions, cycles;
  } group = {0};
  // Not read(), which is a cancellation point.
  if (!counters->open ||
      syscall(SYS_read, counters->instructions.number, &group, sizeof group) != sizeof group ||
      group.running_ns == 0) {
    return false;
  }
  const double scale = (double)group.enabled_ns / (double)group.running_ns;
  totals->instructions = (int64_t)((double)group.instructions * scale);
  totals->cycles = (int64_t)((double)group.cycles * scale);
  return true;
}

const char *counters_unavailable(const struct counter_events *events) {
  struct thread_counters probe = {0};
  const int error = counters_open(&probe, events);
  counters_close(&probe);
  switch (error) {
    case 0:
      return NULL;
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
      return "this CPU or virtual machine exposes no hardware counters";
    case EACCES:
    case EPERM:
      return "perf_event_open is forbidden by kernel.perf_event_paranoid or a seccomp profile";
    case ENOSYS:
      return "the kernel has no perf_event_open";
    default:
      return "perf_event_open failed";
  }
}
