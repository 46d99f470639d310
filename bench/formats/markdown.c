// Results and comparisons as Markdown, for a job summary or a pull request.
#include <ctype.h>

#include "bench/formats/explanation_text.h"
#include "bench/formats/formats.h"
#include "bench/formats/text.h"
#include "bench/results/gate.h"
#include "bench/results/summary.h"

// GitHub cuts a job summary at 1 MiB, and a comment far sooner.
enum { MOST_ROWS = 500, MOST_EXPLANATIONS = 30 };

// Users' text, written so that it stays text.
static void write_text(FILE *file, const char *text) {
  text += strspn(text, " ");
  for (const char *at = text; *at; at++) {
    const bool starts_link = strncmp(at, "://", 3) == 0 ||
                             (*at == '.' && at - text >= 3 && strncmp(at - 3, "www", 3) == 0);
    if (strchr("<>&", *at)) {
      fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", file);
    } else if (starts_link || strchr("\\`*_[]|#!~$@", *at) || (at == text && strchr("+-=", *at))) {
      fprintf(file, "\\%c", *at);
    } else {
      fputc(iscntrl((unsigned char)*at) ? ' ' : *at, file);
    }
  }
}

static void write_list(FILE *file, const char *title, const struct texts *sentences) {
  if (sentences->count == 0) return;
  if (title) fprintf(file, "\n### %s\n", title);
  fputc('\n', file);
  FOR_EACH (sentence, *sentences) {
    fputs(**sentence == ' ' ? "  - " : "- ", file);
    write_text(file, *sentence);
    fputc('\n', file);
  }
}

static void write_cell(FILE *file, const char *text) {
  fputc(' ', file);
  write_text(file, text);
  fputs(" |", file);
}

static struct label entry_label(const struct run *run, const struct result *result,
                                const struct speed *speed) {
  if (!speed || speed->status != STATUS_TIMED) return make_label("%s", speed_failure(speed));
  const bool has_ratio = speed->ratio.value > 0;
  return make_label("%.4g%s%s%s", speed->gflops.value, has_ratio ? "; " : "",
                    has_ratio ? ratio_label(speed->ratio).text : "",
                    caveat_label(run, result, speed).text);
}

static void write_row(FILE *file, const struct run *run, const struct result *result,
                      const struct texts *libraries) {
  fputs("\n|", file);
  write_cell(file, result->shape.name);
  write_cell(file, result_label(result).text);
  FOR_EACH (name, *libraries)
    fprintf(file, " %s |", entry_label(run, result, result_entry(result, *name)).text);
  const struct speed *best = result_best_peer(run, result);
  if (libraries->count > 2)
    write_cell(file, best ? keep_format("%.2fx %s", best->ratio.value, best->library) : "");
}

static void write_results(FILE *file, const struct run *run) {
  struct texts libraries = run_library_names(run);
  fputs("\nGFLOP/s; for a peer, then the speed of ", file);
  write_text(file, run->subject);
  fputs(" over the peer's (95% interval).\n\n| Name | Shape |", file);
  FOR_EACH (name, libraries) write_cell(file, *name);
  fputs(libraries.count > 2 ? " Over the best peer |\n| --- | --- | ---: |" : "\n| --- | --- |",
        file);
  FOR_EACH (name, libraries) fputs(" ---: |", file);
  for (size_t i = 0; i < run->results.count && i < MOST_ROWS; i++)
    write_row(file, run, &run->results.items[i], &libraries);
  fputc('\n', file);
  if (run->results.count > MOST_ROWS)
    fprintf(file, "\n%zu more rows are in the page and the CSV.\n", run->results.count - MOST_ROWS);
  free(libraries.items);
}

static void write_phase_row(FILE *file, const struct result *result, const struct speed *speed,
                            struct unit unit) {
  struct label cells[PHASE_COLUMNS];
  phase_cells(result, speed, unit, cells);
  fputs(speed ? "|" : "\n|", file);
  for (int i = 0; i < PHASE_COLUMNS; i++) write_cell(file, cells[i].text);
  for (int i = 0; !speed && i < PHASE_COLUMNS; i++) fputs(i ? " ---: |" : "\n| --- |", file);
  fputc('\n', file);
}

static void write_losses(FILE *file, const struct speed *speed) {
  const struct explanation *found = speed->explanation;
  fputc('\n', file);
  write_text(file, method_sentence(speed));
  fputs(found->causes.count ? " Its largest losses:\n\n"
        : found->has_causes ? " No loss reaches 5%.\n"
                            : "\n",
        file);
  FOR_EACH (cause, found->causes) {
    fprintf(file, "%td. ", cause - found->causes.items + 1);
    write_text(file, keep_format("%s%s%s", cause_sentence(cause), *cause->advice ? " Try: " : "",
                                 cause->advice));
    fputc('\n', file);
  }
  struct texts sentences = trial_sentences(found);
  write_list(file, NULL, &sentences);
  free(sentences.items);
}

