#include "bench/explain/ledger.h"

#define CAUSE_STYLE(ID, ...) {__VA_ARGS__},
const struct cause_style cause_styles[CAUSE_COUNT] = {CAUSES(CAUSE_STYLE)};

static const double smallest_share = 0.05;

// Good kernels fall this far short of the peak, in loop edges and cache misses.
static const double usual_kernel_shortfall = 0.15;

// Bytes that need less of a call than this are not what holds it up.
static const double least_memory_bound_share = 0.35;

// "lda", "ldb" or "ldc" if that puts all of a matrix's lines in the same cache sets; else null.
static const char *aliasing_dimension(const struct call *call) {
  enum { ALIASING_BYTES = 2048, CACHE_WAYS = 8 };
  for (enum side m = LHS; m < MATRICES; m++) {
    const bool aliases = call->leading[m] * call_bytes(call, m) % ALIASING_BYTES == 0;
    if (aliases && call_storage(call, m).lines > CACHE_WAYS) return leading_names[m];
  }
  return NULL;
}

static bool has_misaligned_lines(const struct call *call) {
  for (enum side m = LHS; m < MATRICES; m++) {
    const bool off = call->leading[m] * call_bytes(call, m) % CACHE_LINE_BYTES != 0;
    if (off && call_storage(call, m).lines > 1 && call_storage(call, m).length > 1) return true;
  }
  return false;
}

void ledger_open(struct ledger *ledger, double kernel_ns) {
  ledger->ideal_ns =
      ledger->calls * call_operations(&ledger->shape->call) / ledger->limits->peak_gflops;
  ledger->excess_ns = fmax(kernel_ns - ledger->ideal_ns, 0);
  ledger->losses->count = 0;
}

void ledger_charge(struct ledger *ledger, enum cause cause, double lost_ns, const char *evidence,
                   ...) {
  const double share = lost_ns / ledger->core_ns;
  if (!(share >= smallest_share)) return;
  struct loss *losses = ledger->losses->items;
  size_t at = ledger->losses->count++;
  for (; at > 0 && losses[at - 1].share < share; at--) losses[at] = losses[at - 1];
  losses[at] = (struct loss){.cause = cause, .share = share};
  va_list arguments;
  va_start(arguments, evidence);
  vsnprintf(losses[at].evidence, sizeof losses[at].evidence, evidence, arguments);
  va_end(arguments);
}

static double take(double *left_ns, double wanted_ns) {
  const double taken_ns = fmax(fmin(wanted_ns, *left_ns), 0);
  *left_ns -= taken_ns;
  return taken_ns;
}

double ledger_take_excess(struct ledger *ledger, double wanted_ns) {
  return take(&ledger->excess_ns, wanted_ns);
}

struct label ledger_a_call(const struct ledger *ledger, double total_ns) {
  return time_label(ledger->limits->unit, fmax(total_ns, 0) / ledger->calls / ledger->threads);
}

static double take_cured(struct ledger *ledger, double speedup) {
  const double saved_ns = ledger->threads_ns * (1 - 1 / speedup);
  const double from_kernel_ns = ledger_take_excess(ledger, saved_ns);
  return from_kernel_ns + take(&ledger->packing_ns, saved_ns - from_kernel_ns);
}

void charge_cured(struct ledger *ledger) {
  const struct call *call = &ledger->shape->call;
  const double aligned = ledger->limits->speedups[REMEDY_ALIGNMENT];
  const double padded = ledger->limits->speedups[REMEDY_PADDING];
  const bool padding_aligns = !aliasing_dimension(call) && has_misaligned_lines(call);
  if (aligned > 1) {
    ledger_charge(ledger, CAUSE_MISALIGNED, take_cured(ledger, aligned),
                  "the matrices start off a cache line, and aligned ones timed %.2fx as fast",
                  aligned);
  } else if (padded > 1 && padding_aligns) {
    ledger_charge(
        ledger, CAUSE_MISALIGNED, take_cured(ledger, padded),
        "the leading dimensions are not whole cache lines, and padded ones timed %.2fx as fast",
        padded);
  }
  if (padded > 1 && !padding_aligns) {
    ledger_charge(ledger, CAUSE_ALIASING, take_cured(ledger, padded),
                  "the leading dimensions crowd lines into a few cache sets, and padded ones timed "
                  "%.2fx as fast",
                  padded);
  }
}

void charge_confinement(struct ledger *ledger) {
  ledger_charge(ledger, CAUSE_CONFINED, ledger->threads_ns * (1 - 1.0 / ledger->threads),
                "its %d threads take turns on one core", ledger->threads);
}

void charge_memory(struct ledger *ledger) {
  const double bytes = compulsory_bytes(&ledger->shape->call);
  const double bandwidth = ledger->limits->bandwidth;
  const double floor_ns = bandwidth > 0 ? ledger->calls * ledger->threads * bytes / bandwidth : 0;
  if (floor_ns < least_memory_bound_share * ledger->threads_ns || floor_ns < ledger->ideal_ns / 2)
    return;
  // Transfers that outlast the arithmetic explain up to twice their time at the best bandwidth.
  const double lost_ns =
      ledger_take_excess(ledger, floor_ns > ledger->ideal_ns ? 2 * floor_ns : floor_ns);
  ledger_charge(ledger, CAUSE_MEMORY, lost_ns,
                "moving %s takes %s at the measured %.1f GB/s, and the arithmetic %s",
                bytes_label(bytes).text, ledger_a_call(ledger, floor_ns).text, bandwidth,
                ledger_a_call(ledger, ledger->ideal_ns).text);
}

// Some CPUs take them at full speed, so the flags blame only a kernel that is slower than noise
// makes it.
void charge_subnormals(struct ledger *ledger, double share) {
  static const double least_excess = 2.5;
  if (ledger->excess_ns < least_excess * ledger->ideal_ns) return;
  const double lost_ns = ledger_take_excess(ledger, share * ledger->excess_ns);
  ledger_charge(ledger, CAUSE_SUBNORMALS, lost_ns,
                "the floating-point flags show them in %.0f%% of the time, and tiles take %s a "
                "call more than the peak allows",
                100 * share, ledger_a_call(ledger, lost_ns).text);
}

void charge_the_rest(struct ledger *ledger) {
  const char *dimension = aliasing_dimension(&ledger->shape->call);
  const struct label excess = ledger_a_call(ledger, ledger->excess_ns);
  if (dimension && ledger->limits->speedups[REMEDY_PADDING] == 0 &&
      ledger->excess_ns > 2 * usual_kernel_shortfall * ledger->ideal_ns) {
    ledger_charge(ledger, CAUSE_ALIASING, ledger->excess_ns,
                  "likely, since %s is a multiple of 2 KiB and nothing else explains %s of kernel "
                  "time a call",
                  dimension, excess.text);
  } else if (ledger->excess_ns > usual_kernel_shortfall * ledger->ideal_ns) {
    ledger_charge(ledger, CAUSE_BELOW_PEAK, ledger->excess_ns,
                  "tiles take %s a call more than the peak allows, with no other cause measured",
                  excess.text);
  }
}
