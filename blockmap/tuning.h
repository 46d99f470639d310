// What differs from one family of cores to the next. A table steers packing, prefetching, panels
// and threads, and never the order of sums. Costs are in cycles.
#ifndef BLOCKMAP_TUNING_H
#define BLOCKMAP_TUNING_H

#include <stdbool.h>

#include "call/sizes.h"

struct cache_costs {
  // What an operand can count on, which is less than the core has.
  double l1_bytes, l2_bytes;
  // An lhs that many strips read is packed from here, since it may start off a cache line.
  double in_place_lhs_bytes;
  double far_bytes_a_cycle;  // beyond L2
  double copy_cycles_a_vector, transpose_cycles_a_vector;
  double past_l1_transpose_surcharge;  // as a share of that, for a real lhs that outgrows L1
  // From here an rhs is used by some fifteen panels, and by a block wide enough to pack it for.
  int many_panels_rows, wide_cols;
  double panel_share_of_l2;  // the rest is left to the rhs and dst passing through
  // Short panels, as packing by first use makes, read a slab of the rhs again and again. That pays
  // while the slab is at most this large, and a dst that is wider than deep at most that.
  double short_panel_rhs_bytes, swept_dst_bytes;
  int strided_rhs_rows;  // so few use a transposed rhs too seldom to pay for packing it
};

struct thread_costs {
  // Handing work to a spinning worker and collecting it moves several cache lines between cores.
  double cycles_a_thread;
  // A sleeping worker takes some 50 us to arrive, and its wake-up costs the caller a system call.
  double cycles_worth_waking;
  double block_cycles;  // beyond its work: a contended cache line, and cold prefetchers
  // A cut through the rows splits a prefetch stream in every column of dst. Unless the columns are
  // whole cache lines, two threads also write one line there.
  double row_cut_cycles_a_column, shared_line_cycles;
};

// CPUID's display family and a range of its models.
struct cpu_models {
  const char *vendor;
  int family, first_model, last_model;
};

enum { TUNING_MOST_RANGES = 10 };

struct tuning {
  const char *name;
  struct cpu_models cpus[TUNING_MOST_RANGES];
  struct cache_costs cache;
  struct thread_costs threads;
  // Up to these sizes, a streamed lhs and the dst of shallow tiles that were just used arrive in
  // time by themselves.
  double unaided_stream_bytes, unaided_dst_bytes;
  int unaided_dot_cols;       // so few read fast enough to keep the hardware prefetcher busy
  bool spreads_dst_prefetch;  // over a shallow tile's steps, since a burst would stall it
  bool prefetches_into_l1;    // or else dot products aim at L2, and copies past it
};

// The costs that settle the order of sums on every CPU, for kernels with vectors this wide.
const struct cache_costs *tuning_nominal_costs(int vector_bytes);

// Null past the last. The first that matches is the CPU's, and the last matches any.
const struct tuning *tuning_at(int index);
const struct tuning *tuning_for(const char *vendor, int family, int model);
const struct tuning *tuning_named(const char *name);  // null if there is none

#endif
