#include "bench/formats/table.h"

#include <unistd.h>

#include "bench/formats/formats.h"
#include "bench/formats/text.h"
#include "bench/results/summary.h"

static const char shape_heading[] = "rows x depth x cols";

enum {
  PAGE_WIDTH = 120,
  WIDEST_NAME = 40,
  SUBJECT_WIDTH = 17,  // threads and speed
  DETAIL_WIDTH = 16,   // time and peak
  SPEED_WIDTH = 9,
  INTERVAL_WIDTH = 20,
  COMPACT_WIDTH = 8,  // of a ratio and its marks
  MOST_FULL_PEERS = 2,
};

static int at_least(int width, size_t least) { return width > (int)least ? width : (int)least; }

struct table table_open(FILE *file, const struct run *run) {
  return (struct table){.file = file,
                        .run = run,
                        .libraries = run_library_names(run),
                        .shape_width = (int)strlen(shape_heading)};
}

void table_fit(struct table *table, const struct shape *shape) {
  table->types |= 1U << shape->call.type;
  table->shape_width = at_least(table->shape_width, strlen(shape_label(shape).text));
  if (*shape->name)
    table->name_width = at_least(table->name_width, strnlen(shape->name, WIDEST_NAME) + 2);
}

static size_t peer_count(const struct table *table) { return table->libraries.count - 1; }

// Where a compact heading breaks a long name: after a hyphen if it can.
static int upper_length(const char *name) {
  const int length = (int)strlen(name);
  const char *hyphen = strchr(name, '-');
  if (length <= COMPACT_WIDTH + 2) return 0;
  int upper = hyphen && hyphen - name < COMPACT_WIDTH ? (int)(hyphen + 1 - name) : length / 2;
  while ((name[upper] & 0xc0) == 0x80) upper++;
  return upper;
}

static int peer_width(const struct table *table, const char *name) {
  if (!table->is_compact) return at_least(SPEED_WIDTH, strlen(name)) + 1 + INTERVAL_WIDTH;
  return at_least(at_least(COMPACT_WIDTH, (size_t)upper_length(name)),
                  strlen(name + upper_length(name)));
}

static int subject_width(const struct table *table) {
  return SUBJECT_WIDTH + (table->is_brief ? 0 : DETAIL_WIDTH);
}

static int room_for_labels(const struct table *table) {
  int width = subject_width(table);
  if (peer_count(table) > 1) width += 1 + (table->is_compact ? COMPACT_WIDTH : SPEED_WIDTH);
  for (size_t i = 1; i <= peer_count(table); i++)
    width += 1 + peer_width(table, table->libraries.items[i]);
  return PAGE_WIDTH - width;
}

// Until it fits: intervals go, then time and peak, then the names' own column.
static void lay_out(struct table *table) {
  const int labels = table->name_width + table->shape_width;
  table->is_compact = peer_count(table) > MOST_FULL_PEERS ||
                      (peer_count(table) > 1 && labels > room_for_labels(table));
  table->is_brief = table->is_compact && labels > room_for_labels(table);
  if (!table->is_brief || labels <= room_for_labels(table)) return;
  table->name_width = 0;
  table->shape_width = at_least(room_for_labels(table), strlen(shape_heading));
}

// Breaks a long line at spaces.
static void print_line(FILE *file, const char *line) {
  for (size_t width = PAGE_WIDTH; strlen(line) > width; width = PAGE_WIDTH - 4) {
    const char *space = memrchr(line + 4, ' ', width - 3);
    if (!space) break;
    fprintf(file, "%.*s\n    ", (int)(space - line), line);
    line = space + 1;
  }
  fprintf(file, "%s\n", line);
}

static void print_machine(FILE *file, const struct machine *machine, unsigned types) {
  if (machine->peak_gflops[0] == 0) return;
  fprintf(file, "%s, %d cores, %s kernels\nFMA peak a core:", machine->cpu, machine->usable_cores,
          machine->isa);
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    if (!type_is_real(type) && !(types >> type & 1)) continue;
    fprintf(file, "%s %.1f %s%s", type ? "," : "", machine->peak_gflops[type],
            type ? "" : "GFLOP/s ", elements[type].name);
  }
  fputc('\n', file);
}

