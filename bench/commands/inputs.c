#include "bench/commands/commands.h"
#include "bench/formats/formats.h"

bool workload_from_options(const struct options *options, const char *default_suite,
                           struct workload *workload) {
  const bool made =
      workload_make(&options->workload, default_suite, options->list != NULL, workload);
  if (options->cold) workload->rotate_bytes = machine_cold_bytes();
  return made;
}

bool workload_suits(const struct workload *workload, const struct peers *peers,
                    size_t needing_types) {
  const double free_bytes = machine_free_memory_bytes();
  FOR_EACH (shape, workload->shapes) {
    const struct call *call = &shape->call;
    const double check_bytes = 2 * sizeof(double) * (double)(call->rows + call->depth);
    const double bytes =
        (shape_bytes(shape) + (double)workload->rotate_bytes) * (double)peers->count + check_bytes;
    if (bytes > 0.9 * free_bytes) {
      return fail("%s needs %s of memory for %zu libraries, and %s is free",
                  shape_label(shape).text, bytes_label(bytes).text, peers->count,
                  bytes_label(free_bytes).text);
    }
  }
  for (const struct peer *peer = peers->items; peer < peers->items + needing_types; peer++) {
    bool has_any = workload->shapes.count == 0;
    FOR_EACH (shape, workload->shapes) has_any |= library_has(&peer->identity, &shape->call);
    if (has_any) continue;
    const struct call *call = &workload->shapes.items[0].call;
    const char *letter = call_element(call)->blas_letter;
    return fail(
        "'%s' has no %s%s", peer->name, routine_label(call).text,
        *letter ? keep_format(", such as cblas_%s%s", letter, routine_names[call->routine]) : "");
  }
  return true;
}

bool load_step(const struct options *options, const char *path, struct step *step) {
  if (!step_load(path, step)) return false;
  return !options->subject || !step->has_run ||
         run_change_subject(&step->run, keep(options->subject)) ||
         fail("%s has no library named '%s'", path, options->subject);
}
