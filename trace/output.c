#include "trace/output.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "trace/files.h"

static const char *extension_of(const char *path) {
  const char *slash = strrchr(path, '/');
  const char *dot = strrchr(slash ? slash + 1 : path, '.');
  return dot ? dot : path + strlen(path);
}

const struct trace_format *trace_format_for(const char *path) {
  const char *extension = extension_of(path ? path : "");
  if (strcasecmp(extension, ".json") == 0) return &trace_chrome_json;
  return strcasecmp(extension, ".svg") == 0 ? &trace_svg : &trace_ruy_text;
}

const char *trace_path_or_standard_error(const char *path) {
  return !path || !*path || strcmp(path, "-") == 0 ? "/dev/stderr" : path;
}

char *trace_expand_path(const char *path, int copy) {
  char *expanded = NULL;
  size_t length;
  FILE *text = open_memstream(&expanded, &length);
  if (!text) return NULL;
  const bool has_id = strstr(path, "%p");
  const char *extension = extension_of(path);
  for (const char *at = path; at == extension || *at; at++) {
    if (at == extension && copy > 0 && !has_id) fprintf(text, ".%d", getpid());
    if (at == extension && copy + has_id > 1) fprintf(text, ".%d", copy + has_id);
    if (!*at) break;
    if (strncmp(at, "%p", 2) == 0) {
      fprintf(text, "%d", getpid());
      at++;
    } else {
      fputc(*at, text);
    }
  }
  fclose(text);
  return expanded;
}

void trace_write_excerpt(FILE *file, const void *excerpt) {
  const struct trace_excerpt *part = excerpt;
  const struct trace_format *format = part->format;
  if (!part->after && format->begin) format->begin(file);
  for (const struct trace_call *call = part->after ? part->after->next : part->log->store.first;
       format->call && call && !ferror(file); call = call->next) {
    format->call(file, call);
  }
  if (part->calls_bytes) *part->calls_bytes = ftell(file);
  if (part->with_end && format->end) format->end(file, part->log);
}

int trace_write_file(const char *path, const struct trace_format *format,
                     const struct trace_log *log) {
  return file_write(trace_path_or_standard_error(path), trace_write_excerpt,
                    &(struct trace_excerpt){.format = format, .log = log, .with_end = true});
}
