// A result's explanation in words, as the terminal, Markdown and the page all give it.
#ifndef BENCH_FORMATS_EXPLANATION_TEXT_H
#define BENCH_FORMATS_EXPLANATION_TEXT_H

#include "bench/results/run.h"

enum { CAUSES_SHOWN = 4, PHASE_COLUMNS = 5 + PHASE_COUNT };

bool result_is_explained(const struct result *result);

// The comparison by phase: its heading if `speed` is null, or else the row of one that has phases.
void phase_cells(const struct result *result, const struct speed *speed, struct unit unit,
                 struct label cells[PHASE_COLUMNS]);

// Kept. The first says how the phases were found, or why they could not be.
const char *method_sentence(const struct speed *speed);
const char *cause_sentence(const struct cause_record *cause);

// What was tried and answers no cause, a sentence each. The caller frees `items`.
struct texts trial_sentences(const struct explanation *explanation);

// A numbered list, or that nothing is wrong. `offer` comes before each advice.
void print_causes(FILE *file, const char *title, const struct cause_record *causes, size_t count,
                  const char *offer);

// The table and the gaps, and then one library's losses.
void print_phases(FILE *file, const struct run *run, const struct result *result);
void print_losses_of(FILE *file, const struct speed *speed);

#endif
