#include "bench/results/explanation.h"

const char *const method_names[METHOD_COUNT] = {"", "traced", "sampled", "sampled by symbol names"};

const char *const timeline_labels[TIMELINE_ORIGINS] = {"traced", "folded from samples",
                                                       "samples, in no order"};

struct explanation *explanation_create(void) {
  struct explanation *explanation = allocate(1, sizeof *explanation);
  explanation->problem = explanation->kernel_name = keep("");
  return explanation;
}

void explanation_free(struct explanation *explanation) {
  if (!explanation) return;
  free(explanation->causes.items);
  free(explanation->other_advice.items);
  free(explanation->no_gain.items);
  free(explanation->untried.items);
  free(explanation->timeline.items);
  free(explanation);
}

static void list_growth(struct phased_call from, struct phased_call to,
                        struct growth parts[PHASE_COUNT], bool as_phrases) {
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
    parts[phase] =
        (struct growth){as_phrases ? phase_styles[phase].phrase : phase_styles[phase].name,
                        from.time_ns * from.phases[phase], to.time_ns * to.phases[phase]};
  }
}

static double added_ns(const struct growth *part) { return part->after_ns - part->before_ns; }

static int most_added_first(const void *a, const void *b) {
  return compare_numbers(added_ns(b), added_ns(a));
}

static struct label threads_clause(struct phased_call call, struct phased_call other) {
  if (call.threads == other.threads) return (struct label){""};
  return make_label("; it ran on %s, not %d", count_label(call.threads, "thread").text,
                    other.threads);
}

const char *gap_sentence(struct phased_call slow, struct phased_call fast, struct unit unit) {
  static const double least_share_of_gap = 0.03;
  const double gap_ns = slow.time_ns - fast.time_ns;
  struct growth parts[PHASE_COUNT];
  list_growth(fast, slow, parts, true);
  qsort(parts, PHASE_COUNT, sizeof *parts, most_added_first);
  struct texts terms = {0};
  for (const struct growth *part = parts; part < parts + PHASE_COUNT; part++) {
    if (fabs(added_ns(part)) < least_share_of_gap * gap_ns) continue;
    texts_add(&terms, "%s%s %s", added_ns(part) < 0 ? "less " : "",
              amount_label(unit, fabs(added_ns(part))).text, part->name);
  }
  const char *sentence =
      keep_format("%s takes %s longer than %s: %s%s.", slow.library, time_label(unit, gap_ns).text,
                  fast.library, texts_join(&terms, ", "), threads_clause(slow, fast).text);
  free(terms.items);
  return sentence;
}

// Some part always grows a little by chance.
const char *largest_growth(const struct growth *parts, size_t count, double loss_ns) {
  const struct growth *most = parts;
  for (const struct growth *part = parts; part < parts + count; part++) {
    if (added_ns(part) > added_ns(most)) most = part;
  }
  if (added_ns(most) <= loss_ns / 2) return keep("no one phase accounts for it");
  const struct label time = duration_label(added_ns(most));
  if (most->before_ns == 0) return keep_format("%s is new (+%s a call)", most->name, time.text);
  return keep_format("%s +%.0f%% (+%s a call)", most->name, 100 * added_ns(most) / most->before_ns,
                     time.text);
}

const char *phase_that_grew(struct phased_call base, struct phased_call head) {
  struct growth parts[PHASE_COUNT];
  list_growth(base, head, parts, false);
  return keep_format("%s%s", largest_growth(parts, PHASE_COUNT, head.time_ns - base.time_ns),
                     threads_clause(head, base).text);
}
