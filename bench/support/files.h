// Reading inputs, replacing outputs atomically, and finding the files that bench ships with.
// Every failure prints its own message.
#ifndef BENCH_SUPPORT_FILES_H
#define BENCH_SUPPORT_FILES_H

#include <stdint.h>

#include "trace/files.h"

// The whole file, less any UTF-8 byte-order mark, with a NUL added. "-" is standard input. The
// caller frees it. Null if it cannot be read or is past the limit.
char *read_file(const char *path, size_t limit_mib, size_t *length);

// Whether write_output would work, without changing the file. Null is fine: nothing is written.
bool output_is_writable(const char *path);

// The file is replaced whole or not at all. "-" is standard output, and null writes nothing.
bool write_output(const char *path, file_writer *writer, const void *content);

bool same_file(const char *a, const char *b);

// A hash of the contents, to tell whether a library has changed. 0 if it cannot be read.
uint64_t file_fingerprint(const char *path);

// A new empty file, which the caller unlinks and frees. Null on failure.
char *temporary_file(const char *suffix);

// A path under the folder that the engine was loaded from. The caller frees it.
char *library_path(const char *name);

// A file embedded at build time, by its base name, or null.
const char *embedded_file(const char *name);

#endif