static void print_compact_key(const struct table *table) {
  FILE *file = table->file;
  fprintf(file,
          "Ratios are %s's speed over each library's.\n"
          "* the best peer   ~ the 95%% interval includes 1   ? unreliable   /N it used N threads  "
          " - it declined\n",
          table->run->subject);
  bool has_upper = false;
  for (size_t i = 1; i <= peer_count(table); i++)
    has_upper |= upper_length(table->libraries.items[i]) > 0;
  if (!has_upper) return;
  fprintf(file, "\n%*s",
          table->name_width + table->shape_width + subject_width(table) + 1 + COMPACT_WIDTH, "");
  for (size_t i = 1; i <= peer_count(table); i++) {
    const char *name = table->libraries.items[i];
    fprintf(file, " %-*.*s", peer_width(table, name), upper_length(name), name);
  }
}

void table_print_heading(struct table *table) {
  FILE *file = table->file;
  const struct run *run = table->run;
  const bool about_engine = run->subject == keep(ENGINE_NAME);
  lay_out(table);
  print_machine(file, &run->machine, table->types);
  FOR_EACH (library, run->libraries) {
    if (library->name != keep(ENGINE_NAME) || !about_engine || *library_conditions(library))
      print_line(file, library_line(library));
  }
  if (!about_engine) fprintf(file, "The time, speed and ratios are those of %s.\n", run->subject);
  if (table->is_compact) print_compact_key(table);
  fprintf(file, "\n%-*s%-*s threads%s", table->name_width, "", table->shape_width, shape_heading,
          table->is_brief ? "  GFLOP/s" : "      time  GFLOP/s  peak");
  if (peer_count(table) > 1)
    fprintf(file, table->is_compact ? "  %-*s" : " %*s",
            table->is_compact ? COMPACT_WIDTH - 1 : SPEED_WIDTH, "vs best");
  for (size_t i = 1; i <= peer_count(table); i++) {
    const char *name = table->libraries.items[i];
    if (table->is_compact)
      fprintf(file, " %-*s", peer_width(table, name), name + upper_length(name));
    if (!table->is_compact)
      fprintf(file, " %*s %-*s", SPEED_WIDTH, name, INTERVAL_WIDTH, "ratio (95% interval)");
  }
  fputc('\n', file);
  fflush(file);
}

static void print_ratio(FILE *file, int width, const char *text,
                        const struct estimate *sound_ratio) {
  const char *no_color = getenv("NO_COLOR");
  const bool coloured = sound_ratio && isatty(fileno(file)) && !(no_color && *no_color);
  const char *colour = coloured && sound_ratio->low > 1    ? "\033[32m"
                       : coloured && sound_ratio->high < 1 ? "\033[31m"
                                                           : "";
  fprintf(file, " %s%-*s%s", colour, width, text, *colour ? "\033[0m" : "");
}

static struct label threads_mark(const struct result *result, const struct speed *speed) {
  const bool differs = speed && speed->threads_used && speed->threads_used != result->threads;
  return differs ? make_label("/%d", speed->threads_used) : (struct label){""};
}

static struct label compact_ratio(const struct table *table, const struct result *result,
                                  const struct speed *speed) {
  if (!speed || speed->status == STATUS_DECLINED) return make_label("-");
  if (speed->status != STATUS_TIMED) return make_label("%s", speed_failure(speed));
  if (speed->ratio.value == 0) return (struct label){""};
  const struct estimate *ratio = &speed->ratio;
  const char *doubt = !result_has_sound_ratio(table->run, result, speed->library) ? "?"
                      : ratio->low <= 1 && ratio->high >= 1                       ? "~"
                                                                                  : "";
  return make_label("%.*f%s%s%s", ratio->value < 9.995 ? 2 : ratio->value < 99.95, ratio->value,
                    doubt, speed == result_best_peer(table->run, result) ? "*" : "",
                    threads_mark(result, speed).text);
}

static void print_peer(const struct table *table, const struct result *result, const char *name) {
  const struct speed *speed = result_entry(result, name);
  const struct estimate *sound =
      result_has_sound_ratio(table->run, result, name) ? &speed->ratio : NULL;
  if (table->is_compact) {
    print_ratio(table->file, peer_width(table, name), compact_ratio(table, result, speed).text,
                sound);
    return;
  }
  const bool timed = speed && speed->status == STATUS_TIMED;
  fprintf(table->file, " %*s", at_least(SPEED_WIDTH, strlen(name)),
          timed ? speed_label(speed->gflops.value).text : speed_failure(speed));
  const bool has_ratio = timed && speed->ratio.value > 0;
  print_ratio(table->file, INTERVAL_WIDTH,
              has_ratio ? make_label("%s%s%s", ratio_label(speed->ratio).text, sound ? "" : "?",
                                     threads_mark(result, speed).text)
                              .text
                        : "",
              sound);
}

