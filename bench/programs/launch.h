// One run of a user's program, out of sight and timed. It leaves no process behind.
#ifndef BENCH_PROGRAMS_LAUNCH_H
#define BENCH_PROGRAMS_LAUNCH_H

#include "bench/support/text.h"

struct program_run {
  double wall_ns;
  const char *failure;      // "exited with status 3", or null; kept
  const char *last_output;  // of a failure; kept
};

// Whether each run reads standard input from its start, as it can from a file. If not, it is empty.
bool program_gets_input(void);

// `settings` are VARIABLE=VALUE. With a limit above 0, a run that takes longer has failed. One that
// Ctrl-C ends has too.
struct program_run program_run(char *const *argv, const struct texts *settings, double limit_ns);

#endif
