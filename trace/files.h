// Writing to a name that a user gave, without losing what is there or hanging. bench uses this too.
// Functions that return an int give 0 or an errno.
#ifndef TRACE_FILES_H
#define TRACE_FILES_H

#include <stdbool.h>
#include <stdio.h>

typedef void file_writer(FILE *file, const void *content);

// Whether the name is for a device, a pipe or an open descriptor. Those are written to, never
// replaced.
bool file_is_stream(const char *path);

// The descriptor that a name like /dev/fd/3 stands for, or that standard output or error has been
// redirected to. Otherwise -1.
int file_descriptor_named(const char *path);

// Appends to a stream, or replaces a file whole or not at all, and keeps its permissions and links.
// A pipe with no reader, or whose reader has stopped, is an error.
int file_write(const char *path, file_writer *writer, const void *content);

// Whether file_write could start. Changes nothing.
int file_check(const char *path);

// The parts of that, for a file that is kept up to date.

// The end of a chain of symbolic links, which need not exist. The caller frees it. Null on failure.
char *file_follow_links(const char *path);

// Creates `path` for reading and writing, with the owner and permissions of `model` if that exists.
// Returns a descriptor, or -1 with errno set.
int file_create_like(const char *path, const char *model);

// Runs the writer in the "C" locale, and turns SIGPIPE and SIGXFSZ into errors.
int file_write_descriptor(int descriptor, file_writer *writer, const void *content);

// Copies a range of bytes to the current position of `to`.
int file_copy(int from, off_t start, off_t end, int to);

// A file with several hard links can only be overwritten in place.
bool file_has_hard_links(const char *path);
int file_overwrite(const char *path, int from);

#endif
