#include "bench/shapes/rows.h"

#include <csv.h>

struct cutter {
  struct row row;
  char separator;
  int expected_cells;
  row_reader *reader;
  void *context;
};

// Spreadsheets put no-break spaces, wide or narrow, between groups of digits.
static void make_spaces_plain(char *text) {
  char *out = text;
  for (const char *in = text; *in; in++, out++) {
    const int extra = strncmp(in, "\u00a0", 2) == 0 ? 1 : strncmp(in, "\u202f", 3) == 0 ? 2 : 0;
    *out = *(extra ? " " : in);
    in += extra;
  }
  *out = '\0';
}

static char *without_emphasis(char *cell) {
  for (size_t length;
       (length = strlen(cell)) > 2 && strchr("*`", *cell) && cell[length - 1] == *cell; cell++) {
    cell[length - 1] = '\0';
  }
  return cell;
}

static void add_cell(void *text, size_t length, void *context) {
  struct cutter *cutter = context;
  if (cutter->row.count == MOST_COLUMNS) return;
  OWNED char *copy = format_text("%.*s", (int)length, length ? (const char *)text : "");
  make_spaces_plain(copy);
  char *cell = trimmed(copy);
  snprintf(cutter->row.cells[cutter->row.count++], CELL_BYTES, "%s",
           cutter->separator == '|' ? without_emphasis(cell) : cell);
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  struct cutter *cutter = context;
  if (cutter->expected_cells >= 0)
    cutter->expected_cells = cutter->reader(&cutter->row, cutter->context);
  cutter->row.count = 0;
}

// Cells end at a tab, or at `least` spaces or more.
static void cut_at_blanks(struct cutter *cutter, const char *line, size_t least) {
  cutter->row.count = 0;
  for (const char *cell = line + strspn(line, " \t"); *cell; cell += strspn(cell, " \t")) {
    const char *close = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    const char *end = close ? close : cell;
    while (!close && *end && *end != '\t' && strspn(end, " ") < least) end++;
    add_cell((char *)cell + (close != NULL), (size_t)(end - cell) - (close != NULL), cutter);
    cell = end + (close != NULL);
  }
}

// A name may have single spaces in it, where the columns are further apart.
static void cut_aligned_line(struct cutter *cutter, const char *line) {
  cut_at_blanks(cutter, line, 2);
  const int wanted = cutter->expected_cells;
  if (wanted ? cutter->row.count != wanted : cutter->row.count < 3 || strstr(line, "  ") == NULL)
    cut_at_blanks(cutter, line, 1);
}

static void cut_markdown_line(struct cutter *cutter, char *line) {
  char *out = line;
  for (const char *in = line + 1; *in; in++) {
    if (*in == '|') {
      add_cell(line, (size_t)(out - line), cutter);
      out = line;
    } else {
      in += in[0] == '\\' && in[1] && strchr("|_*\\", in[1]);
      *out++ = *in;
    }
  }
  if (out > line) add_cell(line, (size_t)(out - line), cutter);
}

// A drawn line, or Markdown's fence around code.
static bool is_rule(const char *line) {
  return strncmp(line, "```", 3) == 0 || (strpbrk(line, "-=") && !line[strspn(line, "-=:|+ \t")]);
}

bool is_comment(const char *text) {
  const struct label word = make_label("%.*s", (int)strcspn(text, ROW_SEPARATORS), text);
  return *text == '#' && !is_one_of(word.text, "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL!");
}

static int is_space(unsigned char c) { return c == ' '; }

// Takes a line that libcsv should not see, and returns whether it was one.
static bool take_own_line(struct cutter *cutter, const char *text, size_t length) {
  OWNED char *copy = format_text("%.*s", (int)length, text);
  char *line = trimmed(copy);
  if (is_rule(line)) return true;
  struct row *row = &cutter->row;
  row->is_comment = is_comment(line);
  row->is_prose = cutter->separator == '|' && !strchr(line, '|');
  if (cutter->separator == ' ') {
    cut_aligned_line(cutter, line + row->is_comment);
  } else if (cutter->separator == '|' && *line == '|') {
    cut_markdown_line(cutter, line);
  } else if (row->is_comment) {
    // A comment's quotes need not pair up.
    for (char *rest = line + 1, *cell; (cell = strsep(&rest, (char[]){cutter->separator, '\0'}));)
      add_cell(cell, strlen(cell), cutter);
  } else {
    return false;
  }
  end_row(0, cutter);
  return true;
}

// Feeds libcsv a line at a time, so that messages know where they are.
void rows_read(const char *text, char separator, row_reader *reader, void *context) {
  OWNED struct cutter *cutter = allocate(1, sizeof *cutter);
  cutter->separator = separator;
  cutter->reader = reader;
  cutter->context = context;
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, (unsigned char)separator);
  csv_set_space_func(&parser, is_space);
  size_t line = 0;
  for (const char *at = text; *at && cutter->expected_cells >= 0;) {
    size_t length = strcspn(at, "\r\n");
    length += strncmp(at + length, "\r\n", 2) == 0 ? 2 : at[length] != '\0';
    line++;
    const bool in_quotes = parser.entry_pos > 0 || cutter->row.count > 0;
    if (!in_quotes) cutter->row.line = line;
    if (in_quotes || !take_own_line(cutter, at, length))
      csv_parse(&parser, at, length, add_cell, end_row, cutter);
    at += length;
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  cutter->row.quote_is_open = csv_fini(&parser, add_cell, end_row, cutter) != 0;
  if (cutter->row.quote_is_open) end_row(0, cutter);
  csv_free(&parser);
}
