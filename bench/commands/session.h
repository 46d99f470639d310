// The main command, as its stages share it: timing, then findings, then explanations.
#ifndef BENCH_COMMANDS_SESSION_H
#define BENCH_COMMANDS_SESSION_H

#include "bench/commands/commands.h"
#include "bench/results/profile.h"
#include "bench/support/files.h"

struct session {
  const struct options *options;
  struct workload workload;
  struct peers peers;   // the subject first
  struct peer *engine;  // among them, or null
  double seconds_a_shape;
  struct run run;
  FILE *out;
};

// For timing one shape.
double session_seconds(const struct session *session, const struct shape *shape);

// Whether it is the library that the shapes were recorded with.
bool session_is_recorded(const struct session *session, const struct peer *peer);

// If the shapes are a recording, adds the sentences that say what their results mean for it.
void session_hold_against_recording(struct session *session);

// Looks for cliffs and crossovers, times each again, and prints and stores those that hold.
void session_find(struct session *session);

// Does what --explain, --trace, --counters and the tracer's variables ask for.
bool session_explain(struct session *session);

// Null for a trace that only the engine can write: ruy text.
file_writer *trace_writer_for(const char *path);

// All zeros is an empty one, and stays so if no result had a call to trace.
struct engine_traces {
  char *picture, *chrome;  // as the tracer writes them
  struct profile profile;
  const struct call_group **groups;  // for each result; null where it has none
};

// Makes traced calls of each shape, and gives each result its breakdown.
bool session_trace(struct session *session, struct engine_traces *traces);
bool session_write_trace(const char *path);
void engine_traces_free(struct engine_traces *traces);

#endif
