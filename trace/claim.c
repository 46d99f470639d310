#include "trace/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "call/clock.h"
#include "call/proc.h"
#include "trace/files.h"
#include "trace/output.h"

// A file's modification time carries its run's mark in the digits below a millisecond. That works
// on more file systems than an extended attribute, and leaves the formats alone.
enum { MARK_RANGE = 1000000, MOST_COPIES = 1000, TAKEN = -1 };

static bool started_with(int process, const char *setting) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/environ", process);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  char *entry = NULL;
  bool found = false;
  for (size_t capacity = 0; !found && getdelim(&entry, &capacity, '\0', file) > 0;) {
    found = strcmp(entry, setting) == 0;
  }
  free(entry);
  fclose(file);
  return found;
}

// A run is the outermost process that was started with the variable, and all below it.
static int64_t mark_of_run(const char *setting) {
  int root = getpid();
  for (int parent = getppid(); parent > 0 && started_with(parent, setting);
       parent = (int)proc_stat(parent, PROC_PARENT)) {
    root = parent;
  }
  const int64_t identity = proc_stat(root, PROC_START_TICKS) * 7919 + root;
  return 1 + llabs(identity) % (MARK_RANGE - 1);
}

// A lock lasts as long as a mapping of its descriptor does.
static void hold(struct claim *claim, int descriptor) {
  void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) return;
  madvise(mapping, 1, MADV_DONTFORK);
  if (claim->hold) munmap(claim->hold, 1);
  claim->hold = mapping;
}

void claim_file(struct claim *claim, int descriptor) {
  const int64_t marked_ns = clock_ns(CLOCK_REALTIME) / MARK_RANGE * MARK_RANGE + claim->run_mark;
  futimens(descriptor, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, timespec_of(marked_ns)});
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) hold(claim, descriptor);
}

static bool is_taken(const struct claim_request *request, const struct claim *claim, int file) {
  struct stat opened;
  struct stat named;
  if ((flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat(file, &opened) != 0 ||
      stat(claim->path, &named) != 0 || named.st_ino != opened.st_ino) {
    return true;
  }
  const int64_t written_ns = timespec_ns(opened.st_mtim);
  const bool since_loading = written_ns - MARK_RANGE > request->loaded_ns &&
                             written_ns - MARK_RANGE < clock_ns(CLOCK_REALTIME);
  return opened.st_size > 0 && (since_loading || written_ns % MARK_RANGE == claim->run_mark);
}

static int try_copy(const struct claim_request *request, int copy, struct claim *claim) {
  char *name = trace_expand_path(request->pattern, copy);
  free(claim->path);
  claim->path = name ? file_follow_links(name) : NULL;
  int error = errno;
  free(name);
  if (!claim->path) return error ? error : ENOMEM;
  claim->was_absent = access(claim->path, F_OK) != 0;
  const int file = open(claim->path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  error = is_taken(request, claim, file) ? TAKEN : 0;
  if (!error) hold(claim, file);
  close(file);
  return error;
}

int claim_name(const struct claim_request *request, struct claim *claim) {
  claim->run_mark = mark_of_run(request->setting);
  const bool adds_id = request->is_forked_child && !strstr(request->pattern, "%p");
  int error = TAKEN;
  for (int copy = adds_id; error == TAKEN && copy < MOST_COPIES; copy++) {
    error = try_copy(request, copy, claim);
  }
  if (error) claim_release(claim);
  return error == TAKEN ? EEXIST : error;
}

void claim_release(struct claim *claim) {
  if (claim->hold) munmap(claim->hold, 1);
  free(claim->path);
  *claim = (struct claim){0};
}
