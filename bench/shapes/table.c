// Shapes from a table: ours, or one with the columns that rocBLAS and DeepBench publish.
#include <ctype.h>

#include "bench/shapes/rows.h"
#include "bench/shapes/sources.h"
#include "bench/support/index.h"

enum { MOST_LINES_ABOVE_HEADER = 100 };

// Beside the shape's fields.
enum {
  COLUMN_TRANS_A = FIELD_COUNT,
  COLUMN_TRANS_B,
  COLUMN_LIBRARY,
  COLUMN_RECORDED_LIBRARY,
  COLUMN_RECORDED_VERSION,
  COLUMN_RECORDED_RUN,
  COLUMN_OF_RESULTS,
  COLUMN_IGNORED
};

_Static_assert(COLUMN_IGNORED < 32, "a column is a bit");

static const char result_columns[] =
    "verified timens gflops ratio ratiolow ratiohigh error subject ratiotobest threadsused "
    "unstable kernel settings";

// Letter case and punctuation do not count.
static const char *const column_names[COLUMN_IGNORED] = {
    [FIELD_ROWS] = "m",
    [FIELD_DEPTH] = "k",
    [FIELD_COLS] = "n",
    [FIELD_TYPE] = "dtype datatype atype precision",
    [FIELD_TRIANGLE] = "uplo",
    [FIELD_ROUTINE] = "function rocblasfunction",
    [FIELD_BATCH] = "batchcount",
    [FIELD_CALLS] = "count callcount",
    [FIELD_TOTAL_NS] = "totalns",
    [COLUMN_TRANS_A] = "transa at atrans atranspose transposea",
    [COLUMN_TRANS_B] = "transb bt btrans btranspose transposeb",
    [COLUMN_LIBRARY] = "library",
    [COLUMN_RECORDED_LIBRARY] = "recordedlibrary",
    [COLUMN_RECORDED_VERSION] = "recordedversion",
    [COLUMN_RECORDED_RUN] = "recordedrunns",
    [FIELD_THREADS] = "threadlimit",
    [FIELD_TEAM] = "recordedteam",
    [FIELD_CALLER] = "recordedcaller",
    [COLUMN_OF_RESULTS] = result_columns,
};

static const char other_types[] = "h f8 fp8 bf8 complex u8_r i32_r f8_r bf8_r f16_c";

struct reader {
  const struct shape_text *input;
  const struct shape *defaults;
  struct shape_list *list;
  char separator;
  bool header_may_be_comment, failed;
  int header_cells;  // 0 until the header is found
  int columns[MOST_COLUMNS];
  bool has_row_a_library;  // as bench --csv writes, with each shape's calls in every one
  struct index seen;
  struct row *row;
  const char *other_type;  // of this row, if it cannot be timed
};

static int column_named(const char *heading) {
  char name[CELL_BYTES];
  char *end = name;
  for (const char *at = heading; *at; at++) {
    if (isalnum((unsigned char)*at) || *at & 0x80) *end++ = *at;
  }
  *end = '\0';
  for (int column = 0; column < COLUMN_IGNORED; column++) {
    if (column < FIELD_COUNT && is_one_of(name, field_names[column])) return column;
    if (column_names[column] && is_one_of(name, column_names[column])) return column;
  }
  return COLUMN_IGNORED;
}

static bool refuse(const struct reader *reader, int cell, const char *cause) {
  const int column = cell < reader->header_cells ? reader->columns[cell] : COLUMN_IGNORED;
  const char *name = column < FIELD_COUNT       ? field_names[column]
                     : column <= COLUMN_TRANS_B ? "trans"
                                                : NULL;
  return fail("%s: line %zu, column %d%s: %s", reader->input->source, reader->row->line, cell + 1,
              name ? make_label(" (%s)", name).text : "", cause);
}

static bool names_the_sizes(const struct row *row) {
  unsigned seen = 0;
  for (int i = 0; i < row->count; i++) {
    if (!isdigit((unsigned char)*row->cells[i])) seen |= 1U << column_named(row->cells[i]);
  }
  const unsigned sizes = 1U << FIELD_ROWS | 1U << FIELD_DEPTH | 1U << FIELD_COLS;
  return (seen & sizes) == sizes;
}

static bool read_header(struct reader *reader) {
  const struct row *row = reader->row;
  unsigned seen = 0;
  reader->header_cells = row->count;
  for (int i = 0; i < row->count; i++) {
    const int column = reader->columns[i] = column_named(row->cells[i]);
    const bool may_repeat = column == FIELD_TYPE || column >= COLUMN_OF_RESULTS;
    if (seen >> column & 1 && !may_repeat)
      return refuse(reader, i, "the header has this column twice");
    seen |= 1U << column;
    const char *heading = keep(row->cells[i]);
    if (column == COLUMN_IGNORED && *heading &&
        !texts_has(&reader->list->ignored_columns, heading)) {
      APPEND(&reader->list->ignored_columns, heading);
    }
  }
  reader->has_row_a_library = seen >> COLUMN_LIBRARY & 1;
  return true;
}

