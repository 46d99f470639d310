// Gets each library its best kernels, and finds the settings that bear on its speed.
#ifndef BENCH_TIMING_FAIRNESS_H
#define BENCH_TIMING_FAIRNESS_H

#include "bench/timing/peers.h"

// Whether its kernel uses narrower vectors than this CPU has.
bool peer_kernel_is_narrow(const struct peer *peer);

// If it chose narrow kernels by itself, and its widest give right results here, it is set to those.
void peer_widen_kernels(struct peer *peer);

// Whether it passes the check on a few small products.
bool peer_computes_rightly(struct peer *peer);

// Whether --env, or bench, has set that variable for it.
bool peer_sets(const struct peer *peer, const char *variable);

// The user's variables that reach it and that it reads, as VARIABLE=VALUE. The caller frees
// `items`.
struct texts peer_users_settings(const struct peer *peer);

#endif
