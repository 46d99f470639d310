#include "bench/support/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <gemmscope.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/support/support.h"

static char *read_stream(FILE *file, const char *path, size_t limit_mib, size_t *length) {
  const size_t limit = limit_mib << 20;
  struct stat status = {0};
  fstat(fileno(file), &status);
  char *text = NULL;
  *length = (size_t)status.st_size > limit ? limit + 1 : 0;
  for (size_t capacity = (size_t)status.st_size + 4096; *length <= limit; capacity *= 2) {
    if (capacity > limit) capacity = limit + 1;
    text = reallocate(text, capacity + 1, 1);
    *length += fread(text + *length, 1, capacity - *length, file);
    text[*length] = '\0';
    if (*length < capacity) break;
  }
  if (ferror(file)) {
    note("cannot read %s: %s", path, strerror(errno));
  } else if (*length > limit) {
    note("%s is larger than the limit of %zu MiB", path, limit_mib);
  } else {
    return text;
  }
  free(text);
  return NULL;
}

char *read_file(const char *path, size_t limit_mib, size_t *length) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
  if (!file) {
    note("cannot read %s: %s", path, strerror(errno));
    return NULL;
  }
  char *text = read_stream(file, path, limit_mib, length);
  if (file != stdin) fclose(file);
  if (text && strncmp(text, "\xef\xbb\xbf", 3) == 0) {
    *length -= 3;
    memmove(text, text + 3, *length + 1);
  }
  return text;
}

static const char *standard_output_for_dash(const char *path) {
  return strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

bool output_is_writable(const char *path) {
  const int error = path ? file_check(standard_output_for_dash(path)) : 0;
  return !error || fail("cannot write %s: %s", path, strerror(error));
}

bool write_output(const char *path, file_writer *writer, const void *content) {
  fflush(stdout);
  const int error = path ? file_write(standard_output_for_dash(path), writer, content) : 0;
  return !error || fail("cannot write %s: %s", path, strerror(error));
}

bool same_file(const char *a, const char *b) {
  if (!a || !b) return false;
  struct stat first;
  struct stat second;
  if (stat(a, &first) != 0 || stat(b, &second) != 0) return strcmp(a, b) == 0;
  return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

char *temporary_file(const char *suffix) {
  const char *folder = getenv("TMPDIR");
  char *path = format_text("%s/gemmscope-XXXXXX%s", folder && *folder ? folder : P_tmpdir, suffix);
  const int file = mkstemps(path, (int)strlen(suffix));
  if (file >= 0) {
    close(file);
    return path;
  }
  note("cannot create %s: %s", path, strerror(errno));
  free(path);
  return NULL;
}

char *library_path(const char *name) {
  Dl_info engine;
  OWNED char *path = dladdr(gemmscope_version(), &engine) ? realpath(engine.dli_fname, NULL) : NULL;
  return format_text("%s/%s", path ? dirname(path) : ".", name);
}