// "25.000" is 25 in some countries and 25000 in others.
static bool is_ambiguous_number(const char *cell) {
  const size_t lead = strspn(cell, "0123456789");
  return lead >= 1 && lead <= 3 && cell[0] != '0' && strcmp(cell + lead, ".000") == 0;
}

// Undoes a spreadsheet's number format: "4,096" and "512.00" are whole numbers.
static void plain_whole_number(char *cell) {
  const size_t lead = strspn(cell, "0123456789");
  const char mark = cell[lead];
  if (lead == 0 || !mark || !strchr(".,' ", mark)) return;
  const char *rest = cell + lead + 1;
  const bool zeros = *rest && !rest[strspn(rest, "0")];
  if (zeros && strlen(rest) != 3 && (mark == '.' || mark == ',')) {
    cell[lead] = '\0';
    return;
  }
  if (lead > 3 || cell[0] == '0') return;
  const char *group = cell + lead;
  while (*group == mark && strspn(group + 1, "0123456789") == 3) group += 4;
  if (*group) return;
  char *out = cell;
  for (const char *in = cell; *in; in++) {
    if (*in != mark) *out++ = *in;
  }
  *out = '\0';
}

static const char *set_one_transpose(struct shape *shape, enum side side, char *cell) {
  plain_whole_number(cell);
  shape->stated |= 1U << FIELD_TRANS;
  shape->call.transposed[side] = is_one_of(cell, "t c 1 true yes y trans transpose transposed");
  shape->call.conjugated[side] = is_one_of(cell, "c");
  const bool plain = is_one_of(cell, "n 0 false no none notrans");
  return shape->call.transposed[side] || plain ? NULL : "N or T, 0 or 1, or false or true";
}

static const char *set_type(struct reader *reader, struct shape *shape, const char *cell) {
  if (!is_one_of(cell, other_types)) return shape_set(shape, FIELD_TYPE, cell);
  reader->other_type = keep(cell);
  return NULL;
}

// A function's name, such as rocblas_sgemm_strided_batched, may give the type too.
static const char *set_function(struct reader *reader, struct shape *shape, const char *cell) {
  for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
    const char *found = strcasestr(cell, routine_names[routine]);
    if (!found) continue;
    const bool is_narrow = found > cell + 1 && strchr("sS", found[-2]) && strchr("bhBH", found[-1]);
    if (is_narrow) {
      set_type(reader, shape, make_label("%.2sgemm", found - 2).text);
    } else if (found > cell && strchr("sdhczSDHCZ", found[-1])) {
      set_type(reader, shape, (char[]){found[-1], '\0'});
    }
    return shape_set(shape, FIELD_ROUTINE, routine_names[routine]);
  }
  reader->other_type = keep(cell);
  return NULL;
}

static bool is_whole_number(int column) {
  return (column >= FIELD_ROWS && column <= FIELD_COLS) || column == FIELD_BATCH ||
         (column >= FIELD_LDA && column <= FIELD_PAD && column != FIELD_CALLER);
}

static const char *set_number(const struct reader *reader, int column, char *cell,
                              struct shape *shape) {
  if (is_whole_number(column)) plain_whole_number(cell);
  char *comma = strchr(cell, ',');
  if (comma && (!is_whole_number(column) || column == FIELD_TOTAL_NS) && reader->separator != ',')
    *comma = '.';
  return shape_set(shape, (enum field)column, cell);
}

static const char *set_cell(struct reader *reader, int column, char *cell, struct shape *shape) {
  if (column == COLUMN_TRANS_A || column == COLUMN_TRANS_B)
    return set_one_transpose(shape, column == COLUMN_TRANS_A ? LHS : RHS, cell);
  if (column == COLUMN_RECORDED_LIBRARY) reader->list->recorded.library = keep(cell);
  if (column == COLUMN_RECORDED_VERSION) reader->list->recorded.version = keep(cell);
  if (column == COLUMN_RECORDED_RUN) {
    struct shape run = shape_default();
    const char *expected = set_number(reader, FIELD_TOTAL_NS, cell, &run);
    reader->list->recorded.run_ns = run.total_ns;
    return expected;
  }
  if (column >= FIELD_COUNT) return NULL;
  if (column == FIELD_TYPE) return set_type(reader, shape, cell);
  if (column == FIELD_ROUTINE) return set_function(reader, shape, cell);
  if (column == FIELD_NAME || column == FIELD_CALLER)
    return shape_set(shape, (enum field)column,
                     cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1])));
  return set_number(reader, column, cell, shape);
}

