// The tracer alone: filters, running statistics, counters, and the memory cap.
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call/clock.h"
#include "tests/support/check.h"
#include "trace/output.h"
#include "trace/session.h"

static struct trace_filter filter;

TEST(filters_choose_by_size_range_wildcard_and_alternative) {
  assert_true(trace_filter_parse(" 512 X * x 64-128 , 8x8x0\r\n", &filter));
  assert_true(trace_filter_matches(&filter, 512, 3, 64));
  assert_true(trace_filter_matches(&filter, 512, 9, 128));
  assert_true(trace_filter_matches(&filter, 8, 8, 77));
  assert_false(trace_filter_matches(&filter, 512, 3, 129));
  assert_false(trace_filter_matches(&filter, 511, 3, 64));
  assert_true(trace_filter_parse("", &filter) && trace_filter_matches(&filter, 1, 2, 3));
}

TEST(text_that_is_no_filter_is_refused) {
  static const char *const bad[] = {
      "8",      "8x8",         "8x8x8x8", "axbxc", "9-3x1x1",
      "-1x1x1", "1x1x1 2x2x2", "1.5x1x1", ",",     "99999999999999999999x1x1"};
  for (int i = 0; i < LENGTH_OF(bad); i++) assert_false(trace_filter_parse(bad[i], &filter));
}

TEST(merged_statistics_match_two_passes) {
  enum { VALUES = 5000, PARTS = 7 };
  static int64_t values[VALUES];
  uint64_t seed = 1;
  struct running parts[PARTS + 1] = {{0}};  // the last stays empty
  int64_t total = 0;
  int64_t least = INT64_MAX;
  int64_t most = 0;
  for (int i = 0; i < VALUES; i++) {
    values[i] = 1000000000000 + draw_size(&seed, 1000000);  // summing squares would lose the spread
    running_add(&parts[draw_size(&seed, PARTS) - 1], values[i]);
    total += values[i];
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
  }
  struct running all = {0};
  for (int i = PARTS; i >= 0; i--) running_merge(&all, &parts[i]);
  const double mean = (double)total / VALUES;
  double squares = 0;
  for (int i = 0; i < VALUES; i++) squares += pow((double)values[i] - mean, 2);
  assert_true(all.count == VALUES && all.total == total && all.min == least && all.max == most);
  assert_true(fabs(all.mean - mean) < 0.01);
  assert_true(fabs(running_deviation(&all) / sqrt(squares / (VALUES - 1)) - 1) < 1e-6);
}

TEST(the_shape_table_is_bounded_loses_no_time_and_has_room_for_a_late_costly_shape) {
  struct shape_table *table = test_calloc(1, sizeof *table);
  for (int64_t i = 1; i <= 10000; i++)
    shape_table_add(table, &(struct trace_call){.shape.rows = i, .wall_ns = i});
  struct shape_row *rows = shape_table_sorted(table);
  int64_t total = table->others.total;
  for (int i = 0; i < table->count; i++) total += rows[i].wall_ns.total;
  assert_int_equal(total, 10000 * 10001 / 2);
  assert_int_equal(rows[0].shape.rows, 10000);
  free(rows);
  test_free(table);
}

static double no_arithmetic(int64_t iterations) { return (double)iterations; }

static void record_call(int switches, int64_t busy_ns) {
  static const struct plan_summary plan = {
      .isa = "none", .strategy = "tiny", .threads = 1, .blocks = 1, .saturate_fma = no_arithmetic};
  struct trace_recorder *recorder = trace_claim(&(struct call){4, 4, 4, .batch = 1});
  struct trace_lane *lane = trace_open_single_block(recorder, &plan, STATE_KERNEL);
  const int64_t start_ns = busy_ns ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
  while (busy_ns && clock_ns(CLOCK_THREAD_CPUTIME_ID) < start_ns + busy_ns) continue;
  for (int i = 0; i < switches; i++) trace_enter(lane, i % 2 ? STATE_KERNEL : STATE_PACK_LHS);
  trace_close(recorder);
}

static void copy_log(const struct trace_log *log, void *copy) { *(struct trace_log *)copy = *log; }

static struct trace_log current_log(void) {
  struct trace_log log;
  assert_true(trace_read(copy_log, &log));
  return log;
}

static void restart(int64_t cap_bytes, const struct counter_events *events) {
  trace_clear();
  assert_true(trace_filter_parse(NULL, &filter));
  assert_true(trace_start(&(struct trace_settings){&filter, cap_bytes, events}));
}

static void assert_output_has(const struct trace_format *format, const char *words) {
  static char text[1 << 16];
  const struct trace_log log = current_log();
  assert_int_equal(trace_write_file("parts.out", format, &log), 0);
  FILE *file = fopen("parts.out", "r");
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  assert_non_null(strstr(text, words));
}

enum { FORMATS = 4 };
static const struct trace_format *const formats[FORMATS] = {&trace_ruy_text, &trace_chrome_json,
                                                            &trace_svg, &trace_statistics_overall};

