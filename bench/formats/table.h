// Results as a text table, printed a row at a time while a run goes on.
#ifndef BENCH_FORMATS_TABLE_H
#define BENCH_FORMATS_TABLE_H

#include "bench/results/run.h"

struct table {
  FILE *file;
  const struct run *run;
  struct texts libraries;  // the subject first
  int shape_width, name_width;
  bool is_compact;  // ratios only, so that many libraries fit 120 columns
  bool is_brief;    // and without the subject's time and share of the peak
  unsigned types;   // a bit for each that it has
};

// Open it, fit it to every shape, print its heading and rows, and close it.
struct table table_open(FILE *file, const struct run *run);
void table_fit(struct table *table, const struct shape *shape);
void table_print_heading(struct table *table);
void table_print_row(const struct table *table, const struct result *result);

// Prints why any library declined, and the summary.
void table_close(struct table *table);

// After a blank line, and the title. Nothing if there are none.
void print_sentences(FILE *file, const char *title, const struct texts *sentences);

#endif
