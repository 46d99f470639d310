// bench info: the machine as the engine sees it, its measured limits, and the libraries found.
#include <gemmscope.h>

#include "bench/commands/commands.h"
#include "bench/formats/text.h"
#include "bench/timing/fairness.h"

static struct label cache_label(int64_t bytes) {
  return bytes ? bytes_label((double)bytes) : make_label("unreported");
}

static void print_machine(void) {
  gemmscope_machine m;
  gemmscope_get_machine(&m);
  const struct machine machine = machine_describe();
  printf("gemmscope  %s\nCPU        %s\n", gemmscope_version(), machine.cpu);
  printf("Cores      %d usable, of %d in the affinity mask; CPU quota: %s; default threads: %d\n",
         m.usable_cores, m.cores, m.quota_cores ? make_label("%d", m.quota_cores).text : "none",
         gemmscope_get_num_threads());
  printf("Caches     L1 %s and L2 %s a core, L3 %s\n", cache_label(m.l1_bytes).text,
         cache_label(m.l2_bytes).text, cache_label(m.l3_bytes).text);
  printf("Kernels    %s in use; this CPU runs:", m.isa);
  for (const char *const *isa = m.supported_isas; *isa; isa++) printf(" %s", *isa);
  printf("\nTuning     %s\nFMA peak   GFLOP/s a core:", machine.tuning);
  for (enum element_type type = 0; type <= TYPE_I8; type++) {
    if (!type_is_complex(type))
      printf("%s %.1f %s", type ? "," : "", machine.peak_gflops[type], elements[type].name);
  }
  const double far_bytes = (double)machine_cold_bytes();
  printf("\nBandwidth  %.1f GB/s on one core, %.1f on all, reading %s\n",
         machine_read_bandwidth(far_bytes, 1), machine_read_bandwidth(far_bytes, m.usable_cores),
         bytes_label(far_bytes).text);
  printf("Counters   %s%s\n\n",
         m.counters_unavailable ? "unavailable: " : "instructions and cycles",
         m.counters_unavailable ? m.counters_unavailable : "");
}

static void print_libraries(const struct options *options, struct peers *peers) {
  for (size_t i = 0; !options->as_shipped && i < peers->count; i++)
    peer_widen_kernels(&peers->items[i]);
  if (!peers->count) return;
  struct run run = run_begin(peers, "", "");
  FOR_EACH (library, run.libraries) puts(library_line(library));
  run_free(&run);
}

int command_info(const struct options *options) {
  OWNED struct peers *peers = allocate(1, sizeof *peers);
  struct texts missing = {0};
  bool ok = peers_begin(peers, &options->environment) &&
            (!options->vs || peers_add_list(peers, options->vs));
  for (size_t i = 1; ok && !options->vs && peers_known_name(i); i++) {
    const char *problem = peers_try_known(peers, peers_known_name(i));
    if (problem) texts_add(&missing, "%s: %s", peers_known_name(i), problem);
  }
  ok = ok && peers_use_all_environment(peers);
  if (ok) {
    print_machine();
    print_libraries(options, peers);
    FOR_EACH (line, missing) puts(*line);
    if (missing.count) puts("A conda environment is searched if CONDA_PREFIX names it.");
  }
  free(missing.items);
  peers_free(peers);
  return ok ? 0 : EXIT_TROUBLE;
}