TEST(past_the_cap_statistics_stay_exact_and_every_output_counts_the_dropped_calls) {
  restart(4096, NULL);
  record_call(3 * LANE_MAX_SPANS, 0);
  for (int i = 1; i < 100; i++) record_call(0, 0);
  const struct trace_log log = current_log();
  assert_in_range(log.store.calls, 1, 4096 / sizeof(struct trace_call));
  assert_int_equal(log.calls, 100);
  const struct statistics *totals = &log.recorders->lanes[0]->totals;
  assert_int_equal(totals->states[STATE_PACK_LHS].count, 3 * LANE_MAX_SPANS / 2);
  assert_int_equal(totals->states[STATE_PACK_LHS].total + totals->states[STATE_KERNEL].total,
                   totals->measures[MEASURE_CALL].total);
  char words[64];
  snprintf(words, sizeof words, "%d calls dropped", (int)trace_dropped_calls(&log));
  for (int i = 0; i < FORMATS; i++) assert_output_has(formats[i], words);
}

TEST(missing_counters_are_unavailable_and_never_zero) {
  static const struct counter_events unknown = {PERF_TYPE_SOFTWARE, 9999, 9999};
  struct trace_counts counts;
  assert_false(counters_read(&(struct thread_counters){0}, &counts));
  restart(1 << 20, &unknown);
  record_call(0, 0);
  assert_output_has(&trace_statistics_overall, "Instructions and cycles unavailable: ");
  assert_output_has(&trace_chrome_json, counters_unavailable(&unknown));
}

static const struct counter_events clocks = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
                                             PERF_COUNT_SW_TASK_CLOCK};

TEST(counts_go_to_the_phase_that_ran_and_reach_every_output) {
  if (counters_unavailable(&clocks)) skip();
  restart(1 << 20, &clocks);
  record_call(1, 20000000);
  const struct trace_span *spans = current_log().store.first->threads[0].spans;
  assert_true(spans[0].counts.instructions > 15000000 && spans[0].counts.cycles > 15000000);
  assert_true(spans[1].counts.instructions < spans[0].counts.instructions);
  for (int i = 0; i < FORMATS; i++) assert_output_has(formats[i], i == 1 ? "\"ipc\"" : "IPC");
}

TEST(counters_leave_alone_a_descriptor_that_the_host_has_reused) {
  if (counters_unavailable(&clocks)) skip();
  restart(1 << 20, &clocks);
  record_call(0, 0);
  const int reused = current_log().recorders->lanes[0]->counters.instructions.number;
  assert_int_equal(dup2(memfd_create("host", 0), reused), reused);
  assert_int_equal(pwrite(reused, &filter, sizeof filter, 0), sizeof filter);
  record_call(0, 100000);
  assert_int_equal(lseek(reused, 0, SEEK_CUR), 0);
  assert_true(current_log().store.last->threads[0].counted);
}

// A million calls stand for hours: the shape changes each time that the total has grown tenfold.
TEST(a_long_run_keeps_calls_of_every_stage_inside_the_cap) {
  struct trace_store store = {.cap_bytes = 1 << 20};
  struct shape_table *table = test_calloc(1, sizeof *table);
  struct trace_lane *lane = trace_lane_create();
  lane->thread.span_count = 50;
  struct trace_call call = {.plan.threads = 1, .wall_ns = 10};
  int64_t all_ns = 0;
  enum { STAGES = 8, CALLS = 125000 };
  for (; call.shape.rows < STAGES; call.shape.rows++, call.wall_ns *= 10) {
    for (int i = 0; i < CALLS; i++) {
      store_offer(&store, &call, &lane, shape_table_add(table, &call), all_ns += call.wall_ns);
    }
  }
  int kept[STAGES] = {0};
  for (const struct trace_call *at = store.first; at; at = at->next) kept[at->shape.rows]++;
  for (int stage = 0; stage < STAGES; stage++) assert_true(kept[stage] >= 3);
  assert_true(store.used_bytes <= store.cap_bytes);
  store_clear(&store);
  trace_lane_destroy(lane);
  test_free(table);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(filters_choose_by_size_range_wildcard_and_alternative),
      cmocka_unit_test(text_that_is_no_filter_is_refused),
      cmocka_unit_test(merged_statistics_match_two_passes),
      cmocka_unit_test(
          the_shape_table_is_bounded_loses_no_time_and_has_room_for_a_late_costly_shape),
      cmocka_unit_test(
          past_the_cap_statistics_stay_exact_and_every_output_counts_the_dropped_calls),
      cmocka_unit_test(missing_counters_are_unavailable_and_never_zero),
      cmocka_unit_test(counts_go_to_the_phase_that_ran_and_reach_every_output),
      cmocka_unit_test(counters_leave_alone_a_descriptor_that_the_host_has_reused),
      cmocka_unit_test(a_long_run_keeps_calls_of_every_stage_inside_the_cap),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
