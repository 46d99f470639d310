// Cliffs and crossovers. The sweep only suggests them: its shapes were timed at different moments.
// Each is reported if a fresh, paired timing of the cases involved bears it out.
#include <inttypes.h>

#include "bench/commands/session.h"
#include "bench/formats/table.h"
#include "bench/support/index.h"

enum axis { SQUARE, ROWS, DEPTH, COLS, AXES };
enum { MOST_RECHECKS_A_KIND = 12 };
enum kind { CLIFF, STEP, THREADS_HURT, THREADS_PAY, LEAD_CHANGE, KINDS };

static const double cliff_share = 0.7;  // of the speed of the neighbours on both sides
static const double step_share = 0.75;  // of the speed just before: a third, less some noise
static const double clear_gain = 1.1;   // for threads
static const double clear_lead = 1.03;  // for libraries

struct point {
  const struct result *result;
  int64_t size;
};

// Results that differ in one size only, by rising size.
struct series {
  struct point *points;
  size_t count;
  enum axis axis;
};

struct search {
  struct session *session;
  struct index results;  // by their keys
  int rechecks[KINDS], skipped;
};

// One side of a paired timing.
struct entrant {
  int peer;
  const struct point *point;
  int threads;
};

static double speed(const struct search *search, const struct result *result, int peer) {
  const struct speed *timed =
      result ? result_speed(result, search->session->peers.items[peer].name) : NULL;
  return timed ? timed->gflops.value : 0;
}

static bool may_recheck(struct search *search, enum kind kind) {
  const bool allowed = search->rechecks[kind]++ < MOST_RECHECKS_A_KIND;
  search->skipped += !allowed;
  return allowed && !interruption();
}

// GFLOP/s of the first over the second's. All zeros if either fails or is unstable.
static struct estimate recheck(struct search *search, struct entrant first, struct entrant second) {
  struct session *session = search->session;
  const struct shape *shapes[2] = {&first.point->result->shape, &second.point->result->shape};
  progress("timing %s again", call_sizes_label(&shapes[0]->call).text);
  struct contest contest = {.rotate_bytes = session->workload.rotate_bytes};
  contest_add(&contest, &session->peers.items[first.peer], shapes[0], first.threads);
  contest_add(&contest, &session->peers.items[second.peer], shapes[1], second.threads);
  struct estimate ratio = {0};
  if (contest_run(&contest, session->seconds_a_shape) && contest_is_sound(&contest)) {
    const double work = call_operations(&shapes[0]->call) / call_operations(&shapes[1]->call);
    const struct estimate time = contest_estimate(&contest, 1, 0);
    ratio = (struct estimate){
        .value = time.value * work, .low = time.low * work, .high = time.high * work};
  }
  contest_free(&contest);
  return ratio;
}

static bool is_above(struct estimate ratio, double by) {
  return ratio.value >= by && ratio.low > 1;
}

static struct label size_options(enum axis axis, const struct shape *shape, const char *sizes) {
  if (axis == SQUARE) return make_label("--square %s", sizes);
  struct label each[AXES] = {{""},
                             make_label("%" PRId64, shape->call.rows),
                             make_label("%" PRId64, shape->call.depth),
                             make_label("%" PRId64, shape->call.cols)};
  if (axis != AXES) each[axis] = make_label("%s", sizes);
  return make_label("--rows %s --depth %s --cols %s", each[ROWS].text, each[DEPTH].text,
                    each[COLS].text);
}

// Adds the sentence, and the command that shows it again.
static void report(struct search *search, const char *sentence, const struct shape *shape,
                   struct label sizes, struct label threads) {
  const struct options *options = search->session->options;
  struct texts words = {0};
  texts_add(&words, "  bench %s%s --threads %s", sizes.text, shape_options(shape).text,
            threads.text);
  if (options->subject) texts_add(&words, "--subject %s", shell_word(options->subject));
  if (options->vs) texts_add(&words, "--vs %s", shell_word(options->vs));
  FOR_EACH (setting, options->environment) texts_add(&words, "--env %s", shell_word(*setting));
  if (options->as_shipped) texts_add(&words, "--as-shipped");
  if (options->cold) texts_add(&words, "--cold");
  APPEND(&search->session->run.findings, sentence);
  APPEND(&search->session->run.findings, texts_join(&words, " "));
  free(words.items);
}