static bool read_cell(struct reader *reader, int at, struct shape *shape) {
  const int column = reader->columns[at];
  char *cell = reader->row->cells[at];
  if (at >= reader->row->count || !*cell) {
    return column < FIELD_ROWS || column > FIELD_COLS || refuse(reader, at, "the size is missing");
  }
  const struct label as_written = make_label("%.30s", cell);
  if (is_whole_number(column) && column != FIELD_TOTAL_NS && is_ambiguous_number(cell)) {
    return refuse(reader, at,
                  make_label("'%s' is ambiguous; write it with no point", as_written.text).text);
  }
  const char *expected = set_cell(reader, column, cell, shape);
  if (expected && column == FIELD_NAME)
    return refuse(reader, at, make_label("not %s", expected).text);
  return !expected ||
         refuse(reader, at, make_label("'%s' is not %s", as_written.text, expected).text);
}

static bool read_shape(struct reader *reader) {
  struct shape shape = *reader->defaults;
  reader->other_type = NULL;
  for (int i = reader->header_cells; i < reader->row->count; i++) {
    if (*reader->row->cells[i]) return refuse(reader, i, "more values than the header has columns");
  }
  for (int i = 0; i < reader->header_cells; i++) {
    if (!read_cell(reader, i, &shape)) return false;
  }
  if (type_is_integer(shape.call.type) && !scalars_are_plain(&shape.call) &&
      shape_states(&shape, FIELD_TYPE))
    reader->other_type = keep("scaled 8-bit GEMM");
  if (reader->other_type) {
    shape_list_add_untimed(reader->list, untimed_shape(&shape, reader->other_type));
    return true;
  }
  const char *problem = shape_complete(&shape);
  if (problem) return fail("%s: line %zu: %s", reader->input->source, reader->row->line, problem);
  const struct shape_key key = shape_key(&shape, 0, false);
  const size_t next = reader->list->count;
  if (reader->has_row_a_library && index_add(&reader->seen, &key, sizeof key, next) != next)
    return true;
  return shape_list_add(reader->list, &shape);
}

// Blank rows, a row of totals, and comments, which a spreadsheet may have put in quotes.
static bool is_filler(const struct reader *reader) {
  const struct row *row = reader->row;
  int filled = 0;
  for (int i = 0; i < row->count; i++) {
    const bool is_name = i < reader->header_cells && reader->columns[i] == FIELD_NAME;
    if ((i == 0 || is_name) && is_one_of(row->cells[i], "total")) return true;
    filled += *row->cells[i] != '\0';
  }
  return filled == 0 || row->is_comment || row->is_prose ||
         (filled < 3 && is_comment(row->cells[0]));
}

static int read_row(struct row *row, void *context) {
  struct reader *reader = context;
  reader->row = row;
  const bool may_be_header =
      !row->is_comment || (reader->header_may_be_comment && !reader->header_cells);
  if (row->quote_is_open) {
    reader->failed = reader->header_cells && !refuse(reader, row->count, "a quote is never closed");
  } else if (may_be_header && names_the_sizes(row)) {
    reader->failed = !read_header(reader);
  } else if (reader->header_cells && !is_filler(reader)) {
    reader->failed = !read_shape(reader);
  }
  const bool gives_up = !reader->header_cells && row->line >= MOST_LINES_ABOVE_HEADER;
  return reader->failed || gives_up ? -1 : reader->header_cells;
}

bool shapes_from_table(const struct shape_text *input, const struct shape *defaults,
                       struct shape_list *list) {
  const size_t before = list->count + list->untimed.count;
  const size_t separators = strlen(ROW_SEPARATORS);
  for (size_t way = 0; way < 2 * separators; way++) {
    struct reader reader = {.input = input,
                            .defaults = defaults,
                            .list = list,
                            .separator = ROW_SEPARATORS[way / 2],
                            .header_may_be_comment = way % 2};
    rows_read(input->text, reader.separator, read_row, &reader);
    index_free(&reader.seen);
    if (reader.failed) return false;
    if (!reader.header_cells) continue;
    return list->count + list->untimed.count > before ||
           fail("%s: there are no shapes below the header", input->source);
  }
  return fail(
      "%s: no header in the first %d lines names rows, depth and cols (or m, k and n), and it has "
      "no call that MKL_VERBOSE or ONEDNN_VERBOSE logged",
      input->source, MOST_LINES_ABOVE_HEADER);
}
