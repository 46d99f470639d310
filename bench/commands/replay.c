// Holds a replay against the recording that it came from, and works out the whole program's gain.
#include "bench/commands/session.h"

enum { MOST_COLD_RECHECKS = 8, DISAGREEMENTS_SHOWN = 4 };

static const double most_disagreement = 1.5;

// A recorded call's time includes one reading of the clock.
static const double clock_ns_a_call = 30;

// A call's time under each library, in the peers' order; 0 for one that has no sound timing.
struct call_times {
  double ns[MOST_LIBRARIES];
};

struct replayed {
  const struct result *result;
  double recorded_ns;  // a call
  struct call_times hot, cold;
  bool cold_is_closer;
};

struct replay {
  struct session *session;
  size_t own;  // the program's library, among the peers
  struct replayed *items;
  size_t count;
};

// From the paired ratios, which are steadier than each library's own median.
static struct call_times times_of(const struct run *run, const struct result *result) {
  struct call_times times = {{0}};
  const struct speed *subject = result_speed(result, run->subject);
  for (size_t i = 0; subject && i < result->speeds.count; i++) {
    const struct speed *speed = &result->speeds.items[i];
    if (speed == subject || result_has_sound_ratio(run, result, speed->library))
      times.ns[i] = result_call_ns(result, subject) * (speed == subject ? 1 : speed->ratio.value);
  }
  return times;
}

static double disagreement(double recorded_ns, double replayed_ns) {
  return fabs(log(recorded_ns / (replayed_ns + clock_ns_a_call)));
}

static bool disagrees(double recorded_ns, double replayed_ns) {
  return disagreement(recorded_ns, replayed_ns) > log(most_disagreement);
}

static void time_cold(const struct replay *replay, struct replayed *item) {
  struct session *session = replay->session;
  progress("timing %s cold", call_sizes_label(&item->result->shape.call).text);
  struct contest contest = {.rotate_bytes = machine_cold_bytes(), .is_trial = true};
  for (size_t i = 0; i < session->peers.count; i++)
    contest_add(&contest, &session->peers.items[i], &item->result->shape, item->result->threads);
  struct run scratch = run_empty();
  scratch.subject = session->run.subject;
  if (contest_run(&contest, session_seconds(session, &item->result->shape))) {
    run_add_contest(&scratch, &contest);
    item->cold = times_of(&scratch, scratch.results.items);
  }
  const double cold_ns = item->cold.ns[replay->own];
  item->cold_is_closer =
      cold_ns > 0 && disagreement(item->recorded_ns, cold_ns) <
                         disagreement(item->recorded_ns, item->hot.ns[replay->own]);
  run_free(&scratch);
  contest_free(&contest);
}

static const char *what_cold_does(const struct replay *replay, const struct replayed *item) {
  const double cold_ns = item->cold.ns[replay->own];
  if (cold_ns > 0) {
    return keep_format(
        "--cold gives %s, which %s", duration_label(cold_ns).text,
        disagrees(item->recorded_ns, cold_ns) ? "does not close the gap" : "closes the gap");
  }
  if (replay->session->workload.rotate_bytes) return "that was with --cold";
  return item->recorded_ns < item->hot.ns[replay->own] ? "--cold could only widen the gap"
                                                       : "--cold was not timed";
}

static void check_against_recording(const struct replay *replay, double all_ns,
                                    struct texts *sentences) {
  struct texts lines = {0};
  double count = 0;
  double disagreeing_ns = 0;
  int rechecks = 0;
  FOR_EACH (item, *replay) {
    const double hot_ns = item->hot.ns[replay->own];
    if (hot_ns == 0 || !disagrees(item->recorded_ns, hot_ns)) continue;
    count++;
    disagreeing_ns += item->result->shape.total_ns;
    const bool may_help = item->recorded_ns > hot_ns && !replay->session->workload.rotate_bytes;
    if (may_help && rechecks++ < MOST_COLD_RECHECKS && !interruption()) time_cold(replay, item);
    if (lines.count == DISAGREEMENTS_SHOWN) continue;
    texts_add(&lines, "  %s took %s a call there, and %s here; %s.",
              shape_label(&item->result->shape).text, duration_label(item->recorded_ns).text,
              duration_label(hot_ns).text, what_cold_does(replay, item));
  }
  progress(NULL);
  if (count > 0) {
    texts_add(
        sentences,
        "The replay disagrees with the recording by over %.1fx on %s, %.0f%% of the recorded time:",
        most_disagreement, count_label(count, "shape").text, 100 * disagreeing_ns / all_ns);
  }
  FOR_EACH (line, lines) APPEND(sentences, *line);
  free(lines.items);
}

