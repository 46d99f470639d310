// Shapes and results as CSV. Both are valid shape files.
#include <csv.h>

#include "bench/formats/formats.h"

// A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text.
static void write_text(FILE *file, const char *text) {
  const char first = text[strspn(text, " \t\r\n")];
  OWNED char *safe = format_text("%s%s", first && strchr("=+-@", first) ? "'" : "", text);
  if (safe[strcspn(safe, ",;\t\"\r\n")] || first == '#') {
    csv_fwrite(file, safe, strlen(safe));
  } else {
    fputs(safe, file);
  }
}

// Each list of columns ends at FIELD_PAD, which the leading dimensions already hold.
#define PRODUCT FIELD_ROWS, FIELD_DEPTH, FIELD_COLS, FIELD_TYPE, FIELD_TRANS, FIELD_LAYOUT
#define SCALARS FIELD_ALPHA, FIELD_BETA
#define LEADING FIELD_LDA, FIELD_LDB, FIELD_LDC
#define WEIGHTS FIELD_CALLS, FIELD_TOTAL_NS
#define KIND FIELD_ROUTINE, FIELD_TRIANGLE, FIELD_BATCH, FIELD_PREPACK
static const enum field listed_columns[] = {FIELD_NAME,   PRODUCT, KIND,          SCALARS,  LEADING,
                                            FIELD_OFFSET, WEIGHTS, FIELD_THREADS, FIELD_PAD};
static const enum field recorded_columns[] = {PRODUCT, LEADING,      SCALARS,       WEIGHTS,
                                              KIND,    FIELD_OFFSET, FIELD_THREADS, FIELD_PAD};
static const enum field context_columns[] = {FIELD_TEAM, FIELD_CALLER, FIELD_PAD};
static const enum field last_result_columns[] = {KIND, FIELD_PAD};
static const enum field result_columns[] = {FIELD_NAME, PRODUCT,      SCALARS,
                                            LEADING,    FIELD_OFFSET, FIELD_PAD};

// With no shape, it writes the columns' names.
static void write_fields(FILE *file, const struct shape *shape, const enum field *columns) {
  for (const enum field *field = columns; *field != FIELD_PAD; field++) {
    if (field > columns) fputc(',', file);
    if (shape && (*field == FIELD_NAME || *field == FIELD_CALLER)) {
      write_text(file, shape_get(shape, *field));
    } else {
      fputs(shape ? shape_get(shape, *field) : field_names[*field], file);
    }
  }
}

// What holds for the whole program is in the first row.
static void write_context(FILE *file, const struct shape_list *list, const struct shape *shape) {
  const bool is_first = shape == list->items;
  if (list->recorded.run_ns > 0) {
    fputc(',', file);
    write_fields(file, shape, context_columns);
    fprintf(file,
            !shape     ? ",recorded_run_ns,recorded_version"
            : is_first ? ",%.0f,"
                       : ",,",
            list->recorded.run_ns);
    if (shape && is_first) write_text(file, keep(list->recorded.version));
  }
  if (list->recorded.library) fputs(shape ? "," : ",recorded_library", file);
  if (list->recorded.library && shape && is_first) write_text(file, list->recorded.library);
  fputc('\n', file);
}

static void write_shapes(FILE *file, const struct shape_list *list, const enum field *columns) {
  write_fields(file, NULL, columns);
  write_context(file, list, NULL);
  FOR_EACH (shape, *list) {
    write_fields(file, shape, columns);
    write_context(file, list, shape);
  }
}

void write_shape_file(FILE *file, const void *list) { write_shapes(file, list, listed_columns); }

void write_recorded_shapes(FILE *file, const void *list) {
  write_shapes(file, list, recorded_columns);
}

static void add_number(FILE *file, double number) {
  fputc(',', file);
  if (number != 0) fprintf(file, "%.7g", number);
}

static void add_text(FILE *file, const char *text) {
  fputc(',', file);
  write_text(file, text);
}

static void write_row(FILE *file, const struct run *run, const struct result *result,
                      const struct speed *speed) {
  const struct library_record *library = run_library(run, speed->library);
  const bool timed = speed->status == STATUS_TIMED;
  const bool unreliable = result_is_unreliable(run, result, speed);
  add_number(file, result->threads);
  add_text(file, speed->library);
  add_text(file, timed ? "true" : "false");
  add_number(file, speed->time_ns);
  add_number(file, speed->gflops.value);
  add_number(file, speed->ratio.value);
  add_number(file, speed->ratio.low);
  add_number(file, speed->ratio.high);
  add_text(file, speed->status == STATUS_DECLINED ? keep_format("declined: %s", speed->problem)
                 : timed                          ? ""
                                                  : speed->problem);
  add_text(file, shape_get(&result->shape, FIELD_CALLS));
  add_text(file, shape_get(&result->shape, FIELD_TOTAL_NS));
  add_text(file, run->subject);
  add_number(file, speed->library == run->subject ? result_ratio_to_best(run, result) : 0);
  add_number(file, speed->threads_used);
  add_text(file, !timed ? "" : unreliable ? "true" : "false");
  add_text(file, library ? library->kernel : "");
  add_text(file, library_conditions(library));
  add_text(file, result->cold ? "true" : "false");
  fputc(',', file);
  write_fields(file, &result->shape, last_result_columns);
  fputc('\n', file);
}

void write_result_csv(FILE *file, const void *content) {
  const struct run *run = content;
  write_fields(file, NULL, result_columns);
  fputs(
      ",threads,library,verified,time_ns,gflops,ratio,ratio_low,ratio_high,error,calls,total_ns,"
      "subject,ratio_to_best,threads_used,unstable,kernel,settings,cold,",
      file);
  write_fields(file, NULL, last_result_columns);
  fputc('\n', file);
  FOR_EACH (result, run->results) {
    FOR_EACH (speed, result->speeds) {
      write_fields(file, &result->shape, result_columns);
      write_row(file, run, result, speed);
    }
  }
}