// The faster of the two nearest points on one side, so that a dip two sizes wide is still seen.
static const struct point *neighbour(const struct search *search, const struct point *near,
                                     const struct point *far, int peer) {
  return far && speed(search, far->result, peer) > speed(search, near->result, peer) ? far : near;
}

static void find_cliffs(struct search *search, const struct series *series, int peer) {
  for (size_t i = 1; i + 1 < series->count; i++) {
    const struct point *at = &series->points[i];
    const struct point *sides[2] = {
        neighbour(search, at - 1, i > 1 ? at - 2 : NULL, peer),
        neighbour(search, at + 1, i + 2 < series->count ? at + 2 : NULL, peer)};
    const double here = speed(search, at->result, peer);
    const double around =
        fmin(speed(search, sides[0]->result, peer), speed(search, sides[1]->result, peer));
    if (here == 0 || here > cliff_share * around || !may_recheck(search, CLIFF)) continue;
    double least = INFINITY;
    for (int side = 0; side < 2 && least > 0; side++) {
      const struct estimate ratio =
          recheck(search, (struct entrant){peer, sides[side], at->result->threads},
                  (struct entrant){peer, at, at->result->threads});
      least = is_above(ratio, 1 / cliff_share) ? fmin(least, ratio.value) : 0;
    }
    if (least == 0) continue;
    const struct label sizes =
        make_label("%" PRId64 ",%" PRId64 ",%" PRId64, sides[0]->size, at->size, sides[1]->size);
    report(
        search,
        keep_format("cliff: %s runs %s at %.0f%% of its speed at sizes %" PRId64 " and %" PRId64
                    " (threads: %d)",
                    search->session->peers.items[peer].name, shape_label(&at->result->shape).text,
                    100 / least, sides[0]->size, sides[1]->size, at->result->threads),
        &at->result->shape, size_options(series->axis, &at->result->shape, sizes.text),
        make_label("%d", at->result->threads));
  }
}

// A drop that the next two sizes, if there are any, do not recover from.
static bool looks_like_a_step(const struct search *search, const struct series *series, size_t at,
                              int peer) {
  const double before = speed(search, series->points[at - 1].result, peer);
  for (size_t i = at; i < series->count && i <= at + 2; i++) {
    const double after = speed(search, series->points[i].result, peer);
    if (after == 0 || after > (i == at ? step_share : sqrt(step_share)) * before) return false;
  }
  return true;
}

static void find_steps(struct search *search, const struct series *series, int peer) {
  for (size_t i = 1; i < series->count; i++) {
    if (!looks_like_a_step(search, series, i, peer) || !may_recheck(search, STEP)) continue;
    const struct point *at = &series->points[i];
    const struct result *result = at->result;
    const struct estimate ratio = recheck(search, (struct entrant){peer, at - 1, result->threads},
                                          (struct entrant){peer, at, result->threads});
    if (!is_above(ratio, 1 / step_share)) continue;
    report(search,
           keep_format("cliff: %s steps down at %s to %.0f%% of its speed at size %" PRId64
                       "%s (threads: %d)",
                       search->session->peers.items[peer].name, shape_label(&result->shape).text,
                       100 / ratio.value, at[-1].size,
                       i + 1 < series->count ? ", and stays down" : "", result->threads),
           &result->shape,
           size_options(series->axis, &result->shape,
                        make_label("%" PRId64 ",%" PRId64, at[-1].size, at->size).text),
           make_label("%d", result->threads));
  }
}