static void print_subject(const struct table *table, const struct result *result) {
  const struct speed *speed = result_entry(result, table->run->subject);
  const bool timed = speed->status == STATUS_TIMED;
  const double share = timed ? result_peak_share(table->run, result) : 0;
  FILE *file = table->file;
  fprintf(file, " %7s", make_label("%d%s", result->threads, threads_mark(result, speed).text).text);
  if (!table->is_brief)
    fprintf(file, " %9s", timed ? duration_label(result_call_ns(result, speed)).text : "");
  fprintf(
      file, " %8s",
      timed ? make_label("%s%s", speed_label(speed->gflops.value).text, speed->unstable ? "?" : "")
                  .text
            : speed_failure(speed));
  if (!table->is_brief)
    fprintf(file, " %5s", share > 0 ? make_label("%.0f%%", 100 * share).text : "-");
}

static void print_best(const struct table *table, const struct result *result) {
  const struct speed *best = result_best_peer(table->run, result);
  const struct label text = best ? make_label("%.2fx", best->ratio.value) : make_label("-");
  fprintf(table->file, "%*s", table->is_compact ? 1 : SPEED_WIDTH - (int)strlen(text.text), "");
  print_ratio(table->file, table->is_compact ? COMPACT_WIDTH - 1 : 0, text.text,
              best ? &best->ratio : NULL);
}

static void print_caveats(const struct table *table, const struct result *result) {
  FOR_EACH (speed, result->speeds) {
    if (speed->unstable)
      print_line(table->file, keep_format("  unreliable, though timed twice: %s: %s",
                                          speed->library, speed->problem));
  }
}

void table_print_row(const struct table *table, const struct result *result) {
  FILE *file = table->file;
  const struct shape *shape = &result->shape;
  const char *name = *shape->name ? keep_format("%s ", shape->name) : "";
  const int width = table->name_width + table->shape_width;
  const char *label = keep_format("%-*s%s", table->name_width, name, shape_label(shape).text);
  if (table->is_compact && (int)strlen(label) > width) {
    const bool shape_fits = (int)strlen(shape_label(shape).text) + 2 <= width;
    print_line(file, shape_fits ? shape->name : label);
    label = shape_fits ? keep_format("  %s", shape_label(shape).text) : "";
  }
  fprintf(file, "%-*s", width, label);
  print_subject(table, result);
  if (peer_count(table) > 1) print_best(table, result);
  for (size_t i = 1; i <= peer_count(table); i++)
    print_peer(table, result, table->libraries.items[i]);
  fputc('\n', file);
  print_caveats(table, result);
  fflush(file);
}

void table_close(struct table *table) {
  struct texts footnotes = {0};
  bool has_threads_mark = false;
  FOR_EACH (result, table->run->results) {
    FOR_EACH (speed, result->speeds) {
      has_threads_mark |= *threads_mark(result, speed).text != 0;
      const char *line = speed->status == STATUS_DECLINED
                             ? keep_format("%s declined: %s.", speed->library, speed->problem)
                             : NULL;
      if (line && footnotes.count < MOST_LIBRARIES * 4UL && !texts_has(&footnotes, line))
        APPEND(&footnotes, line);
    }
  }
  if (has_threads_mark && !table->is_compact)
    texts_add(&footnotes, "/N: that library was seen to use N threads, not the number allowed.");
  struct texts sentences = summary_sentences(table->run, &footnotes);
  if (sentences.count) fputc('\n', table->file);
  FOR_EACH (sentence, sentences) print_line(table->file, *sentence);
  free(sentences.items);
  free(footnotes.items);
  free(table->libraries.items);
}

void print_sentences(FILE *file, const char *title, const struct texts *sentences) {
  if (sentences->count) fprintf(file, "\n%s\n", title);
  FOR_EACH (sentence, *sentences) fprintf(file, "%s\n", *sentence);
}
