#include <errno.h>
#include <gemmscope.h>
#include <signal.h>

#include "bench/commands/commands.h"

static int dispatch(const struct options *options) {
  if (options->help) options_print_help(stdout);
  if (options->version && !options->help) printf("gemmscope %s\n", gemmscope_version());
  if (options->help || options->version) return 0;
  if (!outputs_check(options)) return EXIT_TROUBLE;
  switch (options->command) {
    case COMPARE:
      return command_compare(options);
    case REPORT:
      return command_report(options);
    case EXPLAIN:
      return command_explain(options);
    case RECORD:
      return command_record(options);
    case TRY:
      return command_try(options);
    case INFO:
      return command_info(options);
    default:
      return command_run(options);
  }
}

// A reader that leaves early, such as head, must not cost the run its files. Unlike ignoring the
// signal, a handler is not passed on to programs that bench starts.
static volatile sig_atomic_t reader_left;
static void note_reader_left(int number) { reader_left = number; }

int main(int argc, char **argv) {
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note_reader_left}, NULL);
  struct options options;
  int status = options_parse(argc, argv, &options) ? dispatch(&options) : EXIT_TROUBLE;
  free(options.environment.items);
  progress(NULL);
  if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_left) {
    note("cannot write to standard output: %s", strerror(errno));
    status = EXIT_TROUBLE;
  }
  if (interruption()) {
    // Dying of the signal tells a calling shell to stop too.
    signal(interruption(), SIG_DFL);
    raise(interruption());
  }
  return status;
}