static void write_explanation(FILE *file, const struct run *run, const struct result *result) {
  fprintf(file, "\n### Where the time went: %s\n", result_label(result).text);
  struct texts gaps = {0};
  write_phase_row(file, result, NULL, result_unit(run, result));
  FOR_EACH (speed, result->speeds) {
    if (explanation_has_phases(speed->explanation))
      write_phase_row(file, result, speed, result_unit(run, result));
    if (*result_gap(run, result, speed)) APPEND(&gaps, result_gap(run, result, speed));
  }
  write_list(file, NULL, &gaps);
  free(gaps.items);
  FOR_EACH (speed, result->speeds) {
    if (speed->explanation) write_losses(file, speed);
  }
}

static void write_explanations(FILE *file, const struct run *run) {
  size_t count = 0;
  FOR_EACH (result, run->results) {
    if (result_is_explained(result) && ++count <= MOST_EXPLANATIONS)
      write_explanation(file, run, result);
  }
  if (count > MOST_EXPLANATIONS)
    fprintf(file, "\n%zu more explanations are in the page.\n", count - MOST_EXPLANATIONS);
}

static void write_history(FILE *file, const struct history *history) {
  fputs("## History\n", file);
  write_list(file, NULL, &history->findings);
  if (!history->findings.count) fprintf(file, "\n%s\n", no_findings_sentence(history));
  fputs("\n| Commit | Date | Change in time | Regressions |\n| --- | --- | ---: | ---: |\n", file);
  for (size_t at = history->count > MOST_ROWS ? history->count - MOST_ROWS : 0; at < history->count;
       at++) {
    const struct step *step = &history->items[at];
    const double ratio = step->comparison.overall.time_ratio.value;
    fputc('|', file);
    write_cell(file, history_step_name(history, at));
    write_cell(file, step->run.date);
    fprintf(file, " %s | %s |\n", ratio > 0 ? make_label("%+.1f%%", 100 * (ratio - 1)).text : "",
            step->regressions ? make_label("**%zu**", step->regressions).text : "");
  }
  fputc('\n', file);
}

void write_result_markdown(FILE *file, const void *content) {
  const struct history *history = content;
  if (history->count > 1) write_history(file, history);
  if (!history_latest(history)->has_run) return;
  const struct run *run = &history_latest(history)->run;
  fputs("## ", file);
  write_text(file, keep_format("%s at %s", run->subject,
                               *run->commit ? run->commit : "an unknown commit"));
  fputs("\n\nCPU: ", file);
  write_text(file, run->machine.cpu);
  fputc('\n', file);
  struct texts sentences = summary_sentences(run, NULL);
  write_list(file, NULL, &sentences);
  write_results(file, run);
  sentences.count = 0;
  FOR_EACH (library, run->libraries) APPEND(&sentences, library_line(library));
  write_list(file, "Libraries", &sentences);
  free(sentences.items);
  write_list(file, "Findings", &run->findings);
  write_explanations(file, run);
}

static void write_change(FILE *file, const struct change *change) {
  const char *bold =
      verdict_is_regression(change->verdict) || change->verdict == VERDICT_FAILED ? "**" : "";
  fprintf(file, "| %s | %s | %s | %s | %s%s%s | ", change->label,
          known_duration_label(change->base_ns).text, known_duration_label(change->head_ns).text,
          change_label(change).text, bold, verdict_name(change->verdict), bold);
  write_text(file, change->detail);
  fputs(" |\n", file);
}

void write_comparison_markdown(FILE *file, const void *content) {
  const struct comparison *comparison = content;
  static const char columns[] =
      "| Before | After | Change in time (interval) | Verdict | Detail |\n"
      "| --- | ---: | ---: | --- | --- | --- |\n";
  fprintf(file, "## %s\n\n| Worst shapes %s", gate_headline(comparison), columns);
  const struct change *worst[WORST_SHOWN];
  const size_t count = gate_worst(comparison, worst);
  for (size_t i = 0; i < count; i++) write_change(file, worst[i]);
  fputc('\n', file);
  write_text(file, commits_sentence(comparison));
  fprintf(file, "\n\n<details><summary>All shapes</summary>\n\n| Shape %s", columns);
  if (comparison->overall.label) write_change(file, &comparison->overall);
  FOR_EACH (change, comparison->shapes) write_change(file, change);
  fputs("\n</details>\n", file);
  write_list(file, NULL, &comparison->notes);
  write_list(file, "Only in base", &comparison->only_in_base);
  write_list(file, "Only in head", &comparison->only_in_head);
}
