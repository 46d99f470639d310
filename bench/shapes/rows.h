// Cuts a table's text into rows of cells, in each way that people save one.
#ifndef BENCH_SHAPES_ROWS_H
#define BENCH_SHAPES_ROWS_H

#include "bench/support/text.h"

enum { MOST_COLUMNS = 256, CELL_BYTES = 256 };

// '|' is Markdown's too, and ' ' is any run of blanks.
#define ROW_SEPARATORS ",;\t| "

struct row {
  size_t line;      // from 1
  bool is_comment;  // it starts with #, which is not in the first cell
  bool is_prose;    // text around a Markdown table
  bool quote_is_open;
  int count;
  char cells[MOST_COLUMNS][CELL_BYTES];  // trimmed, and cut short if need be
};

// Returns how many cells the next row should have (0 if unknown), or a negative number to stop.
typedef int row_reader(struct row *row, void *context);

void rows_read(const char *text, char separator, row_reader *reader, void *context);

// It starts with '#', and is not a spreadsheet's error value.
bool is_comment(const char *text);

#endif
