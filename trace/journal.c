#include "trace/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/files.h"
#include "trace/output.h"

// Up to this size a twin is made anew each time, so that a killed process leaves none behind.
enum { LARGEST_RECOPIED_BYTES = 1 << 20 };

bool journal_appends(const struct journal *journal, const struct trace_format *format) {
  return format->call && !(journal->claim.path && file_has_hard_links(journal->claim.path));
}

// -1, and the version is forgotten, unless the file is as we left it.
static int reopen(const char *path, int access, struct journal_version *version) {
  const int file = version->size ? open(path, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
  struct stat status;
  if (file >= 0 && fstat(file, &status) == 0 && status.st_ino == version->inode &&
      status.st_size == version->size && status.st_nlink == 1) {
    return file;
  }
  if (file >= 0) close(file);
  *version = (struct journal_version){0};
  return -1;
}

// Copies the calls that the twin lacks, and then writes the new ones and the end.
static int bring_up_to_date(struct journal *journal, int twin, int shown,
                            struct trace_excerpt excerpt) {
  struct journal_version *version = &journal->twin;
  long calls_bytes = 0;
  excerpt.calls_bytes = &calls_bytes;
  lseek(twin, version->calls_end, SEEK_SET);
  int error = file_copy(shown, version->calls_end, journal->shown.calls_end, twin);
  if (!error) error = file_write_descriptor(twin, trace_write_excerpt, &excerpt);
  const off_t size = lseek(twin, 0, SEEK_CUR);
  struct stat status = {0};
  if (!error && ((size < version->size && ftruncate(twin, size)) || fstat(twin, &status))) {
    error = errno;
  }
  *version = (struct journal_version){status.st_ino, size, journal->shown.calls_end + calls_bytes};
  return error;
}

// Unlike a rename over a file, an exchange does not make ext4 start writing it to disk.
static int change_places(const char *twin, const char *path) {
  if (renameat2(AT_FDCWD, twin, AT_FDCWD, path, RENAME_EXCHANGE) == 0) return 0;
  char *aside;
  if (asprintf(&aside, "%s~", twin) < 0) return ENOMEM;
  const bool kept = link(path, aside) == 0;
  const int error = rename(twin, path) == 0 ? 0 : errno;
  if (kept && (error || rename(aside, twin) != 0)) unlink(aside);
  free(aside);
  return error;
}

static int show_twin(struct journal *journal, int twin, const char *twin_path) {
  const char *path = journal->claim.path;
  if (file_has_hard_links(path)) {
    const int error = file_overwrite(path, twin);
    const int file = error ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0) claim_file(&journal->claim, file);
    if (file >= 0) close(file);
    journal->twin = (struct journal_version){0};
    return error;
  }
  claim_file(&journal->claim, twin);
  const int error = change_places(twin_path, path);
  if (error) return error;
  const struct journal_version hidden = journal->shown;
  journal->shown = journal->twin;
  journal->twin = hidden;
  return 0;
}

int journal_update(struct journal *journal, const struct trace_format *format,
                   const struct trace_log *log, bool is_last) {
  const char *path = journal->claim.path;
  const char *name = strrchr(path, '/') + 1;
  char *twin_path;
  if (asprintf(&twin_path, "%.*s.%s.part", (int)(name - path), path, name) < 0) return ENOMEM;

  if (!format->call || !journal->last_call || journal->generation != log->generation) {
    journal->shown = (struct journal_version){0};
  }
  const int shown = reopen(path, O_RDONLY, &journal->shown);
  if (shown < 0) journal->twin = (struct journal_version){0};
  int twin = reopen(twin_path, O_RDWR, &journal->twin);
  if (twin < 0) {
    unlink(twin_path);
    twin = file_create_like(twin_path, path);
  }
  const struct trace_excerpt excerpt = {.format = format,
                                        .log = log,
                                        .after = shown < 0 ? NULL : journal->last_call,
                                        .with_end = true};
  int error = twin < 0 ? errno : bring_up_to_date(journal, twin, shown, excerpt);
  if (!error) error = show_twin(journal, twin, twin_path);
  if (twin >= 0) close(twin);
  if (shown >= 0) close(shown);

  if (!error) {
    journal->last_call = log->store.last;
    journal->generation = log->generation;
    journal->claim.was_absent = false;
  } else if (journal->claim.was_absent) {
    unlink(path);
  }
  if (error || is_last || journal->twin.size <= LARGEST_RECOPIED_BYTES) {
    unlink(twin_path);
    journal->twin = (struct journal_version){0};
  }
  free(twin_path);
  return error;
}
