#include "bench/results/summary.h"

#include <inttypes.h>

#include "bench/support/index.h"

// Keeps the few of the largest size, largest first.
static void rank_difference(struct total *total, struct difference difference) {
  for (struct difference *held = total->differences; held < total->differences + DIFFERENCES_SHOWN;
       held++) {
    if (held->result && fabs(held->saved_ns) >= fabs(difference.saved_ns)) continue;
    const struct difference displaced = *held;
    *held = difference;
    if (!displaced.result) return;
    difference = displaced;
  }
}

static void add_ratio(struct total *total, const struct run *run, const struct result *result,
                      double ratio) {
  const bool alone = total->library == run->subject;
  total->shapes++;
  total->log_ratios += log(ratio);
  if (!alone && (!total->worst || ratio < total->worst_ratio)) {
    total->worst = result;
    total->worst_ratio = ratio;
  }
  // The peer's time comes from the paired ratio, which is steadier than its own median.
  const double subject_ns =
      result->shape.calls * result_call_ns(result, result_speed(result, run->subject));
  total->subject_total_ns += subject_ns;
  total->total_ns += subject_ns * ratio;
  if (!alone && subject_ns > 0)
    rank_difference(total, (struct difference){result, subject_ns * (ratio - 1)});
}

static void add_speed(struct total *total, const struct run *run, const struct result *result,
                      const struct speed *speed) {
  const struct speed *subject = result_entry(result, run->subject);
  const bool counts = speed == subject ? speed->status == STATUS_TIMED
                                       : result_has_sound_ratio(run, result, speed->library);
  if (speed->threads_used > total->most_threads_used)
    total->most_threads_used = speed->threads_used;
  if (counts) {
    add_ratio(total, run, result, speed == subject ? 1 : speed->ratio.value);
  } else if (speed->status == STATUS_DECLINED || subject->status == STATUS_DECLINED) {
    total->declined++;
  } else if (speed->ratio.value > 0) {
    total->unstable++;
  } else {
    total->failed++;
  }
}

static void add_best(struct total *total, const struct run *run, const struct result *result) {
  const struct speed *best = result_best_peer(run, result);
  bool has_ratio = false;
  FOR_EACH (speed, result->speeds) has_ratio |= speed->ratio.value > 0;
  if (best) add_ratio(total, run, result, best->ratio.value);
  if (!best && has_ratio) total->unstable++;
}

static struct total *total_for(struct summary *summary, struct index *index, int threads,
                               const char *library) {
  const uintptr_t key[] = {(uintptr_t)threads, (uintptr_t)library};
  const size_t at = index_add(index, key, sizeof key, summary->count);
  if (at == summary->count) APPEND(summary, (struct total){.threads = threads, .library = library});
  return &summary->items[at];
}

struct summary summary_of(const struct run *run) {
  struct summary summary = {0};
  OWNED_INDEX struct index index = {0};
  FOR_EACH (result, run->results) {
    const bool alone = result->speeds.count == 1 && result->shape.calls > 0;
    FOR_EACH (speed, result->speeds) {
      if (speed->library == run->subject && !alone) continue;
      add_speed(total_for(&summary, &index, result->threads, speed->library), run, result, speed);
    }
    if (result->speeds.count > 2)
      add_best(total_for(&summary, &index, result->threads, keep(BEST_PEER_NAME)), run, result);
  }
  return summary;
}

static void add_workload_sentences(struct texts *sentences, const struct run *run,
                                   const struct total *total, const char *threads) {
  const char *versus =
      total->worst ? keep_format(", %s with %s (%.2fx)", duration_label(total->total_ns).text,
                                 total->library, total->total_ns / total->subject_total_ns)
                   : "";
  const bool whole = total->declined + total->unstable + total->failed == 0;
  texts_add(sentences, "%s: weighted by calls, %s takes %s with %s%s.", threads,
            whole ? "the workload" : "the part of the workload that has a ratio",
            duration_label(total->subject_total_ns).text, run->subject, versus);
  for (const struct difference *d = total->differences;
       d < total->differences + DIFFERENCES_SHOWN && d->result; d++) {
    texts_add(sentences, "  %s %s %s on %s", run->subject, d->saved_ns < 0 ? "loses" : "saves",
              duration_label(fabs(d->saved_ns)).text, shape_label(&d->result->shape).text);
  }
}

static void add_left_out(struct texts *sentences, const struct total *total, const char *threads) {
  const int64_t counts[] = {total->declined, total->unstable, total->failed};
  static const char *const reasons[] = {"declined", "unreliable", "failed"};
  struct texts parts = {0};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    if (counts[i]) texts_add(&parts, "%" PRId64 " %s", counts[i], reasons[i]);
  }
  if (parts.count) {
    texts_add(sentences, "%s: shapes with no ratio to %s, and so in no total: %s.", threads,
              total->library, texts_join(&parts, ", "));
  }
  free(parts.items);
}

static int subjects_most_threads(const struct run *run, int threads) {
  int most = 0;
  FOR_EACH (result, run->results) {
    const struct speed *speed = result_speed(result, run->subject);
    if (speed && result->threads == threads && speed->threads_used > most)
      most = speed->threads_used;
  }
  return most;
}

static void add_total_sentences(struct texts *sentences, const struct run *run,
                                const struct total *total) {
  const struct label threads = count_label(total->threads, "thread");
  const bool has_mean = total->worst && total->shapes > 1;
  if (has_mean) {
    texts_add(
        sentences, "%s: geometric mean %.3fx %s over %" PRId64 " shapes%s; worst %.2fx, at %s.",
        threads.text, total_geomean(total), total->library, total->shapes,
        total->declined ? make_label(" (%" PRId64 " more declined)", total->declined).text : "",
        total->worst_ratio, shape_label(&total->worst->shape).text);
  }
  if (total->total_ns > 0) add_workload_sentences(sentences, run, total, threads.text);
  if (!has_mean || total->unstable || total->failed) add_left_out(sentences, total, threads.text);
  if (total->threads > 1 && total->most_threads_used == 1 &&
      subjects_most_threads(run, total->threads) > 1) {
    texts_add(sentences, "%s: %s never used more than one thread, and %s did.", threads.text,
              total->library, run->subject);
  }
}

void summary_add_caveats(const struct run *run, struct texts *sentences) {
  FOR_EACH (library, run->libraries) {
    if (library->name == run->subject || !library->narrow_kernel) continue;
    texts_add(sentences,
              "Ratios to %s are against its %s kernels, which are narrower than this CPU.",
              library->name, library->kernel);
  }
}

// The best peer comes first: it is the honest headline.
struct texts summary_sentences(const struct run *run, const struct texts *footnotes) {
  struct texts sentences = {0};
  struct summary summary = summary_of(run);
  for (int of_best = 1; of_best >= 0; of_best--) {
    FOR_EACH (total, summary) {
      if ((total->library == keep(BEST_PEER_NAME)) == of_best)
        add_total_sentences(&sentences, run, total);
    }
  }
  free(summary.items);
  summary_add_caveats(run, &sentences);
  FOR_EACH (sentence, run->not_timed) APPEND(&sentences, *sentence);
  for (size_t i = 0; footnotes && i < footnotes->count; i++)
    APPEND(&sentences, footnotes->items[i]);
  FOR_EACH (sentence, run->replay) APPEND(&sentences, *sentence);
  return sentences;
}