// -1 unless one library is clearly the fastest.
static int leader_at(const struct search *search, const struct point *point) {
  for (int peer = 0; peer < (int)search->session->peers.count; peer++) {
    int beaten = 0;
    for (int other = 0; other < (int)search->session->peers.count; other++) {
      beaten +=
          speed(search, point->result, peer) > clear_lead * speed(search, point->result, other);
    }
    if (beaten == (int)search->session->peers.count - 1) return peer;
  }
  return -1;
}

static void find_lead_changes(struct search *search, const struct series *series) {
  const struct point *before = NULL;
  for (const struct point *at = series->points; at < series->points + series->count; at++) {
    const int now = leader_at(search, at);
    if (now < 0) continue;
    const int then = before ? leader_at(search, before) : now;
    const int threads = at->result->threads;
    if (before && then != now && may_recheck(search, LEAD_CHANGE) &&
        is_above(recheck(search, (struct entrant){now, at, threads},
                         (struct entrant){then, at, threads}),
                 clear_lead) &&
        is_above(recheck(search, (struct entrant){then, before, threads},
                         (struct entrant){now, before, threads}),
                 clear_lead)) {
      report(search,
             keep_format("crossover: the lead passes from %s at %s to %s at %s (threads: %d)",
                         search->session->peers.items[then].name,
                         call_sizes_label(&before->result->shape.call).text,
                         search->session->peers.items[now].name,
                         shape_label(&at->result->shape).text, threads),
             &at->result->shape,
             size_options(series->axis, &at->result->shape,
                          make_label("%" PRId64 ",%" PRId64, before->size, at->size).text),
             make_label("%d", threads));
    }
    before = at;
  }
}

// The next smaller thread count of the run, or 0.
static int fewer_threads(const struct search *search, int threads) {
  const struct size_list *counts = &search->session->workload.threads;
  int64_t fewer = 0;
  for (size_t i = 0; i < counts->count; i++) {
    if (counts->items[i] < threads && counts->items[i] > fewer) fewer = counts->items[i];
  }
  return (int)fewer;
}

// A point's speed over the same shape's on fewer threads, or 0.
static double thread_gain(const struct search *search, const struct point *point, int peer) {
  const struct result *result = point->result;
  const struct shape_key key =
      shape_key(&result->shape, fewer_threads(search, result->threads), result->cold);
  const size_t fewer = index_find(&search->results, &key, sizeof key);
  const double base = speed(
      search, fewer == INDEX_MISSING ? NULL : &search->session->run.results.items[fewer], peer);
  return base > 0 ? speed(search, point->result, peer) / base : 0;
}

static void find_threads_hurting(struct search *search, const struct point *at, int peer) {
  const double gain = thread_gain(search, at, peer);
  if (gain == 0 || gain > 1 / clear_gain || !may_recheck(search, THREADS_HURT)) return;
  const int fewer = fewer_threads(search, at->result->threads);
  const struct estimate ratio = recheck(search, (struct entrant){peer, at, fewer},
                                        (struct entrant){peer, at, at->result->threads});
  if (!is_above(ratio, clear_gain)) return;
  report(search,
         keep_format("threads hurt: %s takes %.2fx as long at %s on %d threads as on %d",
                     search->session->peers.items[peer].name, ratio.value,
                     shape_label(&at->result->shape).text, at->result->threads, fewer),
         &at->result->shape, size_options(AXES, &at->result->shape, ""),
         make_label("%d,%d", fewer, at->result->threads));
}

