#include "trace/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "call/clock.h"
#include "trace/files.h"
#include "trace/journal.h"
#include "trace/output.h"
#include "trace/session.h"

enum { LARGEST_CAP_MIB = 65536 };

enum {
  // A file lacks at most this part of the calls, and of their time.
  LAGGING_PART = 10,
  LONGEST_LAG_NS = 1000000000,
  // This many bytes of records take about a millisecond to write, which bounds the pause.
  MOST_UNWRITTEN_BYTES = 256 << 10,
  // A forked child often ends in _exit after a few calls, so it writes each of these at once.
  CHILDS_PROMPT_CALLS = 100,
};

struct progress {
  int64_t calls, all_ns, stored_bytes, at_ns;
};

// An output named by a variable.
struct destination {
  const char *variable;
  const struct trace_format *format;  // null if it is not wanted
  char *setting;                      // VARIABLE=VALUE
  char *pattern;                      // absolute, so that it survives a chdir
  struct stat descriptor_at_load;     // for a name like /dev/fd/3
  bool is_stream, appends, failed;
  struct journal journal;
  struct progress written;
};

enum { TRACE, STATISTICS, DESTINATIONS };
static struct destination destinations[DESTINATIONS] = {
    [TRACE] = {.variable = "RUY_TRACE_FILE"}, [STATISTICS] = {.variable = "GEMMSCOPE_STATS_FILE"}};
static int64_t loaded_ns;
static bool forked;

bool environment_switch(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "off") != 0 &&
         strcasecmp(value, "false") != 0;
}

static void forget(struct destination *destination) {
  claim_release(&destination->journal.claim);
  free(destination->pattern);
  free(destination->setting);
  *destination = (struct destination){.variable = destination->variable};
}

// A choice made at loading stands, unless the program has changed the variable since.
static void choose_destination(struct destination *destination, const struct trace_format *format) {
  const char *value = secure_getenv(destination->variable);
  const bool stands = destination->format && (!format || format == destination->format) &&
                      strcmp(strchr(destination->setting, '=') + 1, value ? value : "") == 0;
  if (stands) return;
  forget(destination);
  const char *name = trace_path_or_standard_error(value);
  char *folder = name[0] == '/' ? NULL : getcwd(NULL, 0);
  const char *prefix = name[0] == '/' ? "" : folder ? folder : ".";
  if (asprintf(&destination->pattern, "%s%s%s", prefix, *prefix ? "/" : "", name) >= 0 &&
      asprintf(&destination->setting, "%s=%s", destination->variable, value ? value : "") >= 0) {
    destination->format = format ? format : trace_format_for(name);
    destination->is_stream = file_is_stream(destination->pattern);
    stat(destination->pattern, &destination->descriptor_at_load);
  }
  free(folder);
}

static void choose_destinations(void) {
  const char *detail = secure_getenv("GEMMSCOPE_STATS");
  const bool by_thread = detail && strcasecmp(detail, "threads") == 0;
  if (environment_switch("RUY_TRACE")) {
    choose_destination(&destinations[TRACE], NULL);
  } else {
    forget(&destinations[TRACE]);
  }
  if (environment_switch("GEMMSCOPE_STATS")) {
    choose_destination(&destinations[STATISTICS],
                       by_thread ? &trace_statistics_by_thread : &trace_statistics_overall);
  } else {
    forget(&destinations[STATISTICS]);
  }
}

// The host may have closed the descriptor, and opened a file of its own under that number.
static bool descriptor_was_reused(const struct destination *destination) {
  const int descriptor = file_descriptor_named(destination->pattern);
  const struct stat *before = &destination->descriptor_at_load;
  struct stat now;
  return descriptor > STDERR_FILENO &&
         (fstat(descriptor, &now) != 0 || now.st_dev != before->st_dev ||
          now.st_ino != before->st_ino);
}

static int update_stream(struct destination *destination, const struct trace_log *log,
                         bool is_last) {
  if (descriptor_was_reused(destination)) return EBADF;
  struct journal *journal = &destination->journal;
  const struct trace_excerpt excerpt = {
      .format = destination->format,
      .log = log,
      .after = journal->generation == log->generation ? journal->last_call : NULL,
      .with_end = is_last};
  journal->last_call = log->store.last;
  journal->generation = log->generation;
  return file_write(destination->pattern, trace_write_excerpt, &excerpt);
}

// Signals wait, so that a handler that calls exit never finds the file half updated.
static int update_file(struct destination *destination, const struct trace_log *log, bool is_last) {
  sigset_t all;
  sigset_t hosts;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &hosts);
  struct journal *journal = &destination->journal;
  const struct claim_request request = {destination->pattern, destination->setting, loaded_ns,
                                        forked};
  int error = journal->claim.path ? 0 : claim_name(&request, &journal->claim);
  if (!error) error = journal_update(journal, destination->format, log, is_last);
  destination->appends = !error && journal_appends(journal, destination->format);
  pthread_sigmask(SIG_SETMASK, &hosts, NULL);
  return error;
}

