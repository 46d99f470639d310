// The SVG picture: for the calls that matter, a timeline of each thread beside a map of C.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "call/peak.h"
#include "trace/log.h"

enum {
  MOST_SHAPES = 6,
  MOST_PANELS = MOST_SHAPES + 1,
  WIDTH = 1100,
  MARGIN = 16,
  HEADER_HEIGHT = 76,
  TITLE_HEIGHT = 50,
  AXIS_HEIGHT = 50,
  LANES_X = 132,
  LANES_WIDTH = 700,
  MAP_X = 880,
  MAP_WIDTH = 200,
  MAP_HEIGHT = 140,
};

struct panel {
  const struct trace_call *call;
  const struct shape_row *row;
  const char *which;
};

static double distance_from_mean(const struct trace_call *call, const struct shape_row *row) {
  return fabs((double)call->wall_ns - row->wall_ns.mean);
}

// A typical call of each costliest shape, and the first shape's slowest call if it stands out.
static int choose_panels(const struct trace_log *log, const struct shape_row *rows,
                         struct panel panels[MOST_PANELS]) {
  const int shapes = log->shapes->count < MOST_SHAPES ? log->shapes->count : MOST_SHAPES;
  const struct trace_call *typical[MOST_SHAPES] = {NULL};
  const struct trace_call *slowest = NULL;
  for (const struct trace_call *call = log->store.first; call; call = call->next) {
    int i = 0;
    while (i < shapes && !shape_row_holds(&rows[i], call)) i++;
    if (i == shapes) continue;
    if (i == 0 && (!slowest || call->wall_ns > slowest->wall_ns)) slowest = call;
    if (!typical[i] ||
        distance_from_mean(call, &rows[i]) < distance_from_mean(typical[i], &rows[i])) {
      typical[i] = call;
    }
  }
  int count = 0;
  for (int i = 0; i < shapes; i++) {
    if (!typical[i]) continue;
    panels[count++] = (struct panel){typical[i], &rows[i], "closest to the mean time"};
    if (i == 0 && slowest && slowest->wall_ns > typical[i]->wall_ns * 3 / 2) {
      panels[count++] = (struct panel){slowest, &rows[i], "the slowest"};
    }
  }
  return count;
}

static int lane_height(const struct trace_call *call) {
  return call->plan.threads <= 4 ? 36 : call->plan.threads <= 8 ? 22 : 15;
}

static int body_height(const struct trace_call *call) {
  const int lanes = call->plan.threads * lane_height(call);
  return lanes > MAP_HEIGHT ? lanes : MAP_HEIGHT;
}

static int panel_height(const struct trace_call *call) {
  return TITLE_HEIGHT + body_height(call) + AXIS_HEIGHT;
}

static double x_of(const struct trace_call *call, double ns) {
  return LANES_X + LANES_WIDTH * ns / fmax((double)call->wall_ns, 1);
}

static void write_ipc(FILE *file, struct trace_counts counts) {
  if (counts.cycles == 0) return;
  fprintf(file, ", %" PRId64 " instructions, IPC %.2f", counts.instructions,
          (double)counts.instructions / (double)counts.cycles);
}

static void draw_lane(FILE *file, const struct trace_call *call, int t) {
  const struct trace_thread *thread = &call->threads[t];
  const int y = t * lane_height(call);
  const int height = lane_height(call) - 3;
  fprintf(file, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", LANES_X - 8,
          y + height / 2 + 4, trace_thread_name(call->caller, t).text);
  for (int32_t i = 0; i < thread->span_count; i++) {
    const struct trace_span *span = &thread->spans[i];
    const double start_ns = (double)trace_span_start_ns(thread, i);
    const double x = x_of(call, start_ns);
    fprintf(
        file, "<rect x=\"%.3f\" y=\"%d\" width=\"%.3f\" height=\"%d\" fill=\"%s\"><title>%s: %s", x,
        y, x_of(call, (double)span->end_ns) - x, height, state_styles[span->state].colour,
        state_styles[span->state].name, trace_duration_label((double)span->end_ns - start_ns).text);
    if (span->block >= 0) fprintf(file, ", block %" PRId64, thread->blocks[span->block].id);
    if (!thread->joined) fputs(", never joined", file);
    write_ipc(file, span->counts);
    fputs("</title></rect>\n", file);
  }
  for (int32_t b = 1; b < thread->block_count; b++) {
    fprintf(file, "<path d=\"M%.2f %dv%d\" stroke=\"#fff\"/>\n",
            x_of(call, (double)thread->blocks[b].reserved_ns), y, height);
  }
}

