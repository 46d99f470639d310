// Puts a log into a file or onto standard error. Null, "" and "-" are standard error.
#ifndef TRACE_OUTPUT_H
#define TRACE_OUTPUT_H

#include "trace/log.h"

// By the name's ending: .json, .svg, or else ruy text.
const struct trace_format *trace_format_for(const char *path);

// The name, or one that stands for standard error.
const char *trace_path_or_standard_error(const char *path);

// The path with each %p filled in by the process id. Copy 0 is just that. Later copies add the id
// before the extension if there was no %p, and then a number. The caller frees it. Null without
// memory.
char *trace_expand_path(const char *path, int copy);

// The calls after `after`, or with the format's beginning all of them if that is null.
struct trace_excerpt {
  const struct trace_format *format;
  const struct trace_log *log;
  const struct trace_call *after;
  bool with_end;
  long *calls_bytes;  // if not null, gets how much came before the end
};

// A file_writer for one.
void trace_write_excerpt(FILE *file, const void *excerpt);

// Replaces the file whole or not at all. Returns 0 or an errno.
int trace_write_file(const char *path, const struct trace_format *format,
                     const struct trace_log *log);

#endif
