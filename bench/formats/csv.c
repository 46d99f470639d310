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

// `fields` has a bit for each to write. With no shape, it writes their names.
static void write_fields(FILE *file, const struct shape *shape, unsigned fields) {
  const char *separator = "";
  for (enum field field = 0; field < FIELD_COUNT; field++) {
    if (!(fields >> field & 1)) continue;
    fputs(separator, file);
    separator = ",";
    if (shape && field == FIELD_NAME) {
      write_text(file, shape->name);
    } else {
      fputs(shape ? shape_get(shape, field) : field_names[field], file);
    }
  }
}

enum { EVERY_FIELD = (1 << FIELD_PAD) - 1 };  // the leading dimensions hold any padding

static void write_shapes(FILE *file, const struct shape_list *list, unsigned fields) {
  write_fields(file, NULL, fields);
  fputs(list->recorded_library ? ",recorded_library\n" : "\n", file);
  FOR_EACH (shape, *list) {
    write_fields(file, shape, fields);
    if (list->recorded_library) fputc(',', file);
    if (list->recorded_library && shape == list->items) write_text(file, list->recorded_library);
    fputc('\n', file);
  }
}

void write_shape_file(FILE *file, const void *list) { write_shapes(file, list, EVERY_FIELD); }

void write_recorded_shapes(FILE *file, const void *list) {
  write_shapes(file, list,
               EVERY_FIELD & ~(1U << FIELD_NAME | 1U << FIELD_ROUTINE | 1U << FIELD_BATCH |
                               1U << FIELD_OFFSET));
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
  const bool unreliable = speed->unstable || (speed->ratio.value > 0 &&
                                              !result_sound_ratio(run, result, speed->library));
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
  add_number(file, speed->library == run->subject ? result->ratio_to_best : 0);
  add_number(file, speed->threads_used);
  add_text(file, !timed ? "" : unreliable ? "true" : "false");
  add_text(file, library ? library->kernel : "");
  add_text(file, library_conditions(library));
  add_text(file, result->cold ? "true" : "false");
  fputc('\n', file);
}

void write_result_csv(FILE *file, const void *content) {
  const struct run *run = content;
  const unsigned fields = ((1U << FIELD_CALLS) - 1) & ~(1U << FIELD_ROUTINE | 1U << FIELD_BATCH);
  write_fields(file, NULL, fields);
  fputs(
      ",threads,library,verified,time_ns,gflops,ratio,ratio_low,ratio_high,error,calls,total_ns,"
      "subject,ratio_to_best,threads_used,unstable,kernel,settings,cold\n",
      file);
  FOR_EACH (result, run->results) {
    FOR_EACH (speed, result->speeds) {
      write_fields(file, &result->shape, fields);
      write_row(file, run, result, speed);
    }
  }
}