// The elements of a block's rectangle that are wanted.
static double block_area(const struct trace_call *call, const struct trace_block *block) {
  const double rows = (double)(block->end_row - block->start_row);
  if (!call->shape.triangle) return rows * (double)(block->end_col - block->start_col);
  double area = 0;
  for (int64_t col = block->start_col; col < block->end_col; col++) {
    const int64_t inside =
        call->shape.triangle == TRIANGLE_LOWER ? block->end_row - col : col + 1 - block->start_row;
    area += fmax(fmin((double)inside, rows), 0);
  }
  return area;
}

static double block_gflops(const struct trace_call *call, const struct trace_block *block,
                           const struct trace_block_times *times) {
  return type_operations(call->shape.type) * block_area(call, block) *
         (double)(block->end_depth - block->start_depth) *
         (double)(block->end_item - block->start_item) /
         fmax((double)(times->end_ns - times->start_ns), 1);
}

// From dark purple for a standstill to yellow for the peak. Lightness alone tells.
static const int speed_colours[3][3] = {{68, 1, 84}, {33, 145, 140}, {253, 231, 37}};

static unsigned speed_colour(double share) {
  share = fmin(share, 1);
  const int from = share >= 0.5;
  unsigned colour = 0;
  for (int c = 0; c < 3; c++) {
    const int low = speed_colours[from][c];
    colour =
        colour << 8 | (unsigned)(low + (speed_colours[from + 1][c] - low) * (2 * share - from));
  }
  return colour;
}

// The pieces of a split depth share their rectangle, side by side. A batch's items are stacked.
static void draw_block(FILE *file, const struct trace_call *call, int t,
                       const struct trace_block *block, const struct trace_block_times *times,
                       double peak) {
  const struct call *shape = &call->shape;
  const double col_width = MAP_WIDTH / (double)shape->cols;
  const double row_height = body_height(call) / (double)shape->rows / (double)shape->batch;
  const double depth_width =
      col_width * (double)(block->end_col - block->start_col) / (double)shape->depth;
  const double x =
      MAP_X + col_width * (double)block->start_col + depth_width * (double)block->start_depth;
  const double items = (double)(block->end_item - block->start_item);
  const double y = row_height * ((double)block->start_item * (double)shape->rows +
                                 items * (double)block->start_row);
  const double width = depth_width * (double)(block->end_depth - block->start_depth);
  const double height = row_height * items * (double)(block->end_row - block->start_row);
  const double gflops = block_gflops(call, block, times);
  fprintf(file,
          "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"#%06x\" "
          "stroke=\"#fff\" stroke-width=\"0.6\"><title>block %" PRId64 " on %s: rows %" PRId64
          "-%" PRId64 ", cols %" PRId64 "-%" PRId64 ", depth %" PRId64 "-%" PRId64 ", %.1f GFLOP/s",
          x, y, width, height, speed_colour(gflops / peak), block->id,
          trace_thread_name(call->caller, t).text, block->start_row, block->end_row,
          block->start_col, block->end_col, block->start_depth, block->end_depth, gflops);
  if (shape->batch > 1)
    fprintf(file, ", items %" PRId64 "-%" PRId64, block->start_item, block->end_item);
  write_ipc(file, times->counts);
  fputs("</title></rect>\n", file);
  const double size = fmin(fmin(height, width * (t < 10 ? 1.5 : 0.8)), 12);
  if (size < 4) return;
  fprintf(file,
          "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.1f\" text-anchor=\"middle\" fill=\"%s\" "
          "pointer-events=\"none\">%d</text>\n",
          x + width / 2, y + height / 2 + size * 0.36, size, gflops < 0.6 * peak ? "#fff" : "#000",
          t);
}

static double run_own_loop(const void *call, int64_t iterations) {
  return ((const struct trace_call *)call)->plan.saturate_fma(iterations);
}

// It takes under a millisecond, since a picture may be drawn while its program runs.
static double peak_gflops_of(const struct trace_call *call) {
  enum { RUNS = 12, ITERATIONS = 15000 };
  static double peaks[TYPE_COUNT];
  double *peak = &peaks[call->shape.type];
  if (*peak == 0) *peak = measure_peak_gflops(run_own_loop, call, RUNS, ITERATIONS);
  return *peak;
}

