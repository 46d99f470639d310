// The process in which one library is timed. bench starts it; see protocol.h.
#include <dlfcn.h>
#include <sys/socket.h>

#include "bench/worker/check.h"
#include "bench/worker/library.h"
#include "bench/worker/sampler.h"
#include "bench/worker/threads.h"

enum { MOST_TRACED_CALLS = 200 };

static struct library library;
static struct operands operands;
static call_loop *multiply;

// Calls until the time is up, in batches large enough to hide the clock. Returns the mean.
static double call_for(int64_t duration_ns) {
  const int64_t start_ns = now_ns();
  int64_t calls = 0;
  int64_t elapsed_ns = 0;
  for (int64_t batch = 1; batch > 0;) {
    multiply(&operands, batch);
    calls += batch;
    elapsed_ns = now_ns() - start_ns + 1;
    const int64_t fit = (duration_ns - elapsed_ns) * calls / elapsed_ns;
    batch = fit < 8 * calls ? fit : 8 * calls;
  }
  return (double)elapsed_ns / (double)calls;
}

static void warm_up(const void *request) { call_for(((const struct request *)request)->warm_ns); }

static bool succeeded(const char *problem, struct reply *reply) {
  if (problem) snprintf(reply->problem, sizeof reply->problem, "%s", problem);
  return !problem;
}

static bool load(const struct request *request, struct reply *reply) {
  static const struct caller *const callers[] = {[INTERFACE_BLAS] = &blas_caller,
                                                 [INTERFACE_ONEDNN] = &onednn_caller,
                                                 [INTERFACE_ONEDNN_MATMUL] = &onednn_matmul_caller,
                                                 [INTERFACE_LIBXSMM] = &libxsmm_caller};
  library = (struct library){.handle = dlopen(request->path, RTLD_NOW | RTLD_LOCAL),
                             .caller = callers[request->interface],
                             .prefix = "",
                             .suffix = ""};
  return succeeded(library.handle ? library.caller->open(&library) : dlerror(), reply);
}

static bool prepare(const struct request *request, struct reply *reply) {
  operands_destroy(&operands);
  if (!operands_create(&operands, &request->operands))
    return succeeded("no memory for the operands", reply);
  reply->declined = !succeeded(library.caller->prepare(&library, &operands, &multiply), reply);
  return !reply->declined;
}

static bool verify(struct reply *reply) {
  struct operands one = operands;  // without rotation
  one.copies = 1;
  check_reset_dst(&one);
  const int64_t start_ns = now_ns();
  multiply(&one, 1);
  reply->call_ns = (double)(now_ns() - start_ns);
  const struct label problem = check_dst(&one);
  return succeeded(*problem.text ? problem.text : NULL, reply);
}

// Threads that come and go within a call show only in the process's CPU time.
static bool time_calls(const struct request *request, struct reply *reply) {
  if (request->warm_ns) with_threads_apart(warm_up, request);
  struct thread_times before = threads_read_times();
  reply->call_ns = call_for(request->run_ns);
  const struct thread_usage usage = threads_usage_since(&before);
  reply->cpu_ns = usage.cores * reply->call_ns;
  free(before.items);
  reply->threads_used = (int)fmax(usage.used, floor(usage.cores + 0.7));
  reply->waiting_share = usage.waiting_share;
  return true;
}

static bool trace(const struct request *request) {
  any_function *start = library_function(&library, "gemmscope_trace_start");
  any_function *write = library_function(&library, "gemmscope_trace_write");
  if (!start || !write) return false;
  const double call_ns = call_for(request->warm_ns);
  const int64_t calls = 3 + (int64_t)((double)request->run_ns / call_ns);
  if (((int (*)(const void *))start)(NULL) != 0) return false;
  multiply(&operands, calls < MOST_TRACED_CALLS ? calls : MOST_TRACED_CALLS);
  return ((int (*)(const char *))write)(request->path) == 0;
}

static void multiply_operands(int64_t calls) { multiply(&operands, calls); }

static bool sample(const struct request *request, struct reply *reply) {
  multiply_operands(1);  // which starts the library's threads
  if (request->call_ns < (double)request->warm_ns) with_threads_apart(warm_up, request);
  return succeeded(sampler_run(multiply_operands, request, &reply->sampling), reply);
}

static bool serve(const struct request *request, struct reply *reply) {
  switch (request->kind) {
    case REQUEST_LOAD:
      return load(request, reply);
    case REQUEST_IDENTIFY:
      library_identify(&library, &reply->identity);
      return true;
    case REQUEST_SETTLE:
      threads_settle();
      return true;
    case REQUEST_PREPARE:
      return prepare(request, reply);
    case REQUEST_VERIFY:
      return verify(reply);
    case REQUEST_TIME:
      return time_calls(request, reply);
    case REQUEST_TRACE:
      return trace(request);
    case REQUEST_SAMPLE:
      return sample(request, reply);
  }
  return false;
}

int main(void) {
  struct request request;
  while (recv(WORKER_SOCKET, &request, sizeof request, 0) == sizeof request) {
    struct reply reply = {0};
    reply.ok = serve(&request, &reply);
    send(WORKER_SOCKET, &reply, sizeof reply, MSG_NOSIGNAL);
  }
  return EXIT_TROUBLE;  // bench kills its workers, so it is gone or was never there
}
