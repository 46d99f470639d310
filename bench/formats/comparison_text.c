// A comparison for a terminal: the verdict first, and again last.
#include "bench/formats/formats.h"
#include "bench/formats/table.h"
#include "bench/formats/text.h"
#include "bench/results/gate.h"

static void print_change(FILE *file, int width, const struct change *change) {
  fprintf(file, "%-*s  %8s  %8s  %-29s %s%s%s\n", width, change->label,
          known_duration_label(change->base_ns).text, known_duration_label(change->head_ns).text,
          change_label(change).text, verdict_name(change->verdict), *change->detail ? ": " : "",
          change->detail);
}

static void print_heading(FILE *file, int width, const char *title) {
  fprintf(file, "\n%-*s  %8s  %8s  %-29s verdict\n", width, title, "before", "after",
          "change in time (interval)");
}

void write_comparison_text(FILE *file, const void *content) {
  const struct comparison *comparison = content;
  int width = (int)strlen("worst shapes");
  FOR_EACH (change, comparison->shapes) width = (int)fmax(width, (double)strlen(change->label));
  fprintf(file, "%s\n", gate_headline(comparison));
  const struct change *worst[WORST_SHOWN];
  const size_t count = gate_worst(comparison, worst);
  const bool has_more = count < comparison->shapes.count;
  print_heading(file, width, has_more ? "worst shapes" : "shape");
  for (size_t i = 0; i < count; i++) print_change(file, width, worst[i]);
  if (has_more) fprintf(file, "\n%s\n", commits_sentence(comparison));
  if (has_more) print_heading(file, width, "all shapes");
  for (size_t i = 0; has_more && i < comparison->shapes.count; i++)
    print_change(file, width, &comparison->shapes.items[i]);
  if (comparison->overall.label) print_change(file, width, &comparison->overall);
  fputc('\n', file);
  if (!has_more) fprintf(file, "%s\n", commits_sentence(comparison));
  FOR_EACH (line, comparison->notes) fprintf(file, "%s\n", *line);
  print_sentences(file, "Only in base:", &comparison->only_in_base);
  print_sentences(file, "Only in head:", &comparison->only_in_head);
  fprintf(file, "\n%s\n", gate_headline(comparison));
}
