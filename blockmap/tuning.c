#include "blockmap/tuning.h"

#include <string.h>
#include <strings.h>

// Measured on Zen 3, and checked on Zen 5.
#define CACHE(...)                                                                             \
  {                                                                                            \
    .l1_bytes = 32 << 10, .l2_bytes = 512 << 10, .far_bytes_a_cycle = 12,                      \
    .copy_cycles_a_vector = 1.5, .transpose_cycles_a_vector = 2.2, .many_panels_rows = 1536,   \
    .wide_cols = 512, .swept_dst_bytes = 512 << 10, .panel_share_of_l2 = 7.0 / 16, __VA_ARGS__ \
  }
#define ZEN3_CACHE CACHE(.in_place_lhs_bytes = 64 << 10)
#define ZEN5_CACHE                                                          \
  CACHE(.in_place_lhs_bytes = 64 << 10, .short_panel_rhs_bytes = 400 << 10, \
        .strided_rhs_rows = 512, .past_l1_transpose_surcharge = 0.4)
// On Ice Lake short panels won too, and loads that straddle cache lines are slow from L2.
#define ICE_LAKE_CACHE CACHE(.in_place_lhs_bytes = 32 << 10, .short_panel_rhs_bytes = 400 << 10)
#define THREADS                                                                  \
  {                                                                              \
    .cycles_a_thread = 8000, .cycles_worth_waking = 300000, .block_cycles = 600, \
    .row_cut_cycles_a_column = 20, .shared_line_cycles = 40                      \
  }

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"

// Narrower vectors may be running on Zen 3, so their strategies do not count on short panels.
const struct cache_costs *tuning_nominal_costs(int vector_bytes) {
  static const struct cache_costs costs[] = {ZEN3_CACHE, ZEN5_CACHE};
  return &costs[vector_bytes >= 64];
}

static const struct tuning tables[] = {
    {.name = "intel-server",  // Skylake, Ice Lake, Sapphire, Granite and Emerald Rapids, and later
     .cpus = {{INTEL, 6, 0x55, 0x55},
              {INTEL, 6, 0x6a, 0x6c},
              {INTEL, 6, 0x8f, 0x8f},
              {INTEL, 6, 0xad, 0xae},
              {INTEL, 6, 0xcf, 0xcf},
              {INTEL, 19, 0, 0xff}},
     .cache = ICE_LAKE_CACHE,
     .threads = THREADS,
     .unaided_stream_bytes = 512 << 10,
     .unaided_dst_bytes = 512 << 10,
     .unaided_dot_cols = 1,
     .spreads_dst_prefetch = true,
     .prefetches_into_l1 = true},
    {.name = "zen4",  // and Zen 5
     .cpus = {{AMD, 0x19, 0x10, 0x1f}, {AMD, 0x19, 0x60, 0xaf}, {AMD, 0x1a, 0, 0xff}},
     .cache = ZEN5_CACHE,
     .threads = THREADS,
     .unaided_stream_bytes = 8 << 20,
     .unaided_dst_bytes = 12 << 20,
     .unaided_dot_cols = 2,
     .prefetches_into_l1 = true},
    {.name = "zen2",  // and Zen 3
     .cpus = {{AMD, 0x17, 0x30, 0xff}, {AMD, 0x19, 0, 0xff}},
     .cache = ZEN3_CACHE,
     .threads = THREADS,
     .unaided_stream_bytes = 256 << 10,
     .unaided_dot_cols = 1},
    {.name = "default",
     .cache = ICE_LAKE_CACHE,
     .threads = THREADS,
     .unaided_stream_bytes = 256 << 10,
     .unaided_dot_cols = 1},
};

enum { TABLES = sizeof tables / sizeof *tables };

const struct tuning *tuning_at(int index) { return index < TABLES ? &tables[index] : NULL; }

const struct tuning *tuning_for(const char *vendor, int family, int model) {
  for (const struct tuning *table = tables; table < tables + TABLES; table++) {
    for (int i = 0; i < TUNING_MOST_RANGES && table->cpus[i].vendor; i++) {
      const struct cpu_models *cpus = &table->cpus[i];
      if (strcmp(cpus->vendor, vendor) == 0 && cpus->family == family &&
          cpus->first_model <= model && model <= cpus->last_model) {
        return table;
      }
    }
  }
  return &tables[TABLES - 1];
}

const struct tuning *tuning_named(const char *name) {
  for (const struct tuning *table = tables; table < tables + TABLES; table++) {
    if (strcasecmp(table->name, name) == 0) return table;
  }
  return NULL;
}
