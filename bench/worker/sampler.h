// Samples every thread of this process while it repeats one call, with timers and SIGPROF, which
// need no privilege. For one use in a process.
#ifndef BENCH_WORKER_SAMPLER_H
#define BENCH_WORKER_SAMPLER_H

#include "bench/worker/protocol.h"

// Writes the samples, and then the code around them, to the request's path. Returns null, or why
// the samples would not be the truth.
const char *sampler_run(void (*call)(int64_t times), const struct request *request,
                        struct sampling *sampling);

#endif
