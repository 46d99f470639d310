// The time of the cores that some calls could have used, less what has been given a cause so far.
// It also has the rules that hold for any library.
#ifndef BENCH_EXPLAIN_LEDGER_H
#define BENCH_EXPLAIN_LEDGER_H

#include "bench/explain/causes.h"

// Times are summed over the calls and their threads.
struct ledger {
  const struct shape *shape;
  const struct limits *limits;
  double calls;
  int threads;
  double threads_ns;  // of the threads that were used
  double core_ns;     // the whole that shares are taken of
  double ideal_ns;    // the multiply-adds at the peak
  double excess_ns;   // kernel time past that, and still unexplained
  double packing_ns;  // still unexplained
  struct losses *losses;
};

// Needs all else but `ideal_ns`.
void ledger_open(struct ledger *ledger, double kernel_ns);

// Lists a loss, if it is large enough.
void ledger_charge(struct ledger *ledger, enum cause cause, double lost_ns, const char *evidence,
                   ...) PRINTF_LIKE(4);

// As much of that as is left.
double ledger_take_excess(struct ledger *ledger, double wanted_ns);

// A total as the time that it adds to one call, in the unit of the whole explanation.
struct label ledger_a_call(const struct ledger *ledger, double total_ns);

// What alignment or padding was seen to cure. It comes first, since it is the surest.
void charge_cured(struct ledger *ledger);
void charge_confinement(struct ledger *ledger);
void charge_memory(struct ledger *ledger);

// `share` is that of the time whose calls raised the flags.
void charge_subnormals(struct ledger *ledger, double share);

// What is left of the kernel's time: likely aliasing, if padding was not tried, or no known cause.
void charge_the_rest(struct ledger *ledger);

#endif
