// What bench and a worker say to each other: one request, then one reply, over a socket.
// A worker holds one library, and no other copy of the engine.
#ifndef BENCH_WORKER_PROTOCOL_H
#define BENCH_WORKER_PROTOCOL_H

#include <limits.h>

#include "call/call.h"

enum { WORKER_SOCKET = 3 };

// The way that a library is called.
enum interface { INTERFACE_BLAS, INTERFACE_ONEDNN, INTERFACE_ONEDNN_MATMUL, INTERFACE_LIBXSMM };

enum request_kind {
  REQUEST_LOAD,      // the library at `path`
  REQUEST_IDENTIFY,  // say what it is
  REQUEST_SETTLE,    // wait until the threads that it started have gone to sleep
  REQUEST_PREPARE,   // operands for `call`, which the library may decline
  REQUEST_VERIFY,    // one call, checked against a reference
  REQUEST_TIME,      // warm up for `warm_ns`, then call for about `run_ns`
  REQUEST_TRACE,     // the same, but traced into `path`
  REQUEST_SAMPLE,    // the same, but sampled into `path`: the samples, then pages of code
};

struct operand_spec {
  struct call call;
  int64_t offset;        // elements from a page boundary to each matrix
  int64_t rotate_bytes;  // there are enough copies to fill this
  // Every element is 1 or -1, so that any order of sums is exact, or an integer's least or most.
  bool is_extreme;
};

struct request {
  enum request_kind kind;
  enum interface interface;
  struct operand_spec operands;
  int64_t warm_ns, run_ns;
  double call_ns;  // as timed before, for tracing and sampling
  char path[PATH_MAX];
};

enum maker {
  MAKER_OTHER,
  MAKER_GEMMSCOPE,
  MAKER_OPENBLAS,
  MAKER_BLIS,
  MAKER_MKL,
  MAKER_ONEDNN,
  MAKER_LIBXSMM,
  MAKER_COUNT
};

struct library_identity {
  char file[1024];       // that the multiply is in
  char core_file[1024];  // that its kernels are in, which a thin wrapper is not
  struct label version, kernel;
  enum maker maker;
  bool has[ROUTINE_COUNT][TYPE_COUNT];
  bool uses_openmp;
  bool reads_64_bits;  // under the usual names
};

static inline bool library_has(const struct library_identity *identity, const struct call *call) {
  return identity->has[call->routine][call->type];
}

struct sample {
  uint64_t address;
  int64_t since_call_ns;
  int32_t thread, cpu;  // thread 0 is the caller
};

enum { CODE_PAGE_BYTES = 4096 };

struct code_page {
  uint64_t address;
  uint8_t bytes[CODE_PAGE_BYTES];
};

struct sampling {
  int64_t samples, pages;
  double call_ns;
  uint64_t clock_code;  // where the system's code for reading the time starts
  bool in_order;        // the calls were long enough for `since_call_ns` to mean something
  bool met_subnormals;
};

struct reply {
  bool ok, declined;
  char problem[256];
  double call_ns, cpu_ns;  // for one call
  int threads_used;
  double waiting_share;  // of those threads' time, spent ready to run but with no core
  struct library_identity identity;
  struct sampling sampling;
};

#endif
