// The public face of the tracer.
#include <errno.h>
#include <stdlib.h>

#include "gemm/settings.h"
#include "gemmscope.h"
#include "trace/environment.h"
#include "trace/output.h"
#include "trace/session.h"

gemmscope_status gemmscope_trace_start(const gemmscope_trace_options *options) {
  const gemmscope_trace_options chosen = options ? *options : (gemmscope_trace_options){0};
  struct trace_filter filter;
  settings_load();  // so that the environment does not take over at the first product
  if (!trace_filter_parse(chosen.filter, &filter)) return GEMMSCOPE_BAD_FILTER;
  const struct trace_settings settings = {
      .filter = &filter,
      .cap_bytes = chosen.max_bytes > 0 ? chosen.max_bytes : TRACE_DEFAULT_CAP_BYTES,
      .events = chosen.counters ? &counter_hardware_events : NULL,
  };
  return trace_start(&settings) ? GEMMSCOPE_OK : GEMMSCOPE_NO_MEMORY;
}

void gemmscope_trace_stop(void) {
  settings_load();
  trace_stop();
}

void gemmscope_trace_clear(void) { trace_clear(); }

struct request {
  char *path;
  const struct trace_format *format;
  int error;
};

static void serve(const struct trace_log *log, void *context) {
  struct request *request = context;
  request->error = trace_write_file(request->path, request->format, log);
}

static gemmscope_status write_log(const char *path, const struct trace_format *format) {
  struct request request = {trace_expand_path(path ? path : "", 0), format, EBUSY};
  if (!request.path) return GEMMSCOPE_NO_MEMORY;
  trace_read(serve, &request);
  free(request.path);
  if (request.error) errno = request.error;
  return request.error ? GEMMSCOPE_WRITE_FAILED : GEMMSCOPE_OK;
}

gemmscope_status gemmscope_trace_write(const char *path) {
  return write_log(path, trace_format_for(path));
}

gemmscope_status gemmscope_trace_write_stats(const char *path, int by_thread) {
  return write_log(path, by_thread ? &trace_statistics_by_thread : &trace_statistics_overall);
}

int gemmscope_trace_requested(void) {
  return environment_switch("RUY_TRACE") || environment_switch("GEMMSCOPE_STATS");
}

int gemmscope_trace_selects(int64_t rows, int64_t depth, int64_t cols) {
  struct trace_filter filter;
  if (!trace_filter_from_environment(&filter)) return -1;
  return trace_filter_matches(&filter, rows, depth, cols);
}
