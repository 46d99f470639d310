// The program around the engine, built once for each kind: with no threads of its own, with an
// OpenMP team, and with OpenBLAS's pool.
#ifndef TESTS_GUEST_HOST_H
#define TESTS_GUEST_HOST_H

// What a trace should name.
extern const char host_provider[];

// Null where the host has no limit or no threads.
extern void (*const host_set_limit)(int threads);
extern void (*const host_on_each_thread)(int threads, void (*body)(void));

// Some threaded work of the host's own, checked.
void host_work(void);

#endif
