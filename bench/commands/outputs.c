#include <gemmscope.h>

#include "bench/commands/commands.h"
#include "bench/formats/formats.h"

static void add_path(struct texts *paths, const char *path) {
  if (path) APPEND(paths, keep(strcmp(path, "-") == 0 ? "/dev/stdout" : path));
}

// The tracer writes these at exit, and takes "-" for standard error.
static void add_tracers_path(struct texts *paths, const char *variable) {
  const char *path = getenv(variable);
  if (path && *path && strcmp(path, "-") != 0 && !file_is_stream(path)) add_path(paths, path);
}

static struct texts output_paths(const struct options *o) {
  struct texts paths = {0};
  const char *const named[] = {o->json,  o->csv,
                               o->html,  o->markdown,
                               o->trace, o->export_format && !o->output ? "-" : o->output};
  for (size_t i = 0; i < COUNT_OF(named); i++) add_path(&paths, named[i]);
  if (o->command == RUN && gemmscope_trace_requested()) {
    add_tracers_path(&paths, "RUY_TRACE_FILE");
    add_tracers_path(&paths, "GEMMSCOPE_STATS_FILE");
  }
  return paths;
}

static struct texts input_paths(const struct options *o) {
  struct texts paths =
      texts_split(keep_format("%s,%s", o->subject ? o->subject : "", o->vs ? o->vs : ""));
  FOR_EACH (library, paths)
    *library = strchr(*library, '=')     ? strchr(*library, '=') + 1
               : strpbrk(*library, "./") ? *library
                                         : NULL;
  APPEND(&paths, o->workload.shapes);
  for (int i = 0; i < o->argument_count; i++) APPEND(&paths, o->arguments[i]);
  return paths;
}

static bool check_path(const char *const *path, const struct texts *outputs,
                       const struct texts *inputs) {
  if (!output_is_writable(*path)) return false;
  for (const char *const *other = outputs->items; other < path; other++) {
    const bool both_discarded = strcmp(*path, "/dev/null") == 0;
    if (!both_discarded && (*path == *other || same_file(*path, *other)))
      return fail("two outputs would both go to '%s'", *path);
  }
  FOR_EACH (input, *inputs) {
    if (same_file(*path, *input)) return fail("%s is an input, and would be overwritten", *path);
  }
  return true;
}

bool outputs_check(const struct options *options) {
  struct texts outputs = output_paths(options);
  struct texts inputs = input_paths(options);
  bool ok = true;
  FOR_EACH (path, outputs) ok = ok && check_path(path, &outputs, &inputs);
  free(outputs.items);
  free(inputs.items);
  return ok;
}

bool outputs_wanted(const struct options *options) {
  struct texts paths = output_paths(options);
  free(paths.items);
  return paths.count > 0;
}

FILE *outputs_table_stream(const struct options *options) {
  struct texts paths = output_paths(options);
  const bool taken = texts_has(&paths, keep("/dev/stdout"));
  free(paths.items);
  return taken ? stderr : stdout;
}

bool outputs_write(const struct options *options, const struct history *history) {
  const struct run *latest = &history_latest(history)->run;
  bool written = write_output(options->json, write_result_file, latest);
  written &= write_output(options->csv, write_result_csv, latest);
  written &= write_output(options->html, write_page, history);
  written &= write_output(options->markdown, write_result_markdown, history);
  if (options->export_format) {
    written &= write_output(options->output ? options->output : "-",
                            export_writer(options->export_format), latest);
  }
  return written;
}
