// A library loaded into this process, and the ways of calling one.
#ifndef BENCH_WORKER_LIBRARY_H
#define BENCH_WORKER_LIBRARY_H

#include "bench/worker/operands.h"
#include "pool/loader.h"

struct library {
  void *handle;
  const struct caller *caller;
  any_function *multiply[TYPE_COUNT];  // or what makes a kernel; null for a type that it lacks
  const char *prefix, *suffix;         // of its names
};

// Each keeps what it has prepared to itself. The first two return null, or why not.
struct caller {
  const char *(*open)(struct library *library);
  const char *(*prepare)(const struct library *library, const struct operands *operands);
  void (*multiply)(const struct library *library, struct operands *operands, int64_t calls);
};

extern const struct caller blas_caller, onednn_caller, onednn_matmul_caller, libxsmm_caller;

// Null if the library does not export it.
static inline any_function *library_function(const struct library *library, const char *name) {
  return as_function(loader_symbol(library->handle, name));
}

void library_identify(const struct library *library, struct library_identity *identity);

#endif
