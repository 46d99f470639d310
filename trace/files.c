#include "trace/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 << 10, MOST_LINKS = 40 };

// How long a pipe's reader may take to arrive, and to make room.
enum { READER_ARRIVAL_MS = 1000, READER_STALL_MS = 5000, RETRY_MS = 10 };

int file_descriptor_named(const char *path) {
  static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
    if (strncmp(path, folders[i], strlen(folders[i])) != 0) continue;
    char *end;
    const long number = strtol(path + strlen(folders[i]), &end, 10);
    if (!*end && number >= 0 && number <= INT_MAX) return (int)number;
  }
  if (strcmp(path, "/dev/stderr") == 0) return STDERR_FILENO;
  if (strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
  struct stat named;
  if (stat(path, &named) != 0) return -1;
  for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++) {
    struct stat open;
    if (fstat(standard, &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino) {
      return standard;
    }
  }
  return -1;
}

bool file_is_stream(const char *path) {
  struct stat status;
  return file_descriptor_named(path) >= 0 ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

char *file_follow_links(const char *path) {
  char *name = strdup(path);
  for (int links = 0; name && links < MOST_LINKS; links++) {
    char target[PATH_MAX];
    const int length = (int)readlink(name, target, sizeof target);
    if (length <= 0) return name;
    const char *slash = strrchr(name, '/');
    const int folder_length = target[0] == '/' || !slash ? 0 : (int)(slash + 1 - name);
    char *next;
    if (asprintf(&next, "%.*s%.*s", folder_length, name, length, target) < 0) next = NULL;
    free(name);
    name = next;
  }
  if (name) errno = ELOOP;
  free(name);
  return NULL;
}

int file_create_like(const char *path, const char *model) {
  struct stat status;
  const bool exists = stat(model, &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) errno = EISDIR;
  if (exists && (S_ISDIR(status.st_mode) || eaccess(model, W_OK) != 0)) return -1;
  const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (file < 0 || !exists) return file;
  // Without its group, the file's group permissions would go to other people.
  const bool same_group = fchown(file, status.st_uid, status.st_gid) == 0 ||
                          fchown(file, (uid_t)-1, status.st_gid) == 0;
  fchmod(file, status.st_mode & (same_group ? 0777 : 0707));
  return file;
}

// A closed pipe or a file size limit must fail the write, not kill the process.
static sigset_t fatal_signals(void) {
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  return fatal;
}

static sigset_t hold_fatal_signals(void) {
  const sigset_t fatal = fatal_signals();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  return before;
}

static int release_fatal_signals(const sigset_t *before, int error) {
  const sigset_t fatal = fatal_signals();
  if (error == EPIPE || error == EFBIG) sigtimedwait(&fatal, NULL, &(struct timespec){0, 0});
  pthread_sigmask(SIG_SETMASK, before, NULL);
  return error;
}

// A stream of our own on a descriptor that stays open, and that may be non-blocking.
struct sink {
  int descriptor, error;
  off64_t position;
};

static ssize_t sink_write(void *cookie, const char *bytes, size_t count) {
  struct sink *sink = cookie;
  for (size_t done = 0; done < count && !sink->error;) {
    const ssize_t written = write(sink->descriptor, bytes + done, count - done);
    if (written >= 0) {
      done += (size_t)written;
    } else if (errno == EAGAIN) {
      struct pollfd room = {.fd = sink->descriptor, .events = POLLOUT};
      if (poll(&room, 1, READER_STALL_MS) == 0) sink->error = ETIMEDOUT;
    } else if (errno != EINTR) {
      sink->error = errno;
    }
  }
  sink->position += (off64_t)count;
  return sink->error ? 0 : (ssize_t)count;
}

static int sink_tell(void *cookie, off64_t *offset, int whence) {
  (void)whence;
  *offset = ((struct sink *)cookie)->position;
  return 0;
}

int file_write_descriptor(int descriptor, file_writer *writer, const void *content) {
  struct sink sink = {.descriptor = descriptor};
  FILE *file =
      fopencookie(&sink, "w", (cookie_io_functions_t){.write = sink_write, .seek = sink_tell});
  if (!file) return ENOMEM;
  char *buffer = malloc(BUFFER_BYTES);
  setvbuf(file, buffer, _IOFBF, BUFFER_BYTES);
  __fsetlocking(file, FSETLOCKING_BYCALLER);
  const sigset_t before = hold_fatal_signals();
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t hosts_locale = uselocale(plain);
  fenv_t hosts_arithmetic;
  fegetenv(&hosts_arithmetic);
  fesetenv(FE_DFL_ENV);

  writer(file, content);
  fclose(file);

  fesetenv(&hosts_arithmetic);
  uselocale(hosts_locale);
  if (plain) freelocale(plain);
  free(buffer);
  return release_fatal_signals(&before, sink.error);
}

int file_copy(int from, off_t start, off_t end, int to) {
  const sigset_t before = hold_fatal_signals();
  int error = 0;
  while (start < end && !error) {
    const ssize_t sent = sendfile(to, from, &start, (size_t)(end - start));
    if (sent == 0 || (sent < 0 && errno != EINTR)) error = sent ? errno : EIO;
  }
  return release_fatal_signals(&before, error);
}

bool file_has_hard_links(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_nlink > 1;
}

int file_overwrite(const char *path, int from) {
  const off_t size = lseek(from, 0, SEEK_END);
  const int to = open(path, O_WRONLY | O_CLOEXEC);
  if (to < 0) return errno;
  // Space first, so that a full disk leaves the old contents whole.
  int error =
      size && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno == ENOSPC ? ENOSPC : 0;
  if (!error) error = file_copy(from, 0, size, to);
  if (!error && ftruncate(to, size) != 0) error = errno;
  close(to);
  return error;
}

static int write_stream(const char *path, file_writer *writer, const void *content) {
  const int named = file_descriptor_named(path);
  if (named >= 0) return file_write_descriptor(named, writer, content);
  int stream;
  for (int waited_ms = 0;
       (stream = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0;
       waited_ms += RETRY_MS) {
    if (errno != ENXIO) return errno;
    if (waited_ms >= READER_ARRIVAL_MS) return EPIPE;
    poll(NULL, 0, RETRY_MS);
  }
  const int error = file_write_descriptor(stream, writer, content);
  close(stream);
  return error;
}

// With no writer, this only tries whether it can.
static int replace(const char *target, file_writer *writer, const void *content) {
  char *temporary;
  if (asprintf(&temporary, "%s.%d.part", target, getpid()) < 0) return ENOMEM;
  const int file = file_create_like(temporary, target);
  int error = file < 0 ? errno : writer ? file_write_descriptor(file, writer, content) : 0;
  const bool in_place = file_has_hard_links(target);
  if (writer && !error && in_place) error = file_overwrite(target, file);
  if (file >= 0 && close(file) != 0 && !error) error = errno;
  if (writer && !error && !in_place && rename(temporary, target) != 0) error = errno;
  if (file >= 0) unlink(temporary);
  free(temporary);
  return error;
}

static int replace_through_links(const char *path, file_writer *writer, const void *content) {
  if (!*path) return ENOENT;
  char *target = file_follow_links(path);
  const int error = target ? replace(target, writer, content) : errno;
  free(target);
  return error;
}

int file_write(const char *path, file_writer *writer, const void *content) {
  return file_is_stream(path) ? write_stream(path, writer, content)
                              : replace_through_links(path, writer, content);
}

int file_check(const char *path) {
  const int named = file_descriptor_named(path);
  if (named >= 0) return fcntl(named, F_GETFD) < 0 ? errno : 0;
  return file_is_stream(path) ? 0 : replace_through_links(path, NULL, NULL);
}
