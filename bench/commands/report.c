// bench report and bench explain: what stored files say.
#include "bench/commands/commands.h"
#include "bench/explain/explain.h"
#include "bench/formats/formats.h"
#include "bench/formats/table.h"
#include "bench/formats/text.h"

static void print_table(const struct run *run) {
  struct table table = table_open(stdout, run);
  FOR_EACH (result, run->results) table_fit(&table, &result->shape);
  table_print_heading(&table);
  FOR_EACH (result, run->results) table_print_row(&table, result);
  table_close(&table);
  print_sentences(stdout, "Findings:", &run->findings);
  FOR_EACH (result, run->results) print_explanation(stdout, run, result, NULL, NULL);
}

static void print_history(const struct history *history) {
  if (history_latest(history)->has_run) print_table(&history_latest(history)->run);
  print_sentences(stdout, "History:", &history->findings);
  if (history->count > 1 && !history->findings.count)
    printf("\n%s\n", no_findings_sentence(history));
}

static bool report(const struct options *o, struct history *history) {
  double threshold;
  if (o->argument_count == 0)
    return fail("report takes result files or comparisons: bench report FILE.json --html FILE");
  if (o->export_format && !export_writer(o->export_format)) {
    return fail("bad --export '%s': expected gbench, github-action or bencher", o->export_format);
  }
  if (o->output && !o->export_format)
    return fail("-o names the file for --export, which is missing");
  if (!option_threshold(o, &threshold)) return false;
  for (int i = 0; i < o->argument_count; i++) {
    struct step step;
    const bool loaded = load_step(o, o->arguments[i], &step);
    if (loaded) history_add(history, &step);
    step_free(&step);
    if (!loaded) return false;
  }
  history_finish(history, threshold);
  const bool needs_run = o->json || o->csv || o->export_format;
  if (needs_run && !history_latest(history)->has_run)
    return fail("--json, --csv and --export need a result file, and these are comparisons");
  if (needs_run && history->count > 1) {
    note("only --html and --markdown show a history; other outputs hold the latest of the %zu runs",
         history->count);
  }
  if (!outputs_wanted(o)) print_history(history);
  return outputs_write(o, history);
}

int command_report(const struct options *options) {
  struct history history = {0};
  const bool reported = report(options, &history);
  history_free(&history);
  return reported ? 0 : EXIT_TROUBLE;
}

int command_explain(const struct options *options) {
  struct profile profile = {0};
  const bool loaded = options->argument_count == 1
                          ? profile_load(options->arguments[0], &profile)
                          : fail("explain takes one file: bench explain TRACE.json");
  if (loaded) explain_profile(stdout, &profile);
  profile_free(&profile);
  return loaded ? 0 : EXIT_TROUBLE;
}
