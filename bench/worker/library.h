// A library loaded into this process, and the ways of calling one.
#ifndef BENCH_WORKER_LIBRARY_H
#define BENCH_WORKER_LIBRARY_H

#include "bench/worker/operands.h"
#include "pool/loader.h"

struct library {
  void *handle;
  const struct caller *caller;
  // Or what makes a kernel. Null for what it lacks.
  any_function *multiply[ROUTINE_COUNT][TYPE_COUNT];
  const char *prefix, *suffix;  // of its names
};

// Makes so many calls, as they were last prepared.
typedef void call_loop(struct operands *operands, int64_t calls);

// Each keeps what it has prepared to itself. Both return null, or why not.
struct caller {
  const char *(*open)(struct library *library);
  const char *(*prepare)(const struct library *library, struct operands *operands,
                         call_loop **loop);
};

extern const struct caller blas_caller, onednn_caller, onednn_matmul_caller, libxsmm_caller;

// What a library with BLAS's names may have beside them. Each fills in what those leave out, and
// prepares only calls that they cannot make, or make as well; for any other it leaves `loop` null.
extern const struct caller native_extras, mkl_extras;

// Null if the library does not export it.
static inline any_function *library_function(const struct library *library, const char *name) {
  return as_function(loader_symbol(library->handle, name));
}

void library_identify(const struct library *library, struct library_identity *identity);

#endif
