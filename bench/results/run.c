#include "bench/results/run.h"

struct run run_empty(void) {
  const char *none = keep("");
  return (struct run){.version = none,
                      .date = none,
                      .commit = none,
                      .command = none,
                      .timeline_svg = none,
                      .subject = keep(ENGINE_NAME),
                      .machine = {none, none, none, none, none}};
}

void result_free(struct result *result) {
  FOR_EACH (speed, result->speeds) {
    samples_free(&speed->samples_ns);
    samples_free(&speed->process_ns);
    samples_free(&speed->process_cpu_ns);
    explanation_free(speed->explanation);
  }
  samples_free(&result->process_ends);
  free(result->speeds.items);
  free(result->breakdown);
}

void run_free(struct run *run) {
  FOR_EACH (result, run->results) result_free(result);
  FOR_EACH (library, run->libraries) free(library->settings.items);
  free(run->results.items);
  free(run->libraries.items);
  free(run->findings.items);
  free(run->not_timed.items);
  free(run->replay.items);
  samples_free(&run->merged_shards);
  *run = run_empty();
}

const struct speed *result_entry(const struct result *result, const char *library) {
  FOR_EACH (speed, result->speeds) {
    if (speed->library == library) return speed;
  }
  return NULL;
}

const struct speed *result_speed(const struct result *result, const char *library) {
  const struct speed *speed = result_entry(result, library);
  return speed && speed->status == STATUS_TIMED ? speed : NULL;
}

bool result_has_sound_ratio(const struct run *run, const struct result *result, const char *peer) {
  const struct speed *subject = result_speed(result, run->subject);
  const struct speed *other = result_speed(result, peer);
  return subject && other && !subject->unstable && !other->unstable && other->ratio.value > 0;
}

const struct speed *result_best_peer(const struct run *run, const struct result *result) {
  const struct speed *best = NULL;
  double least_unstable = INFINITY;
  FOR_EACH (speed, result->speeds) {
    if (speed->status != STATUS_TIMED || speed->ratio.value == 0) continue;
    if (!result_has_sound_ratio(run, result, speed->library)) {
      least_unstable = fmin(least_unstable, speed->ratio.low);
    } else if (!best || speed->ratio.value < best->ratio.value) {
      best = speed;
    }
  }
  return best && best->ratio.value < least_unstable ? best : NULL;
}

double result_call_ns(const struct result *result, const struct speed *speed) {
  return call_operations(&result->shape.call) / speed->gflops.value;
}

double result_peak_share(const struct run *run, const struct result *result) {
  const struct speed *speed = result_speed(result, run->subject);
  const double peak = run->machine.peak_gflops[result->shape.call.type] *
                      fmin(result->threads, run->machine.usable_cores);
  return speed && peak > 0 ? speed->gflops.value / peak : 0;
}

struct unit result_unit(const struct run *run, const struct result *result) {
  const struct speed *speed = result_speed(result, run->subject);
  FOR_EACH (other, result->speeds) {
    if (!speed) speed = result_speed(result, other->library);
  }
  return unit_for(speed ? result_call_ns(result, speed) : 0);
}

struct phased_call result_phased_call(const struct result *result, const struct speed *speed) {
  return (struct phased_call){.library = speed->library,
                              .time_ns = result_call_ns(result, speed),
                              .phases = speed->explanation->phases,
                              .threads = speed->explanation->threads};
}

const char *result_gap(const struct run *run, const struct result *result,
                       const struct speed *peer) {
  const struct speed *subject = result_speed(result, run->subject);
  if (!subject || peer == subject || !explanation_has_phases(subject->explanation) ||
      !explanation_has_phases(peer->explanation)) {
    return keep("");
  }
  if (!result_has_sound_ratio(run, result, peer->library))
    return keep_format("The gap between %s and %s is unreliable, since a timing was unstable.",
                       peer->library, subject->library);
  const struct phased_call ours = result_phased_call(result, subject);
  const struct phased_call theirs = result_phased_call(result, peer);
  const struct estimate ratio = estimate_bounded(peer->ratio);
  if (ratio.low > 1 && theirs.time_ns > ours.time_ns)
    return gap_sentence(theirs, ours, result_unit(run, result));
  if (ratio.high < 1 && theirs.time_ns < ours.time_ns)
    return gap_sentence(ours, theirs, result_unit(run, result));
  return keep_format("%s takes as long as %s, within the noise.", peer->library, subject->library);
}

struct label case_label(const struct shape *shape, int threads, bool cold) {
  return make_label("%.136s%s threads=%d", shape_label(shape).text, cold ? " cold" : "", threads);
}

const char *speed_failure(const struct speed *speed) {
  static const char *const words[] = {[STATUS_TIMED] = "",
                                      [STATUS_DECLINED] = "declined",
                                      [STATUS_WRONG] = "WRONG",
                                      [STATUS_FAILED] = "FAILED"};
  return speed ? words[speed->status] : "-";
}

struct texts run_library_names(const struct run *run) {
  struct texts names = {0};
  APPEND(&names, run->subject);
  FOR_EACH (library, run->libraries) {
    if (!texts_has(&names, library->name)) APPEND(&names, library->name);
  }
  FOR_EACH (result, run->results) {
    FOR_EACH (speed, result->speeds) {
      if (!texts_has(&names, speed->library)) APPEND(&names, speed->library);
    }
  }
  return names;
}

const struct library_record *run_library(const struct run *run, const char *name) {
  FOR_EACH (library, run->libraries) {
    if (library->name == name) return library;
  }
  return NULL;
}

const char *library_conditions(const struct library_record *library) {
  struct texts parts = {0};
  if (library && *library->chosen_setting)
    texts_add(&parts, "bench set %s, for its widest kernels", library->chosen_setting);
  if (library && library->settings.count)
    texts_add(&parts, "run with %s", texts_join(&library->settings, " "));
  if (library && library->narrow_kernel)
    texts_add(&parts, "its %s kernels are narrower than this CPU", library->kernel);
  const char *joined = texts_join(&parts, "; ");
  free(parts.items);
  return joined;
}

static bool has_every_round(const struct result *result, const struct speed *speed) {
  const struct samples *ends = &result->process_ends;
  return ends->count && (double)speed->samples_ns.count == ends->items[ends->count - 1];
}

// A file with no rounds in it has only speeds to go by.
static void set_ratios(const struct run *run, struct result *result) {
  const struct speed *subject = result_speed(result, run->subject);
  FOR_EACH (speed, result->speeds) {
    speed->ratio = (struct estimate){0};
    if (!subject || speed == subject || speed->status != STATUS_TIMED) continue;
    const bool paired = has_every_round(result, speed) && has_every_round(result, subject);
    speed->ratio = paired ? rounds_estimate((struct rounds){
                                &speed->samples_ns, &subject->samples_ns, &result->process_ends})
                          : estimate_quotient(subject->gflops, speed->gflops);
  }
}

void run_add_result(struct run *run, struct result result) {
  set_ratios(run, &result);
  APPEND(&run->results, result);
}

bool run_change_subject(struct run *run, const char *subject) {
  if (subject == run->subject) return true;
  bool found = true;
  FOR_EACH (result, run->results) found &= result_entry(result, subject) != NULL;
  if (!found) return false;
  run->subject = subject;
  FOR_EACH (result, run->results) set_ratios(run, result);
  return true;
}
