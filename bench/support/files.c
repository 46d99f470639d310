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
  const bool reader_left = error == EPIPE && strcmp(path, "-") == 0;
  return !error || reader_left || fail("cannot write %s: %s", path, strerror(error));
}

// The name that a file would have, whether or not it exists yet.
static char *resolved_name(const char *path) {
  OWNED char *target = file_follow_links(path);
  OWNED char *copy = format_text("%s", target ? target : path);
  const char *slash = strrchr(target ? target : path, '/');
  OWNED char *folder = realpath(dirname(copy), NULL);
  return format_text("%s/%s", folder ? folder : "",
                     folder && slash ? slash + 1
                     : target        ? target
                                     : path);
}

bool same_file(const char *a, const char *b) {
  if (!a || !b) return false;
  struct stat first;
  struct stat second;
  if (stat(a, &first) == 0 && stat(b, &second) == 0) {
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  }
  OWNED char *first_name = resolved_name(a);
  OWNED char *second_name = resolved_name(b);
  return strcmp(first_name, second_name) == 0;
}

uint64_t file_fingerprint(const char *path) {
  FILE *file = fopen(path, "re");
  uint64_t hash = 0;
  uint64_t words[8192];
  for (size_t count; file && (count = fread(words, sizeof *words, COUNT_OF(words), file));) {
    for (size_t i = 0; i < count; i++) hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
  }
  if (file) fclose(file);
  return hash;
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
