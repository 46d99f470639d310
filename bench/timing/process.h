// A worker process, seen from bench. It runs only while it serves a request, and is stopped
// otherwise, so that its spinning threads take nothing from the library being timed.
#ifndef BENCH_TIMING_PROCESS_H
#define BENCH_TIMING_PROCESS_H

#include <sys/types.h>

#include "bench/support/text.h"
#include "bench/worker/protocol.h"

enum outcome {
  OUTCOME_OK,
  OUTCOME_DECLINED,
  OUTCOME_WRONG,
  OUTCOME_FAILED,
  OUTCOME_HUNG,
  OUTCOME_INTERRUPTED
};

// How to load a library.
struct launch {
  const char *path;  // kept
  enum interface interface;
  struct texts environment;  // VARIABLE=VALUE, over bench's own and the thread counts
  bool is_quiet;             // its output is thrown away, for a setting that may be refused
};

struct process {
  pid_t pid;  // 0 when there is none
  int socket;
};

// Starts a worker and loads the library. On any outcome but OK, the reply says what went wrong.
enum outcome process_start(struct process *process, const struct launch *launch, int threads,
                           struct reply *reply);
enum outcome process_ask(struct process *process, const struct request *request, double timeout_s,
                         struct reply *reply);

// Starts a worker, prepares these operands and makes a request that has its `call_ns`. The process
// must be ended either way.
enum outcome process_ask_afresh(struct process *process, const struct launch *launch, int threads,
                                const struct operand_spec *operands, const struct request *request,
                                struct reply *reply);
void process_end(struct process *process);

// Whether a worker gets this variable as bench inherited it.
bool process_inherits(const char *variable);

#endif