static void find_threads_paying(struct search *search, const struct series *series, int peer) {
  size_t first = series->count;
  while (first > 0 && thread_gain(search, &series->points[first - 1], peer) >= clear_gain) first--;
  if (first == 0 || first == series->count || !may_recheck(search, THREADS_PAY)) return;
  const struct point *at = &series->points[first];
  const int fewer = fewer_threads(search, at->result->threads);
  const struct estimate gain = recheck(search, (struct entrant){peer, at, at->result->threads},
                                       (struct entrant){peer, at, fewer});
  if (!is_above(gain, clear_gain) ||
      is_above(recheck(search, (struct entrant){peer, at - 1, at->result->threads},
                       (struct entrant){peer, at - 1, fewer}),
               clear_gain)) {
    return;
  }
  report(
      search,
      keep_format(
          "threads start to pay: %s gains %.2fx from %d threads over %d at %s, and not at %s",
          search->session->peers.items[peer].name, gain.value, at->result->threads, fewer,
          shape_label(&at->result->shape).text, call_sizes_label(&at[-1].result->shape.call).text),
      &at->result->shape,
      size_options(series->axis, &at->result->shape,
                   make_label("%" PRId64 ",%" PRId64, at[-1].size, at->size).text),
      make_label("%d,%d", fewer, at->result->threads));
}

static int by_size(const void *a, const void *b) {
  return compare_numbers((double)((const struct point *)a)->size,
                         (double)((const struct point *)b)->size);
}

// The same for all the members of a series: the swept sizes are gone, and so are the leading
// dimensions that follow from them.
static struct shape_key series_key(const struct result *result, enum axis axis) {
  struct shape_key key = result_key(result);
  for (enum side m = LHS; m < MATRICES; m++) {
    const bool follows =
        key.call.leading[m] == call_storage(&result->shape.call, m).length + result->shape.pad;
    if (follows) key.call.leading[m] = -result->shape.pad;
  }
  if (axis == SQUARE || axis == ROWS) key.call.rows = 0;
  if (axis == SQUARE || axis == DEPTH) key.call.depth = 0;
  if (axis == SQUARE || axis == COLS) key.call.cols = 0;
  return key;
}

static void search_series(struct search *search, const struct series *series) {
  qsort(series->points, series->count, sizeof *series->points, by_size);
  for (int peer = 0; peer < (int)search->session->peers.count; peer++) {
    find_cliffs(search, series, peer);
    find_steps(search, series, peer);
    find_threads_paying(search, series, peer);
  }
  find_lead_changes(search, series);
}

static void search_axis(struct search *search, enum axis axis) {
  const struct run *run = &search->session->run;
  OWNED struct series *all = allocate(run->results.count, sizeof *all);
  OWNED_INDEX struct index index = {0};
  FOR_EACH (result, run->results) {
    const struct call *call = &result->shape.call;
    if (axis == SQUARE && (call->rows != call->depth || call->rows != call->cols)) continue;
    const struct shape_key key = series_key(result, axis);
    struct series *series =
        &all[index_add(&index, &key, sizeof key, (size_t)(result - run->results.items))];
    series->axis = axis;
    series->points = grow(series->points, series->count, sizeof *series->points);
    series->points[series->count++] = (struct point){result, axis == DEPTH  ? call->depth
                                                             : axis == COLS ? call->cols
                                                                            : call->rows};
  }
  for (struct series *series = all; series < all + run->results.count; series++) {
    if (series->count > 1) search_series(search, series);
    free(series->points);
  }
}

void session_find(struct session *session) {
  struct run *run = &session->run;
  const struct workload *workload = &session->workload;
  if (run->results.count < 2 || (!workload->is_sweep && workload->threads.count < 2)) return;
  run->searched_for_findings = true;
  struct search search = {.session = session};
  FOR_EACH (result, run->results) {
    const struct shape_key key = result_key(result);
    index_add(&search.results, &key, sizeof key, (size_t)(result - run->results.items));
  }
  for (enum axis axis = SQUARE; workload->is_sweep && axis < AXES; axis++)
    search_axis(&search, axis);
  FOR_EACH (result, run->results) {
    for (int peer = 0; peer < (int)session->peers.count; peer++)
      find_threads_hurting(&search, &(struct point){.result = result}, peer);
  }
  index_free(&search.results);
  if (search.skipped)
    texts_add(&run->findings,
              "%d more candidates were not timed again; narrow the sweep to see them",
              search.skipped);
  progress(NULL);
  print_sentences(session->out, "Findings, each timed a second time:", &run->findings);
}
