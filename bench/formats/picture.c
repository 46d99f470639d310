// The SVG picture of a run: for each shape, every library's threads under one time axis. The
// tracer's own picture, with its states and its map of C, follows.
#include "bench/formats/formats.h"
#include "trace/axis.h"

enum {
  MOST_PANELS = 6,
  WIDTH = 1100,
  MARGIN = 16,
  LINE_HEIGHT = 18,
  HEADER_HEIGHT = 64,
  LANES_X = 190,
  LANES_WIDTH = 820,
  LIBRARY_GAP = 14,
  LEAST_LIBRARY_HEIGHT = 32,
  AXIS_HEIGHT = 44,
};

// Neighbours overlap by this much, or rounding would leave lines between them.
#define SEAM_WIDTH 0.05

static void write_escaped(FILE *file, const char *text) {
  for (const char *at = is_utf8(text) ? text : "(not UTF-8)"; *at; at++) {
    if (strchr("<>&", *at)) {
      fprintf(file, "&#%d;", *at);
    } else {
      fputc((unsigned char)*at < ' ' ? ' ' : *at, file);
    }
  }
}

static void draw_text(FILE *file, double x, int y, const char *style, const char *text) {
  fprintf(file, "<text x=\"%.0f\" y=\"%d\" %s>", x, y, style);
  write_escaped(file, text);
  fputs("</text>\n", file);
}

// Cut between characters, so that it fits left of the lanes.
static const char *short_name(const char *name) {
  enum { MOST_BYTES = 24 };
  int length = (int)strnlen(name, MOST_BYTES);
  while (length > 0 && (name[length] & 0xc0) == 0x80) length--;
  return keep_format("%.*s", length, name);
}

// Where a stretch has several phases they are stacked, unless the samples have no order at all.
static void draw_stretch(FILE *file, const struct stretch *stretch, double call_width, int top,
                         int height, bool stacks) {
  const double x = LANES_X + call_width * stretch->start;
  const double width = call_width * (stretch->end - stretch->start);
  double before = 0;
  for (enum phase phase = 0; phase < PHASE_COUNT; before += stretch->shares[phase++]) {
    const double share = stretch->shares[phase];
    if (share == 0) continue;
    fprintf(file,
            "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\">"
            "<title>%s: %.0f%%</title></rect>\n",
            stacks ? x : x + width * before, stacks ? top + height * (1 - before - share) : top,
            (stacks ? width : width * share) + SEAM_WIDTH, stacks ? height * share : height,
            phase_styles[phase].colour, phase_styles[phase].name, 100 * share);
  }
}

// These return the height that they took.
static int draw_library(FILE *file, const struct speed *speed, double call_width, struct label time,
                        int top) {
  const struct explanation *found = speed->explanation;
  draw_text(file, LANES_X - 10, top + 12, "text-anchor=\"end\" font-weight=\"bold\"",
            short_name(speed->library));
  if (!explanation_has_phases(found)) {
    draw_text(file, LANES_X, top + 12, "fill=\"#555\"",
              keep_format("could not be sampled: %s", found->problem));
    return LEAST_LIBRARY_HEIGHT;
  }
  draw_text(file, LANES_X - 10, top + 27, "text-anchor=\"end\" fill=\"#555\"",
            timeline_labels[found->origin]);
  const int lane = found->threads <= 2 ? 28 : found->threads <= 8 ? 16 : 6;
  fputs("<g shape-rendering=\"crispEdges\">\n", file);
  FOR_EACH (stretch, found->timeline)
    draw_stretch(file, stretch, call_width, top + lane * stretch->thread, lane - 2,
                 found->origin != TIMELINE_UNORDERED);
  fputs("</g>\n", file);
  draw_text(file, LANES_X + call_width + 8, top + lane * found->threads / 2 + 3, "", time.text);
  return (int)fmax(lane * found->threads, LEAST_LIBRARY_HEIGHT);
}

static int draw_panel(FILE *file, const struct run *run, const struct result *result, int top) {
  int y = top + LINE_HEIGHT;
  draw_text(file, MARGIN, y, "font-size=\"14\" font-weight=\"bold\"", result_label(result).text);
  double longest_ns = 0;
  FOR_EACH (speed, result->speeds) {
    const char *gap = result_gap(run, result, speed);
    if (*gap) draw_text(file, MARGIN, y += LINE_HEIGHT, "", gap);
    if (explanation_has_phases(speed->explanation))
      longest_ns = fmax(longest_ns, result_call_ns(result, speed));
  }
  FOR_EACH (speed, result->speeds) {
    if (!speed->explanation) continue;
    const double call_ns = result_call_ns(result, speed);
    y += LIBRARY_GAP;
    y += draw_library(file, speed, LANES_WIDTH * call_ns / longest_ns,
                      time_label(result_unit(run, result), call_ns), y);
  }
  trace_draw_axis(file, LANES_X, y + 2, LANES_WIDTH, longest_ns);
  return y + AXIS_HEIGHT - top;
}

static double weight_of(const struct result *result) {
  FOR_EACH (speed, result->speeds) {
    if (speed->explanation) return fmax(result->shape.calls, 1) * result_call_ns(result, speed);
  }
  return 0;
}

static int costliest_first(const void *a, const void *b) {
  return compare_numbers(weight_of(*(const struct result *const *)b),
                         weight_of(*(const struct result *const *)a));
}

static int draw_panels(FILE *file, const struct run *run) {
  OWNED const struct result **results = allocate(run->results.count, sizeof(struct result *));
  for (size_t i = 0; i < run->results.count; i++) results[i] = &run->results.items[i];
  qsort(results, run->results.count, sizeof(struct result *), costliest_first);
  draw_text(file, MARGIN, 24, "",
            "One call of each library, at its timed length, with a lane for each thread. Where "
            "calls differ, a lane stacks the phases by their shares.");
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
    const int x = MARGIN + 90 * (int)phase;
    fprintf(file, "<rect x=\"%d\" y=\"38\" width=\"14\" height=\"14\" fill=\"%s\"/>", x,
            phase_styles[phase].colour);
    draw_text(file, x + 19, 50, "", phase_styles[phase].name);
  }
  int height = HEADER_HEIGHT;
  for (size_t i = 0; i < run->results.count && i < MOST_PANELS && weight_of(results[i]) > 0; i++)
    height += draw_panel(file, run, results[i], height);
  return height;
}

void write_picture(FILE *file, const void *content) {
  static const char height_key[] = " height=\"";
  const struct run_traces *traces = content;
  OWNED char *panels = NULL;
  size_t length;
  FILE *memory = open_memstream(&panels, &length);
  if (!memory) return;
  const int top = draw_panels(memory, traces->run);
  fclose(memory);
  const char *own = traces->engines_text;
  const char *own_height = own ? strstr(own, height_key) : NULL;
  const long height = top + (own_height ? strtol(own_height + strlen(height_key), NULL, 10) : 0);
  fprintf(file,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%ld\" "
          "viewBox=\"0 0 %d %ld\" font-family=\"sans-serif\" font-size=\"12\">\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s",
          WIDTH, height, WIDTH, height, panels);
  if (own)
    fprintf(file,
            "<g transform=\"translate(0 %d)\">\n%s<path d=\"M%d 0h%d\" stroke=\"#ccc\"/></g>\n",
            top, own, MARGIN, WIDTH - 2 * MARGIN);
  fputs("</svg>\n", file);
}
