// bench compare: picks the kind of comparison, prints it, and turns it into an exit status.
#include <gemmscope.h>
#include <sys/stat.h>

#include "bench/commands/commands.h"
#include "bench/compare/live.h"
#include "bench/formats/formats.h"
#include "bench/results/gate.h"

enum { BASE, HEAD, BOTH };

// Processes differ more than rounds do, so a sample is short and there are many: six for a shape
// that is plainly the same, and a dozen or more for the others.
static const double default_seconds_a_sample = 0.05;
enum { SAMPLES_A_SHAPE = 10 };

// A bare name that is not here is left for dlopen to find.
static bool is_library(const char *path) {
  const char *dot = strrchr(path, '.');
  char magic[4] = "";
  struct stat status;
  if (dot && strcmp(dot, ".c") == 0) return true;
  if (stat(path, &status) != 0) return strstr(path, ".so") != NULL;
  FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  const bool is_elf =
      file && fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "\177ELF", 4) == 0;
  if (file) fclose(file);
  return is_elf;
}

// Inside bench, the trace filter also selects which shapes are compared.
static bool filter_results(struct run *run, const char *path) {
  size_t kept = 0;
  int selected = 1;
  FOR_EACH (result, run->results) {
    const struct call *call = &result->shape.call;
    if (selected >= 0) selected = gemmscope_trace_selects(call->rows, call->depth, call->cols);
    if (selected) run->results.items[kept++] = *result;
    if (!selected) result_free(result);
  }
  if (kept < run->results.count)
    note("the trace filter left out %zu of %zu results in %s", run->results.count - kept,
         run->results.count, path);
  run->results.count = kept;
  return selected >= 0;
}

static bool compare_files(const struct options *options, double threshold,
                          struct comparison *comparison) {
  if (options->timing_option) {
    return fail("--%s applies to libraries; choose among a file's shapes with RUY_TRACE_FILTER",
                options->timing_option);
  }
  char *const *paths = options->arguments;
  struct step steps[BOTH] = {{.run = run_empty()}, {.run = run_empty()}};
  bool ok = true;
  for (int side = BASE; ok && side < BOTH; side++) {
    ok = load_step(options, paths[side], &steps[side]) &&
         (steps[side].has_run ||
          fail("%s is a comparison, not a result file; bench report takes those", paths[side])) &&
         filter_results(&steps[side].run, paths[side]);
  }
  if (ok) *comparison = compare_runs(&steps[BASE].run, &steps[HEAD].run, threshold);
  for (int side = BASE; side < BOTH; side++) step_free(&steps[side]);
  if (!ok || comparison->shapes.count) return ok;
  FOR_EACH (sentence, comparison->notes) note("%s", *sentence);
  return fail("%s and %s have no shape in common at the same thread count", paths[BASE],
              paths[HEAD]);
}

// Naming one library twice is a fair test of the gate. Two that turn out to be one are a mistake.
static bool are_distinct(const struct peer *sides) {
  const bool named_twice = sides[BASE].launch.path == sides[HEAD].launch.path;
  return named_twice || !same_file(sides[BASE].identity.file, sides[HEAD].identity.file) ||
         fail("base and head both multiply with %s; give each its own, as with an $ORIGIN run path",
              sides[BASE].identity.file);
}

// The gate's own suite has every type and routine, and few libraries do. What head has lost stays.
static void leave_out_what_base_lacks(struct workload *workload, const struct peer *base) {
  struct shape_list *list = &workload->shapes;
  size_t kept = 0;
  FOR_EACH (shape, *list) {
    if (library_has(&base->identity, &shape->call)) list->items[kept++] = *shape;
  }
  if (kept < list->count) {
    texts_add(&workload->not_timed, "Not timed: %s of types or routines that base lacks.",
              count_label((double)(list->count - kept), "shape").text);
  }
  list->count = kept;
}

// The gate takes libraries as they ship, since a change in their choice of kernels is one to catch.
static bool compare_libraries(const struct options *options, double threshold,
                              struct comparison *comparison) {
  if (options->subject)
    return fail("--subject chooses within result files; here the two libraries are the subjects");
  OWNED struct peers *peers = allocate(1, sizeof *peers);
  struct workload workload = {0};
  struct live_request request = {
      .sides = peers->items, .workload = &workload, .threshold = threshold, .budget_s = 60};
  double seconds_a_shape = SAMPLES_A_SHAPE * default_seconds_a_sample;
  catch_interruptions();
  bool ok = option_number("budget", options->budget, 0, 86400, &request.budget_s) &&
            option_number("time", options->time, 0.0001, 3600, &seconds_a_shape) &&
            peers_begin(peers, &options->environment) &&
            workload_from_options(options, "ci", &workload) &&
            peers_add_path(peers, "base", options->arguments[BASE]) &&
            peers_add_path(peers, "head", options->arguments[HEAD]) &&
            peers_use_all_environment(peers) && are_distinct(peers->items) &&
            workload_suits(&workload, peers, BOTH);
  if (ok && workload.is_default) leave_out_what_base_lacks(&workload, &peers->items[BASE]);
  request.seconds_a_sample = seconds_a_shape / SAMPLES_A_SHAPE;
  ok = ok && compare_live(&request, comparison);
  FOR_EACH (sentence, workload.not_timed) APPEND(&comparison->notes, *sentence);
  workload_free(&workload);
  peers_free(peers);
  return ok;
}

static bool compare(const struct options *options, struct comparison *comparison) {
  double threshold;
  if (options->argument_count != BOTH)
    return fail("compare takes two libraries or two result files: bench compare BASE HEAD");
  if (!option_threshold(options, &threshold)) return false;
  const bool libraries = is_library(options->arguments[BASE]);
  if (libraries == is_library(options->arguments[HEAD]))
    return (libraries ? compare_libraries : compare_files)(options, threshold, comparison);
  return fail("%s is a shared library and %s is not; compare takes two of a kind",
              options->arguments[!libraries], options->arguments[libraries]);
}

int command_compare(const struct options *options) {
  struct comparison comparison = {0};
  int status = EXIT_TROUBLE;
  if (compare(options, &comparison)) {
    progress(NULL);
    comparison.is_strict = options->strict != NULL;
    if (options->base_commit) comparison.base_commit = keep(options->base_commit);
    if (options->commit) comparison.head_commit = keep(options->commit);
    write_comparison_text(outputs_table_stream(options), &comparison);
    bool written = write_output(options->json, write_comparison_file, &comparison);
    written &= write_output(options->markdown, write_comparison_markdown, &comparison);
    status = gate_status(&comparison);
    if (!status && !written) status = EXIT_TROUBLE;
  }
  comparison_free(&comparison);
  return status;
}
