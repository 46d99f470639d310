// What the text and Markdown outputs say in the same words.
#ifndef BENCH_FORMATS_TEXT_H
#define BENCH_FORMATS_TEXT_H

#include "bench/results/history.h"

static inline struct label speed_label(double gflops) {
  return make_label("%.*f", gflops < 0.1 ? 3 : gflops < 10 ? 2 : 1, gflops);
}

static inline struct label ratio_label(struct estimate ratio) {
  return make_label("%.2fx (%.2f-%.2f)", ratio.value, ratio.low, ratio.high);
}

static inline struct label change_label(const struct change *change) {
  const struct estimate *ratio = &change->time_ratio;
  if (ratio->value == 0) return (struct label){""};
  return make_label("%+.1f%% (%+.1f%% to %+.1f%%)", 100 * (ratio->value - 1),
                    100 * (ratio->low - 1), 100 * (ratio->high - 1));
}

static inline struct label known_duration_label(double ns) {
  return ns > 0 ? duration_label(ns) : (struct label){""};
}

static inline const char *commits_sentence(const struct comparison *comparison) {
  return keep_format("Base is %s, and head is %s.",
                     *comparison->base_commit ? comparison->base_commit : "unnamed",
                     *comparison->head_commit ? comparison->head_commit : "unnamed");
}

static inline const char *no_findings_sentence(const struct history *history) {
  return keep_format("No regression or drift in %zu commits.", history->count);
}

// What qualifies a timing, each after a space: that it is unreliable, or on fewer threads than
// asked.
static inline struct label caveat_label(const struct run *run, const struct result *result,
                                        const struct speed *speed) {
  const bool unreliable = result_is_unreliable(run, result, speed);
  const bool differs = speed->threads_used && speed->threads_used != result->threads;
  return make_label("%s%s%s", unreliable ? " unreliable" : "", differs ? " on " : "",
                    differs ? count_label(speed->threads_used, "thread").text : "");
}

// Its version or file, its kernel, and its conditions. Kept.
static inline const char *library_line(const struct library_record *library) {
  const char *conditions = library_conditions(library);
  return keep_format(
      "%s: %s%s%s%s%s", library->name, *library->version ? library->version : library->file,
      *library->kernel ? ", kernel " : "", library->kernel, *conditions ? "; " : "", conditions);
}

#endif
