#include "bench/scope/fold.h"

enum {
  FEWEST_SAMPLES = 400,  // of a thread: they leave a share uncertain by up to 2.5 points
  MOST_STRETCHES = 140,
  SAMPLES_A_STRETCH = 16,
};

// A thread that is woken and finds nothing to do works for less than this.
static const double least_working_share = 0.01;

static int by_thread_and_time(const void *a, const void *b) {
  const struct sample *first = &((const struct seen *)a)->sample;
  const struct sample *second = &((const struct seen *)b)->sample;
  if (first->thread != second->thread) return first->thread - second->thread;
  return compare_numbers((double)first->since_call_ns, (double)second->since_call_ns);
}

static void count_shares(const struct seen *seen, size_t count, double shares[PHASE_COUNT]) {
  size_t counts[PHASE_COUNT] = {0};
  for (size_t i = 0; i < count; i++) counts[seen[i].phase]++;
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
    shares[phase] = (double)counts[phase] / (double)count;
}

// Samples fall evenly over a call, so a sample's rank tells its place. Its own time does not, since
// that includes the delay of every signal before it.
static void add_lane(const struct seen *seen, size_t count, struct scope *scope) {
  const size_t parts =
      scope->in_order ? (size_t)fmin((double)count / SAMPLES_A_STRETCH, MOST_STRETCHES) : 1;
  for (size_t part = 0; part < parts; part++) {
    const size_t start = count * part / parts;
    const size_t length = count * (part + 1) / parts - start;
    double shares[PHASE_COUNT];
    count_shares(seen + start, length, shares);
    timeline_add(&scope->timeline, scope->threads, (double)length / (double)count, shares);
  }
}

void fold_samples(struct seen *seen, size_t count, struct scope *scope) {
  if (count) qsort(seen, count, sizeof *seen, by_thread_and_time);
  size_t fewest = count && seen[0].sample.thread == 0 ? SIZE_MAX : 0;
  size_t used = 0;
  size_t on_first_cpu = 0;
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && seen[end].sample.thread == seen[start].sample.thread) end++;
    double shares[PHASE_COUNT];
    count_shares(seen + start, end - start, shares);
    if (start > 0 && shares[PHASE_KERNEL] + shares[PHASE_PACKING] < least_working_share) continue;
    if (end - start < fewest) fewest = end - start;
    used += end - start;
    for (size_t i = start; i < end; i++) on_first_cpu += seen[i].sample.cpu == seen[0].sample.cpu;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) scope->shares[phase] += shares[phase];
    add_lane(seen + start, end - start, scope);
    scope->threads++;
  }
  if (fewest < FEWEST_SAMPLES) {
    scope->problem =
        keep_format("a thread gave too few samples, %zu of the %d needed", fewest, FEWEST_SAMPLES);
    return;
  }
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) scope->shares[phase] /= scope->threads;
  scope->on_one_cpu = scope->threads > 1 && on_first_cpu == used;
}