static void update(struct destination *destination, const struct trace_log *log, bool is_last) {
  const int callers_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const int error = destination->is_stream ? update_stream(destination, log, is_last)
                                           : update_file(destination, log, is_last);
  destination->written =
      (struct progress){log->calls, log->all_ns, log->store.used_bytes, now_ns()};
  if (error && !destination->failed &&
      file_descriptor_named(destination->pattern) != STDERR_FILENO) {
    fprintf(stderr, "gemmscope: cannot write %s=%s: %s\n", destination->variable,
            destination->pattern, strerror(error));
  }
  destination->failed |= error != 0;
  pthread_setcancelstate(cancel_state, NULL);
  errno = callers_errno;
}

static bool is_due(const struct destination *destination, const struct trace_log *log,
                   int64_t at_ns) {
  const struct progress *written = &destination->written;
  // Text on a stream would mix with the program's own, so only a child writes it before the end.
  if (destination->is_stream &&
      (!forked || destination->format != &trace_ruy_text || destination->failed)) {
    return false;
  }
  if ((forked && log->calls <= CHILDS_PROMPT_CALLS) || log->calls <= written->calls ||
      (log->calls - written->calls) * LAGGING_PART > log->calls ||
      (log->all_ns - written->all_ns) * LAGGING_PART > log->all_ns) {
    return true;
  }
  return !destination->failed &&
         (at_ns - written->at_ns > LONGEST_LAG_NS ||
          (destination->appends &&
           log->store.used_bytes - written->stored_bytes > MOST_UNWRITTEN_BYTES));
}

static void update_after_call(const struct trace_log *log, int64_t at_ns) {
  for (struct destination *d = destinations; d < destinations + DESTINATIONS; d++) {
    if (d->format && is_due(d, log, at_ns)) update(d, log, false);
  }
}

static int64_t cap_bytes_from_environment(void) {
  const char *text = secure_getenv("GEMMSCOPE_TRACE_MIB");
  if (!text || !*text) return TRACE_DEFAULT_CAP_BYTES;
  char *end;
  const long long mib = strtoll(text, &end, 10);
  if (!*end && mib >= 1 && mib <= LARGEST_CAP_MIB) return mib << 20;
  fprintf(stderr, "gemmscope: bad GEMMSCOPE_TRACE_MIB='%.40s': expected 1 to %d\n", text,
          LARGEST_CAP_MIB);
  return TRACE_DEFAULT_CAP_BYTES;
}

void trace_start_from_environment(void) {
  static struct trace_filter filter;  // too large for a small stack
  choose_destinations();
  if (!destinations[TRACE].format && !destinations[STATISTICS].format) return;
  if (!trace_filter_from_environment(&filter)) return;
  const struct trace_settings settings = {
      .filter = &filter,
      .cap_bytes = destinations[TRACE].format ? cap_bytes_from_environment() : 0,
      .events = environment_switch("GEMMSCOPE_COUNTERS") ? &counter_hardware_events : NULL,
  };
  trace_observe(update_after_call);
  if (!trace_start(&settings)) fputs("gemmscope: no memory for tracing\n", stderr);
}

// The parent's hold on its file is not inherited, so there is nothing to unmap.
static void note_fork(void) {
  forked = true;
  for (struct destination *d = destinations; d < destinations + DESTINATIONS; d++) {
    free(d->journal.claim.path);
    d->journal = (struct journal){0};
    d->written = (struct progress){0};
    d->failed = false;
  }
}

__attribute__((constructor)) static void note_load(void) {
  const int callers_errno = errno;
  loaded_ns = clock_ns(CLOCK_REALTIME);
  pthread_atfork(NULL, NULL, note_fork);
  choose_destinations();
  errno = callers_errno;
}

static void write_at_exit(const struct trace_log *log, void *unused) {
  (void)unused;
  const bool wanted = destinations[TRACE].format || destinations[STATISTICS].format;
  if (wanted && log->filtered_calls && !log->calls) {
    fprintf(stderr, "gemmscope: the trace filter matched no call, out of %" PRId64 "\n",
            log->filtered_calls);
  }
  for (struct destination *d = destinations; d < destinations + DESTINATIONS; d++) {
    if (d->format && log->calls) update(d, log, true);
    forget(d);
  }
}

__attribute__((destructor)) static void finish(void) {
  trace_stop();
  if (trace_read(write_at_exit, NULL)) trace_shut_down();
}
