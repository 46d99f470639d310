// The main command, as its stages share it: timing, then findings, then traced calls.
#ifndef BENCH_COMMANDS_SESSION_H
#define BENCH_COMMANDS_SESSION_H

#include "bench/commands/commands.h"

struct session {
  const struct options *options;
  struct workload workload;
  struct peers peers;   // the subject first
  struct peer *engine;  // among them, or null
  double seconds_a_shape;
  struct run run;
  FILE *out;
};

// Looks for cliffs and crossovers, times each again, and prints and stores those that hold.
void session_find(struct session *session);

bool session_wants_traces(const struct options *options);

// Makes traced calls of each shape, and writes or explains them.
bool session_trace(struct session *session);

#endif
