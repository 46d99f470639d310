#include "gemm/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "gemmscope.h"
#include "kernels/kernels.h"
#include "pool/affinity.h"
#include "pool/topology.h"
#include "trace/counters.h"
#include "trace/environment.h"

const struct kernel *_Atomic settings_unforced_kernels[TYPE_COUNT];
const struct target *_Atomic settings_targets[TYPE_COUNT];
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

static const char *setting(const char *variable) {
  const char *text = secure_getenv(variable);
  return text && *text ? text : NULL;
}

static const struct isa *isa_from_environment(void) {
  const struct isa *best = kernels_supported(0);
  const char *name = setting("GEMMSCOPE_ISA");
  if (!name) return best;
  const struct isa *isa = kernels_named(name);
  if (isa) return isa;
  fprintf(stderr, "gemmscope: GEMMSCOPE_ISA='%.40s' is not available on this CPU; using %s\n", name,
          best->name);
  return best;
}

static struct label and_name(struct label names, const char *name) {
  return make_label("%s%s%s", names.text, *names.text ? ", " : "", name);
}

static const struct tuning *tuning_from_environment(void) {
  const struct cpu_identity cpu = kernels_cpu();
  const struct tuning *own = tuning_for(cpu.vendor, cpu.family, cpu.model);
  const char *name = setting("GEMMSCOPE_TUNING");
  const struct tuning *tuning = name ? tuning_named(name) : own;
  if (tuning) return tuning;
  struct label names = {""};
  for (int i = 0; tuning_at(i); i++) names = and_name(names, tuning_at(i)->name);
  fprintf(stderr, "gemmscope: bad GEMMSCOPE_TUNING='%.40s': expected one of %s\n", name,
          names.text);
  return own;
}

static enum strategy_kind strategy_from_environment(void) {
  const char *name = setting("GEMMSCOPE_STRATEGY");
  struct label names = {""};
  for (enum strategy_kind kind = 0; name && kind < STRATEGY_ANY; kind++) {
    if (strcasecmp(name, strategy_names[kind]) == 0) return kind;
    names = and_name(names, strategy_names[kind]);
  }
  if (name)
    fprintf(stderr, "gemmscope: bad GEMMSCOPE_STRATEGY='%.40s': expected one of %s\n", name,
            names.text);
  return STRATEGY_ANY;
}

void settings_set_target(const struct target *target) {
  const enum element_type type = target->kernels->type;
  settings_targets[type] = target;
  settings_unforced_kernels[type] =
      target->forced == STRATEGY_ANY ? target->kernels->kernels : NULL;
}

static void load_once(void) {
  const int callers_errno = errno;
  environment_threads = threads_from("GEMMSCOPE_NUM_THREADS");
  if (!environment_threads) openmp_environment_threads = threads_from("OMP_NUM_THREADS");
  trace_start_from_environment();
  static struct target targets[TYPE_COUNT];
  const struct isa *isa = isa_from_environment();
  const struct tuning *tuning = tuning_from_environment();
  const enum strategy_kind forced = strategy_from_environment();
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    targets[type] =
        (struct target){.kernels = kernels_for(isa, type), .tuning = tuning, .forced = forced};
    settings_set_target(&targets[type]);
  }
  errno = callers_errno;
}

void settings_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_once);
}

enum element_type settings_type_of_size(int element_bytes) {
  return element_bytes == sizeof(float)    ? TYPE_F32
         : element_bytes == sizeof(double) ? TYPE_F64
                                           : TYPE_COUNT;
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
      .isa = settings_target(TYPE_F32)->kernels->isa,
      .counters_unavailable = counters_unavailable(&counter_hardware_events),
      .cores = affinity.cores,
      .quota_cores = topology->quota_cores,
      .usable_cores = affinity.usable_cores,
      .l1_bytes = topology->l1_bytes,
      .l2_bytes = topology->l2_bytes,
      .l3_bytes = topology->l3_bytes,
  };
  for (int i = 0; kernels_supported(i); i++)
    machine->supported_isas[i] = kernels_supported(i)->name;
}

double gemmscope_run_fma_loop(int element_bytes, int64_t iterations) {
  const enum element_type type = settings_type_of_size(element_bytes);
  return type == TYPE_COUNT ? 0 : settings_target(type)->kernels->saturate_fma(iterations);
}

double gemmscope_run_peak_loop(gemmscope_type a, gemmscope_type b, int64_t iterations) {
  const enum element_type type = type_of_operands((enum number)a, (enum number)b);
  return type == TYPE_COUNT ? 0 : settings_target(type)->kernels->saturate_fma(iterations);
}

const char *gemmscope_get_tuning(void) { return settings_target(TYPE_F32)->tuning->name; }

const char *gemmscope_version(void) { return GEMMSCOPE_VERSION; }
