// The table that recorded processes count their calls in. It is a file that all of them map, so
// what is counted survives a crash or an _exit, and needs no lock that a dying process could hold.
#ifndef BENCH_RECORD_TALLY_H
#define BENCH_RECORD_TALLY_H

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "call/call.h"

#define TALLY_VARIABLE "GEMMSCOPE_RECORD_TALLY"
#define ENGINE_VARIABLE "GEMMSCOPE_RECORD_ENGINE"

enum { TALLY_MOST_SHAPES = 100000, TALLY_SLOTS = 1 << 18, TALLY_MOST_SITES = 255 };
enum other_call { OTHER_EMPTY, OTHER_UNLISTED, OTHER_HUGE, OTHER_KINDS };

// Libraries that multiply by kernels of their own, where no recorder sees it:
// X(part of a file's name or a /folder/, what it is, how to see its products)
#define OWN_KERNELS(X)                                                                          \
  X("libtorch_cpu", "PyTorch, for convolutions, low precision and small products", ONEDNN_LOG)  \
  X("libdnnl", "oneDNN", ONEDNN_LOG)                                                            \
  X("libtensorflow", "TensorFlow", "set TF_ENABLE_ONEDNN_OPTS=1; " ONEDNN_LOG)                  \
  X("libmkl_", "MKL, inside its LAPACK",                                                        \
    "run with MKL_VERBOSE=1, and give the output to --shapes")                                  \
  X("openblas", "OpenBLAS, inside its LU, Cholesky and triangular solves",                      \
    "bench try times those")                                                                    \
  X("libxsmm", "LIBXSMM", "run with LIBXSMM_VERBOSE=1")                                         \
  X("onnxruntime", "ONNX Runtime", "turn on its enable_profiling")                              \
  X("/jaxlib/", "JAX's XLA", "use jax.profiler")                                                \
  X("libopenvino", "OpenVINO", ONEDNN_LOG)                                                      \
  X("libggml", "ggml", "use perf")                                                              \
  X("XNNPACK", "XNNPACK", "use perf")                                                           \
  X("libcublas", "cuBLAS, on a GPU", "run with CUBLAS_LOGINFO_DBG=1 CUBLAS_LOGDEST_DBG=stderr") \
  X("librocblas", "rocBLAS, on a GPU", "run with ROCBLAS_LAYER=4")
#define ONEDNN_LOG "run with ONEDNN_VERBOSE=1, and give the output to --shapes"

struct call_count {
  _Atomic int64_t calls, total_ns;
};

// A place in the program that calls a BLAS, and the library that such calls reach.
struct tally_site {
  atomic_bool is_filled;
  uint64_t address;  // within its file
  char caller[PATH_MAX], library[PATH_MAX], routine[64];
};

// What a row stands for. It has no padding.
struct tally_key {
  struct call call;  // with the kinds of its scalars
  int16_t threads;   // that the library was allowed; 0 if it does not say
  int16_t team;      // of the parallel region that the call came from; else 0
  int32_t site;      // an index plus 1; 0 past the limit
};

// Two processes that meet a new shape at once may each fill a row. The reader adds them up.
struct tally_row {
  alignas(64) struct tally_key key;
  struct call_count count;
  float alpha, beta;                  // of the first call
  _Atomic uint32_t misaligned_calls;  // whose largest matrix started off a cache line
  _Atomic uint32_t misaligned_bytes;  // in one of those
};

// All zeros is an empty one.
struct tally {
  _Atomic int processes;
  _Atomic uint32_t own_kernels;            // a bit for each of OWN_KERNELS that was loaded
  _Atomic uint32_t row_count, site_count;  // which may pass their limits
  struct call_count others[OTHER_KINDS];
  struct tally_site sites[TALLY_MOST_SITES];
  _Atomic uint32_t slots[TALLY_SLOTS];  // a row's index plus 1, once it is filled
  struct tally_row rows[TALLY_MOST_SHAPES];
};

#endif
