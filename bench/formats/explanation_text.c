#include "bench/formats/explanation_text.h"

bool result_is_explained(const struct result *result) {
  FOR_EACH (speed, result->speeds) {
    if (speed->explanation) return true;
  }
  return false;
}

static struct label percent_label(double share) {
  return share > 0 ? make_label("%.0f%%", 100 * share) : (struct label){"-"};
}

void phase_cells(const struct result *result, const struct speed *speed, struct unit unit,
                 struct label cells[PHASE_COLUMNS]) {
  const struct explanation *found = speed ? speed->explanation : NULL;
  const double time_ns = found ? result_call_ns(result, speed) : 0;
  *cells++ = make_label("%s", found ? speed->library : "library");
  *cells++ = found ? amount_label(unit, time_ns) : make_label("%s a call", unit.name);
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
    *cells++ =
        found ? make_label("%s (%.0f%%)", amount_label(unit, time_ns * found->phases[phase]).text,
                           100 * found->phases[phase])
              : make_label("%s", phase_styles[phase].name);
  }
  *cells++ = found ? make_label("%d", found->threads) : (struct label){"threads"};
  *cells++ = found ? percent_label(found->peak_share) : (struct label){"FMA peak"};
  *cells = found ? percent_label(found->bandwidth_share) : (struct label){"bandwidth"};
}

const char *method_sentence(const struct speed *speed) {
  const struct explanation *found = speed->explanation;
  if (!explanation_has_phases(found))
    return keep_format("%s could not be sampled: %s.", speed->library, found->problem);
  return keep_format(
      "%s, %s%s%s%s.", speed->library, method_names[found->method],
      found->method == METHOD_NAMED ? ", since its instructions were not decoded" : "",
      *found->kernel_name ? "; its kernel is " : "", found->kernel_name);
}

const char *cause_sentence(const struct cause_record *cause) {
  return keep_format("%s, %.0f%%: %s.", cause->cause, 100 * cause->share, cause->evidence);
}

struct texts trial_sentences(const struct explanation *explanation) {
  struct texts sentences = {0};
  FOR_EACH (advice, explanation->other_advice) texts_add(&sentences, "Also faster: %s", *advice);
  if (explanation->no_gain.count)
    texts_add(&sentences, "Tried, with no sure gain: %s.", texts_join(&explanation->no_gain, ", "));
  if (explanation->untried.count)
    texts_add(&sentences, "Not tried, for want of time (--time) or memory: %s.",
              texts_join(&explanation->untried, ", "));
  return sentences;
}

void print_causes(FILE *file, const char *title, const struct cause_record *causes, size_t count,
                  const char *offer) {
  if (count == 0) fputs("  Nothing is wrong: no loss reaches 5%.\n", file);
  if (count > 0) fprintf(file, "  %s, as shares of the cores' time:\n", title);
  for (size_t i = 0; i < count && (i < CAUSES_SHOWN || *causes[i].advice); i++) {
    fprintf(file, "  %zu. %s\n", i + 1, cause_sentence(&causes[i]));
    if (*causes[i].advice) fprintf(file, "     %s: %s\n", offer, causes[i].advice);
  }
}

static void print_table(FILE *file, const struct result *result, struct unit unit) {
  OWNED struct label(*rows)[PHASE_COLUMNS] = allocate(result->speeds.count + 1, sizeof *rows);
  size_t count = 0;
  phase_cells(result, NULL, unit, rows[count++]);
  FOR_EACH (speed, result->speeds) {
    if (explanation_has_phases(speed->explanation)) phase_cells(result, speed, unit, rows[count++]);
  }
  int widths[PHASE_COLUMNS] = {0};
  for (size_t i = 0; i < count * PHASE_COLUMNS; i++) {
    const int width = (int)strlen(rows[i / PHASE_COLUMNS][i % PHASE_COLUMNS].text);
    if (width > widths[i % PHASE_COLUMNS]) widths[i % PHASE_COLUMNS] = width;
  }
  for (size_t row = 0; count > 1 && row < count; row++) {
    for (int column = 0; column < PHASE_COLUMNS; column++)
      fprintf(file, "  %*s", column ? widths[column] : -widths[column], rows[row][column].text);
    fputc('\n', file);
  }
}

void print_phases(FILE *file, const struct run *run, const struct result *result) {
  fprintf(file, "\n%s\n", result_label(result).text);
  print_table(file, result, result_unit(run, result));
  FOR_EACH (speed, result->speeds) {
    const char *gap = result_gap(run, result, speed);
    if (*gap) fprintf(file, "  %s\n", gap);
  }
}

void print_losses_of(FILE *file, const struct speed *speed) {
  const struct explanation *found = speed->explanation;
  if (found->has_causes)
    print_causes(file, "Largest losses", found->causes.items, found->causes.count, "Try");
  struct texts sentences = trial_sentences(found);
  FOR_EACH (sentence, sentences) fprintf(file, "  %s\n", *sentence);
  free(sentences.items);
}
