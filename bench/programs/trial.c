#include "bench/programs/trial.h"

#include "bench/timing/fairness.h"

enum {
  FEWEST_ROUNDS = 6,  // whose range is a 95% interval for the median
  ROUNDS_A_LOOK = 4,
  MOST_ROUNDS = 60,
  USUAL_BUDGET_S = 120,
};

// Above 95%, since the intervals are looked at several times and for several libraries.
static const double confidence = 0.99;

// Loading one more library, and where the loader puts things, move a program's time this much.
static const double least_difference = 0.01;

// An interval this narrow has settled, and so has one within a part of the difference that it
// shows.
static const double settled_width = 0.04;
static const double settled_part = 0.5;

const char *const finding_names[FINDING_COUNT] = {"no difference", "faster", "slower",
                                                  "too few runs"};

static void report_failure(const struct trial *trial, struct candidate *candidate,
                           struct program_run run) {
  if (interruption()) return;
  candidate->failure = run.failure;
  candidate->last_output = run.last_output;
  const bool is_as_is = candidate == trial->candidates;
  note("%s %s%s%s%s%s", trial->argv[0], run.failure, is_as_is ? "" : " with ",
       is_as_is ? "" : candidate->name,
       *run.last_output ? ". Its last output:\n" : ", and no output", run.last_output);
}

static const char *why_unreached(const struct survey *with_it) {
  const struct reached *most = with_it->recording.libraries.items;
  return most ? keep_format("no call reached it: the program calls %s, which went to %s",
                            most->routine, *most->file ? basename(most->file) : "no library")
              : keep("no call reached it: the program made none that it has");
}

static bool add_candidate(struct trial *trial, struct peer *peer, const struct own_library *own,
                          const struct survey *as_is) {
  progress("checking %s", peer->name);
  struct candidate *candidate = &trial->candidates[trial->count++];
  const char *problem = stand_in_prepare(peer, own, as_is);
  *candidate = (struct candidate){
      .name = peer->name, .description = keep(peer_description(peer).text), .declined = problem};
  if (problem) return true;
  const char *preloads = stand_in_preloads(peer);
  struct survey survey = {.has_libgomp = false};
  const bool ok = preloads && survey_program(trial->argv, preloads, &peer->launch.environment,
                                             trial->limit_ns, &survey);
  if (ok) {
    FOR_EACH (setting, peer->launch.environment) APPEND(&candidate->settings, *setting);
    texts_add(&candidate->settings, "LD_PRELOAD=%s", preloads);
    candidate->line = keep_format("%s %s", stand_in_line(peer), trial->command);
    candidate->products_ns = survey.recording.wall_ns;
    candidate->reached_by = stand_in_evidence(peer, &survey);
    if (survey.run.failure) report_failure(trial, candidate, survey.run);
    if (!survey.run.failure && !candidate->reached_by) candidate->declined = why_unreached(&survey);
  }
  survey_free(&survey);
  return ok;
}

static bool is_running(const struct candidate *candidate) {
  return !candidate->declined && !candidate->failure;
}

static size_t running_libraries(const struct trial *trial) {
  size_t count = 0;
  for (size_t i = 1; i < trial->count; i++) count += is_running(&trial->candidates[i]);
  return count;
}

static bool take_in(struct trial *trial, const struct survey *as_is, struct peers *peers) {
  struct candidate *first = &trial->candidates[trial->count++];
  *first = (struct candidate){.name = keep("as it is"),
                              .description = keep(""),
                              .line = trial->command,
                              .products_ns = as_is->recording.wall_ns};
  if (as_is->run.failure) {
    report_failure(trial, first, as_is->run);
    return false;
  }
  if (!as_is->recording.was_loaded)
    return fail("nothing can be preloaded into %s: it is linked statically, or setuid",
                trial->argv[0]);
  trial->limit_ns = 30 * as_is->run.wall_ns + 30e9;  // generous even for ten times slower
  const struct own_library own = own_library_of(as_is);
  first->description = own.description;
  first->reached_by = keep(count_label(as_is->recording.calls, "product").text);
  bool ok = true;
  for (size_t i = 0; ok && i < peers->count && !interruption(); i++)
    ok = add_candidate(trial, &peers->items[i], &own, as_is);
  return ok && !interruption();
}

bool trial_prepare(struct trial *trial, struct peers *peers) {
  progress("watching one run as it is");
  struct survey as_is;
  const char *preloads = getenv("LD_PRELOAD");
  const bool ok = survey_program(trial->argv, preloads && *preloads ? preloads : NULL,
                                 &(struct texts){0}, 0, &as_is) &&
                  take_in(trial, &as_is, peers);
  survey_free(&as_is);
  return ok;
}

void candidate_judge(struct candidate *candidate, const struct samples *as_is_ns) {
  const size_t count =
      candidate->wall_ns.count < as_is_ns->count ? candidate->wall_ns.count : as_is_ns->count;
  if (!count) return;
  OWNED double *ratios = allocate(count, sizeof *ratios);
  for (size_t i = 0; i < count; i++) ratios[i] = as_is_ns->items[i] / candidate->wall_ns.items[i];
  const struct estimate speedup = candidate->speedup = median_estimate(ratios, count, confidence);
  candidate->finding = count < FEWEST_ROUNDS                       ? FINDING_UNSURE
                       : speedup.low > 1 + least_difference        ? FINDING_FASTER
                       : speedup.high < 1 / (1 + least_difference) ? FINDING_SLOWER
                                                                   : FINDING_NONE;
}

