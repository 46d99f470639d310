// Finds where the recorder sends a call. Thread-safe.
#ifndef BENCH_RECORD_FORWARD_H
#define BENCH_RECORD_FORWARD_H

#include "pool/host.h"
#include "pool/loader.h"

// The function that the call would have reached. A program may call a BLAS only because it found
// the recorder's name, and then this is the engine's. Null, after a message, if there is neither.
any_function *forward_target(struct call_origin origin);

#endif
