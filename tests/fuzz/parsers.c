// A libFuzzer target for the parser that PARSER names. What a parser accepts goes on to its users.
#include "bench/explain/explain.h"
#include "bench/formats/formats.h"
#include "bench/shapes/sources.h"
#include "trace/filter.h"

enum parser { sizes, filter, shape_file, mkl_log, onednn_log, results, comparison, trace };

static void read_sizes(const struct shape_text *input) {
  struct size_list list = {0};
  const bool parsed = sizes_parse("rows", input->text, LARGEST_SIZE, &list);
  for (size_t i = 0; parsed && i < list.count; i++) {
    if (list.items[i] < 1 || list.items[i] > LARGEST_SIZE) abort();
  }
  free(list.items);
}

static void read_filter(const struct shape_text *input) {
  static struct trace_filter parsed;
  if (trace_filter_parse(input->text, &parsed)) trace_filter_matches(&parsed, 8, 64, 512);
}

// What is accepted must survive being listed and read again.
static void read_shapes(const struct shape_text *input) {
  const struct shape defaults = shape_default();
  struct shape_list list = {0};
  struct shape_list again = {0};
  if (shapes_from_text(input, &defaults, &list) && list.count) {
    OWNED char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    write_shape_file(file, &list);
    fclose(file);
    if (!shapes_from_table(&(struct shape_text){"listed", text, length}, &defaults, &again) ||
        again.count != list.count)
      abort();
    for (size_t i = 0; i < list.count; i++) {
      if (strcmp(shape_label(&list.items[i]).text, shape_label(&again.items[i]).text) != 0) abort();
    }
  }
  shape_list_free(&list);
  shape_list_free(&again);
}

static FILE *nowhere(void) {
  static FILE *file;
  if (!file) file = fopen("/dev/null", "w");
  return file;
}

static void read_results(const struct shape_text *input) {
  struct history history = {0};
  bool parsed = true;
  for (int twice = 0; parsed && twice < 2; twice++) {
    struct step step;
    parsed = step_parse(input->source, input->text, input->length, &step);
    if (parsed) history_add(&history, &step);
    step_free(&step);
  }
  if (parsed) {
    history_finish(&history, 0.05);
    write_page(nowhere(), &history);
    write_result_markdown(nowhere(), &history);
    file_writer *const writers[] = {write_result_file, write_result_csv, export_writer("gbench"),
                                    export_writer("github-action"), export_writer("bencher")};
    for (size_t i = 0; i < COUNT_OF(writers); i++)
      writers[i](nowhere(), &history_latest(&history)->run);
  }
  history_free(&history);
}

static void read_trace(const struct shape_text *input) {
  struct profile profile = {0};
  if (profile_parse(input->source, input->text, input->length, &profile)) {
    FOR_EACH (group, profile) {
      if (group->calls == 0) continue;
      const struct limits limits = {.peak_gflops = 100,
                                    .bandwidth = 20,
                                    .cores = 2,
                                    .page_fault_ns = 500,
                                    .unit = unit_for(group->wall_ns)};
      struct losses losses;
      explain_states(nowhere(), group, limits.unit);
      find_traced_losses(group, &limits, &losses);
    }
    explain_caveats(nowhere(), &profile);
  }
  profile_free(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const readers[])(const struct shape_text *) = {
      [sizes] = read_sizes,        [filter] = read_filter,     [shape_file] = read_shapes,
      [mkl_log] = read_shapes,     [onednn_log] = read_shapes, [results] = read_results,
      [comparison] = read_results, [trace] = read_trace};
  OWNED char *text = memcpy(allocate(size + 1, 1), data, size);
  readers[PARSER](&(struct shape_text){"input", text, size});
  forget_kept_texts();
  return 0;
}