static void draw_map(FILE *file, const struct trace_call *call) {
  const double peak = peak_gflops_of(call);
  for (int t = 0; t < call->plan.threads; t++) {
    const struct trace_thread *thread = &call->threads[t];
    for (int32_t b = 0, cursor = 0; b < thread->block_count; b++) {
      const struct trace_block_times times = trace_block_times(thread, b, &cursor);
      draw_block(file, call, t, &thread->blocks[b], &times, peak);
    }
  }
  const int y = body_height(call) + 6;
  fprintf(file,
          "<text x=\"%d\" y=\"-8\" fill=\"#555\">C by block (thread 0: caller)</text>\n"
          "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"8\" fill=\"url(#speed)\"/>\n"
          "<text x=\"%d\" y=\"%d\">0</text>"
          "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">a core's peak, %.3g GFLOP/s</text>\n",
          MAP_X, MAP_X, y, MAP_WIDTH, MAP_X, y + 22, MAP_X + MAP_WIDTH, y + 22, peak);
}

static void draw_panel(FILE *file, const struct panel *panel, int y) {
  const struct trace_call *call = panel->call;
  const struct plan_summary *plan = &call->plan;
  fprintf(
      file,
      "<g transform=\"translate(0 %d)\">\n"
      "<text x=\"%d\" y=\"-28\" font-size=\"14\" font-weight=\"bold\">%s: %s, %.1f GFLOP/s</text>\n"
      "<text x=\"%d\" y=\"-10\" fill=\"#555\">Call %" PRId64 ", %s of this shape's %" PRId64
      ". Strategy: %s, %s. Threads: %d (%s). Blocks: %" PRId64 ".</text>\n",
      y + TITLE_HEIGHT, MARGIN, call_short_label(&call->shape).text,
      trace_duration_label((double)call->wall_ns).text,
      call_operations(&call->shape) / fmax((double)call->wall_ns, 1), MARGIN, call->number + 1,
      panel->which, panel->row->wall_ns.count, plan->strategy, plan->isa, plan->threads,
      plan->provider, plan->blocks);
  for (int t = 0; t < plan->threads; t++) draw_lane(file, call, t);
  trace_draw_axis(file, LANES_X, plan->threads * lane_height(call), LANES_WIDTH,
                  (double)call->wall_ns);
  draw_map(file, call);
  fputs("</g>\n", file);
}

static void draw_header(FILE *file, const struct trace_log *log, int panels) {
  fprintf(file,
          "<linearGradient id=\"speed\"><stop stop-color=\"#%06x\"/>"
          "<stop offset=\"0.5\" stop-color=\"#%06x\"/><stop offset=\"1\" stop-color=\"#%06x\"/>"
          "</linearGradient>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
          "<text x=\"%d\" y=\"24\">gemmscope: %d of %" PRId64
          " traced calls, from the shapes (rows x depth x cols) with the most total time.",
          speed_colour(0), speed_colour(0.5), speed_colour(1), MARGIN, panels, log->store.calls);
  if (trace_dropped_calls(log)) {
    fprintf(file, " %" PRId64 " calls dropped at the memory cap.", trace_dropped_calls(log));
  }
  fputs("</text>\n", file);
  for (int state = 0, x = MARGIN; state < STATE_COUNT; state++) {
    fprintf(file,
            "<rect x=\"%d\" y=\"40\" width=\"14\" height=\"14\" fill=\"%s\"/>"
            "<text x=\"%d\" y=\"52\">%s</text>\n",
            x, state_styles[state].colour, x + 19, state_styles[state].name);
    x += 40 + 6 * (int)strlen(state_styles[state].name);
  }
}

static void write_picture(FILE *file, const struct trace_log *log) {
  struct panel panels[MOST_PANELS];
  struct shape_row *rows = log->shapes ? shape_table_sorted(log->shapes) : NULL;
  const int count = rows ? choose_panels(log, rows, panels) : 0;
  int height = HEADER_HEIGHT;
  for (int i = 0; i < count; i++) height += panel_height(panels[i].call);
  fprintf(file,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
          "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n",
          WIDTH, height, WIDTH, height);
  draw_header(file, log, count);
  for (int i = 0, y = HEADER_HEIGHT; i < count; y += panel_height(panels[i++].call)) {
    draw_panel(file, &panels[i], y);
  }
  fputs("</svg>\n", file);
  free(rows);
}

const struct trace_format trace_svg = {NULL, NULL, write_picture};
