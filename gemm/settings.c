#include "gemm/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gemmscope.h"
#include "pool/affinity.h"
#include "pool/topology.h"
#include "trace/counters.h"
#include "trace/environment.h"

const struct kernel_pair *_Atomic settings_chosen_kernels;
static int environment_threads, openmp_environment_threads;
static atomic_int chosen_threads;

// 0 if unset or bad. OMP_NUM_THREADS may be a list, whose first number is for the outer level.
static int threads_from(const char *variable) {
  const char *text = secure_getenv(variable);
  if (!text || !*text) return 0;
  char *end;
  const long threads = strtol(text, &end, 10);
  end += strspn(end, " \t\r");
  if (threads >= 1 && (!*end || *end == ',')) {
    return threads < POOL_MAX_THREADS ? (int)threads : POOL_MAX_THREADS;
  }
  fprintf(stderr, "gemmscope: bad %s='%.40s': expected a number from 1 up\n", variable, text);
  return 0;
}

static const struct kernel_pair *kernels_from_environment(void) {
  const struct kernel_pair *best = kernels_supported(0);
  const char *isa = secure_getenv("GEMMSCOPE_ISA");
  if (!isa || !*isa) return best;
  const struct kernel_pair *named = kernels_named(isa);
  if (named) return named;
  fprintf(stderr, "gemmscope: GEMMSCOPE_ISA='%.40s' is not available on this CPU; using %s\n", isa,
          best->f32->isa);
  return best;
}

static void load_once(void) {
  const int callers_errno = errno;
  environment_threads = threads_from("GEMMSCOPE_NUM_THREADS");
  if (!environment_threads) openmp_environment_threads = threads_from("OMP_NUM_THREADS");
  trace_start_from_environment();
  atomic_store(&settings_chosen_kernels, kernels_from_environment());
  errno = callers_errno;
}

const struct kernel_pair *settings_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_once);
  return atomic_load(&settings_chosen_kernels);
}

gemmscope_status gemmscope_set_num_threads(int threads) {
  if (threads < 0 || threads > POOL_MAX_THREADS) return GEMMSCOPE_BAD_THREADS;
  atomic_store_explicit(&chosen_threads, threads, memory_order_relaxed);
  return GEMMSCOPE_OK;
}

struct pool_request settings_request(struct call_origin origin) {
  const int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
  return (struct pool_request){.origin = origin,
                               .useful_threads = POOL_MAX_THREADS,
                               .chosen_threads = chosen ? chosen : environment_threads,
                               .default_threads = openmp_environment_threads};
}

int gemmscope_get_num_threads(void) {
  settings_load();
  const struct pool_request request =
      settings_request((struct call_origin){.site = __builtin_return_address(0)});
  return request.chosen_threads ? request.chosen_threads : pool_thread_limit(&request);
}

void gemmscope_get_machine(gemmscope_machine *machine) {
  _Static_assert(sizeof machine->supported_isas / sizeof(char *) > KERNELS_MOST_ISAS,
                 "callers allocate this struct, so a new feature belongs to an existing entry");
  const struct topology *topology = topology_get();
  const struct affinity affinity = affinity_now(NULL);
  *machine = (gemmscope_machine){
      .isa = settings_load()->f32->isa,
      .counters_unavailable = counters_unavailable(&counter_hardware_events),
      .cores = affinity.cores,
      .quota_cores = topology->quota_cores,
      .usable_cores = affinity.usable_cores,
      .l1_bytes = topology->l1_bytes,
      .l2_bytes = topology->l2_bytes,
      .l3_bytes = topology->l3_bytes,
  };
  for (int i = 0; kernels_supported(i); i++)
    machine->supported_isas[i] = kernels_supported(i)->f32->isa;
}

double gemmscope_run_fma_loop(int element_bytes, int64_t iterations) {
  return settings_kernels(element_bytes)->saturate_fma(iterations);
}

const char *gemmscope_version(void) { return GEMMSCOPE_VERSION; }