static bool has_settled(const struct candidate *candidate) {
  const struct estimate speedup = candidate->speedup;
  const double width = log(speedup.high / speedup.low);
  return speedup.confidence >= confidence &&
         (width <= settled_width || width <= settled_part * fabs(log(speedup.value)));
}

// A round that is cut short counts for none.
static bool run_round(struct trial *trial, const char *outlook) {
  struct candidate *as_is = trial->candidates;
  struct program_run runs[COUNT_OF(trial->candidates)] = {{0}};
  for (size_t turn = 0; turn < trial->count; turn++) {
    // The order rotates, and each rotation goes the other way.
    const size_t step =
        trial->rounds / trial->count % 2 && trial->count > 2 ? trial->count - turn : turn;
    const size_t i = (step + trial->rounds) % trial->count;
    struct candidate *candidate = &trial->candidates[i];
    if (!is_running(candidate)) continue;
    progress("round %zu%s: %s", trial->rounds + 1, outlook, candidate->name);
    runs[i] = program_run(trial->argv, &candidate->settings, i ? trial->limit_ns : 0);
    if (runs[i].failure) report_failure(trial, candidate, runs[i]);
    if (interruption() || as_is->failure) return false;
  }
  trial->rounds++;
  trial->is_settled = true;
  for (size_t i = 0; i < trial->count; i++) {
    struct candidate *candidate = &trial->candidates[i];
    if (!is_running(candidate)) continue;
    samples_add(&candidate->wall_ns, runs[i].wall_ns);
    candidate_judge(candidate, &as_is->wall_ns);
    trial->is_settled &= i == 0 || has_settled(candidate);
  }
  return true;
}

// Unless it was given, the budget stretches to the fewest rounds that can tell anything.
static bool has_time(const struct trial *trial, double spent_s) {
  const double round_s = trial->rounds ? spent_s / (double)trial->rounds : 0;
  if (trial->budget_s > 0 && spent_s + round_s > trial->budget_s && trial->rounds) return false;
  if (trial->runs) return trial->rounds < (size_t)trial->runs;
  if (trial->is_settled && trial->rounds % ROUNDS_A_LOOK == 0) return false;
  return trial->rounds < MOST_ROUNDS && (trial->budget_s > 0 || trial->rounds < FEWEST_ROUNDS ||
                                         spent_s + round_s <= USUAL_BUDGET_S);
}

void trial_time(struct trial *trial) {
  const int64_t start_ns = now_ns();
  for (double spent_s = 0; running_libraries(trial) && has_time(trial, spent_s);
       spent_s = (double)(now_ns() - start_ns) / 1e9) {
    const struct label outlook = trial->runs ? make_label(" of %d", (int)trial->runs)
                                             : make_label(", after %.0f s", spent_s);
    if (!run_round(trial, outlook.text)) break;
    if (!progress_is_shown() && trial->rounds % ROUNDS_A_LOOK == 0)
      note("%zu rounds done in %.0f s", trial->rounds, (double)(now_ns() - start_ns) / 1e9);
  }
  progress(NULL);
}

const struct candidate *trial_winner(const struct trial *trial) {
  const struct candidate *winner = NULL;
  for (const struct candidate *c = trial->candidates + 1; c < trial->candidates + trial->count;
       c++) {
    if (candidate_is_timed(c) && c->finding == FINDING_FASTER &&
        (!winner || c->speedup.value > winner->speedup.value)) {
      winner = c;
    }
  }
  return winner;
}

const char *trial_verdict(const struct trial *trial) {
  const struct candidate *winner = trial_winner(trial);
  if (winner) {
    return keep_format("Use %s: the program runs %.2fx as fast with it (%.2f to %.2f).",
                       winner->name, winner->speedup.value, winner->speedup.low,
                       winner->speedup.high);
  }
  size_t counts[FINDING_COUNT] = {0};
  double most = 0;
  for (const struct candidate *c = trial->candidates + 1; c < trial->candidates + trial->count;
       c++) {
    if (!candidate_is_timed(c)) continue;
    counts[c->finding]++;
    most = fmax(most, c->speedup.high);
  }
  if (counts[FINDING_UNSURE])
    return keep_format("Too few runs to tell: it takes %d of each.", FEWEST_ROUNDS);
  if (counts[FINDING_NONE]) {
    return keep_format(
        "There is no difference to be had: any gain is under %.0f%%, so keep the program as it is.",
        ceil(100 * fmax(most - 1, least_difference)));
  }
  return counts[FINDING_SLOWER]
             ? "Keep the program as it is: each library that was tried makes it slower."
             : "No library could be tried.";
}

void trial_free(struct trial *trial) {
  for (struct candidate *c = trial->candidates; c < trial->candidates + trial->count; c++) {
    free(c->settings.items);
    samples_free(&c->wall_ns);
  }
}
