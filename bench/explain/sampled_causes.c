// The causes that the phases of a sampled library show.
#include "bench/explain/ledger.h"

static void charge_threads(struct ledger *ledger, const struct sampled_call *call,
                           double phase_ns) {
  const struct scope *scope = call->scope;
  const double unused_ns = ledger->core_ns - ledger->threads_ns;
  if (scope->on_one_cpu) {
    charge_confinement(ledger);
  } else if (ledger->limits->cores == 1) {
    ledger_charge(ledger, CAUSE_CONFINED, unused_ns, "it was allowed %d threads, but only one core",
                  call->threads_allowed);
  } else {
    ledger_charge(ledger, scope->threads == 1 ? CAUSE_ONE_THREAD : CAUSE_FEW_THREADS, unused_ns,
                  "it was allowed %d threads, and %d did any work", call->threads_allowed,
                  scope->threads);
  }
  const double waiting_ns = phase_ns * scope->shares[PHASE_WAITING];
  ledger_charge(ledger, CAUSE_WAITING, waiting_ns, "%s %s a call spinning or in system calls",
                scope->threads == 1 ? "it spends" : "each thread spends",
                ledger_a_call(ledger, waiting_ns).text);
}

// The next narrower vectors have half the peak.
static void charge_narrow_kernels(struct ledger *ledger, const char *name) {
  const double lost_ns = ledger_take_excess(ledger, ledger->ideal_ns);
  ledger_charge(ledger, CAUSE_NARROW_KERNELS, lost_ns,
                "its %.40s kernels use at most half of this CPU's vector width", name);
}

void find_sampled_losses(const struct sampled_call *call, const struct limits *limits,
                         struct losses *losses) {
  const struct scope *scope = call->scope;
  const double running_ns = call->time_ns * (scope->on_one_cpu ? 1 : scope->threads);
  const double cores =
      limits->cores == 1 ? call->threads_allowed : fmin(call->threads_allowed, limits->cores);
  struct ledger ledger = {.shape = call->shape,
                          .limits = limits,
                          .calls = 1,
                          .threads = scope->threads,
                          .threads_ns = call->time_ns * scope->threads,
                          .core_ns = call->time_ns * fmax(cores, scope->threads),
                          .packing_ns = running_ns * scope->shares[PHASE_PACKING],
                          .losses = losses};
  ledger_open(&ledger, running_ns * scope->shares[PHASE_KERNEL]);
  charge_cured(&ledger);
  charge_threads(&ledger, call, running_ns);
  ledger_charge(&ledger, CAUSE_PACKING, ledger.packing_ns,
                "copying takes %s a call%s%s, against %s of arithmetic at the peak",
                ledger_a_call(&ledger, ledger.packing_ns).text,
                *scope->packer_name ? ", most of all in " : "", scope->packer_name,
                ledger_a_call(&ledger, ledger.ideal_ns).text);
  const double other_ns = running_ns * scope->shares[PHASE_OTHER];
  ledger_charge(&ledger, CAUSE_OVERHEAD, other_ns,
                "%s a call goes to other work, such as choosing a kernel or clearing C",
                ledger_a_call(&ledger, other_ns).text);
  const double rounded = limits->speedups[REMEDY_ROUNDING];
  if (rounded > 1) {
    ledger_charge(&ledger, CAUSE_RAGGED,
                  ledger_take_excess(&ledger, running_ns * (1 - 1 / rounded)),
                  "with its sizes rounded up, the product timed %.2fx as fast", rounded);
  }
  charge_memory(&ledger);
  if (call->narrow_kernel) charge_narrow_kernels(&ledger, call->narrow_kernel);
  charge_subnormals(&ledger, scope->met_subnormals);
  charge_the_rest(&ledger);
}
