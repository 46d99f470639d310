// Starting threads in a process that is not ours.
#ifndef POOL_THREADS_H
#define POOL_THREADS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

static inline bool thread_is_main(void) { return gettid() == getpid(); }

// The thread takes none of the host's signals, but for those that its own instructions raise: a
// host may resolve page faults in a handler, and a blocked fault kills the process.
// It can be profiled if its creator can.
static inline bool thread_start_quietly(pthread_t *thread, const pthread_attr_t *attributes,
                                        void *(*body)(void *), void *argument) {
  static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  sigset_t blocked;
  sigset_t callers;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++) {
    sigdelset(&blocked, synchronous[i]);
  }
  pthread_sigmask(SIG_SETMASK, NULL, &callers);
  if (!sigismember(&callers, SIGPROF)) sigdelset(&blocked, SIGPROF);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  const bool started = pthread_create(thread, attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &callers, NULL);
  return started;
}

#endif