// What a recorded call took beyond its replay, such as a library's start or page faults, is taken
// to stay. A preloaded engine leaves low precision and packed operands to the program's own
// library.
static double saved_ns(const struct replay *replay, const struct replayed *item, size_t peer) {
  const struct shape *shape = &item->result->shape;
  const double *ns = item->cold_is_closer ? item->cold.ns : item->hot.ns;
  const bool stays = &replay->session->peers.items[peer] == replay->session->engine &&
                     (type_is_narrow(shape->call.type) || call_is_prepacked(&shape->call));
  if (stays || ns[peer] == 0 || ns[replay->own] == 0) return 0;
  const double part = fmin(most_disagreement * ns[replay->own] / item->recorded_ns, 1);
  return shape_wall_ns(shape) * part * (1 - ns[peer] / ns[replay->own]);
}

static void foresee_gains(const struct replay *replay, struct texts *sentences) {
  const struct session *session = replay->session;
  const double run_ns = session->workload.shapes.recorded.run_ns;
  double wall_ns = 0;
  FOR_EACH (item, *replay) wall_ns += shape_wall_ns(&item->result->shape);
  const double overlap = fmax(wall_ns / run_ns, 1);  // of threads or processes that are no team
  texts_add(sentences, "These shapes were %.0f%% of the program's %s run, with %s.",
            100 * wall_ns / overlap / run_ns, duration_label(run_ns).text,
            session->peers.items[replay->own].name);
  struct texts others = {0};
  for (size_t i = 0; i < session->peers.count; i++) {
    const struct peer *peer = &session->peers.items[i];
    if (i == replay->own || peer->launch.interface != INTERFACE_BLAS) continue;
    double all_saved_ns = 0;
    FOR_EACH (item, *replay) all_saved_ns += saved_ns(replay, item, i) / overlap;
    texts_add(sentences, "With %s, the whole program should run %.2fx as fast.", peer->name,
              run_ns / (run_ns - all_saved_ns));
    APPEND(&others, peer_argument(peer));
  }
  if (others.count)
    texts_add(sentences, "For proof: bench try --vs %s -- PROGRAM...",
              shell_word(texts_join(&others, ",")));
  free(others.items);
}

static int by_recorded_time(const void *a, const void *b) {
  return compare_numbers(((const struct replayed *)b)->result->shape.total_ns,
                         ((const struct replayed *)a)->result->shape.total_ns);
}

void session_hold_against_recording(struct session *session) {
  const struct workload *workload = &session->workload;
  struct run *run = &session->run;
  if (workload->shapes.recorded.run_ns == 0 || !run->results.count) return;
  struct replay replay = {.session = session};
  while (replay.own < session->peers.count &&
         !session_is_recorded(session, &session->peers.items[replay.own]))
    replay.own++;
  if (replay.own == session->peers.count || !workload->has_own_threads) {
    texts_add(&run->replay,
              "The whole program's gain needs its own library, at its own threads: leave out --vs "
              "and --threads.");
    return;
  }
  double all_ns = workload->left_out_ns;
  FOR_EACH (result, run->results) {
    const struct shape *shape = &result->shape;
    all_ns += shape->total_ns;
    if (shape->total_ns > 0 && shape->calls > 0)
      APPEND(&replay,
             (struct replayed){result, shape->total_ns / shape->calls, times_of(run, result)});
  }
  if (!replay.count) return;
  qsort(replay.items, replay.count, sizeof *replay.items, by_recorded_time);
  check_against_recording(&replay, all_ns, &run->replay);
  foresee_gains(&replay, &run->replay);
  free(replay.items);
}
