#include "bench/explain/remedies.h"

#include "bench/timing/machine.h"

enum { ROUND_TO = 16, CONFIRMING_BATCHES = 4, MOST_CONFIRMED = 3 };

static const double screening_s = 0.07;
static const double confirming_batch_s = 0.03;

// A gain counts if it is this large overall, and at least that in each fresh process.
static const double least_speedup = 1.07;
static const double least_speedup_in_a_batch = 1.04;

// Where a virtual machine's host puts its cores has turned a gain of 1.67x into a loss.
static const double least_speedup_by_threads = 1.7;

static bool gains(const struct remedy *remedy, double speedup) {
  return speedup > (remedy->kind == REMEDY_THREADS ? least_speedup_by_threads : least_speedup);
}

// Whole cache lines start every line aligned. A multiple of 8 of them would crowd a few cache sets.
static struct shape padded(const struct shape *shape) {
  struct shape changed = *shape;
  for (enum side m = LHS; m < MATRICES; m++) {
    const struct storage storage = call_storage(&shape->call, m);
    const int64_t line = CACHE_LINE_BYTES / call_bytes(&shape->call, m);
    const int64_t lines = (shape->call.leading[m] + line - 1) / line;
    if (storage.lines > 1 && storage.length > line)
      changed.call.leading[m] = (lines + (lines % 8 == 0)) * line;
  }
  return changed;
}

// With other sizes or transposes, and as much padding as before.
static struct shape restated(const struct shape *shape, struct call call) {
  struct shape changed = *shape;
  for (enum side m = LHS; m < MATRICES; m++) {
    const int64_t pad = shape->call.leading[m] - call_storage(&shape->call, m).length;
    call.leading[m] = call_storage(&call, m).length + pad;
  }
  changed.call = call;
  return changed;
}

static int64_t rounded(int64_t size) {
  const int64_t up = (size + ROUND_TO - 1) / ROUND_TO * ROUND_TO;
  return 2 * up <= 3 * size ? up : size;
}

static void add(struct remedies *remedies, const struct remedy *original, struct remedy remedy) {
  const bool is_change = remedy.threads != original->threads ||
                         remedy.shape.offset != original->shape.offset ||
                         !call_equal(&remedy.shape.call, &original->shape.call);
  bool fits = true;
  for (enum side m = LHS; m < MATRICES; m++) fits &= remedy.shape.call.leading[m] <= LARGEST_SIZE;
  if (is_change && fits) remedies->items[remedies->count++] = remedy;
}

static void add_threads(struct remedies *remedies, const struct remedy *original, int threads) {
  const char *name = keep(count_label(threads, "thread").text);
  add(remedies, original,
      (struct remedy){REMEDY_THREADS, name, keep_format("Use %s", name), original->shape, threads});
}

// Transposing a vector or a prepacked operand would change nothing. syrk's two go together.
static void add_transposes(struct remedies *remedies, const struct remedy *original) {
  const struct call *call = &original->shape.call;
  int may_flip = call->depth == 1 ? 0 : (call->rows > 1) | (call->cols > 1) << 1;
  for (enum side side = LHS; side < SIDES; side++)
    may_flip &= ~((call->prepacked[side] || call->conjugated[side]) << side);
  for (int flips = call->triangle ? 3 : 1; flips < 4; flips++) {
    if (flips & ~may_flip) continue;
    struct call flipped = *call;
    flipped.transposed[LHS] = call->transposed[LHS] != (flips & 1);
    flipped.transposed[RHS] = call->transposed[RHS] != (flips >> 1);
    const char *name = keep(call_trans_label(&flipped).text);
    const char *instruction = keep_format("Store %s the other way round, as %s",
                                          flips == 1 || call->triangle ? "A"
                                          : flips == 2                 ? "B"
                                                                       : "A and B",
                                          name);
    add(remedies, original,
        (struct remedy){REMEDY_TRANSPOSES, name, instruction, restated(&original->shape, flipped),
                        original->threads});
  }
}

struct remedies remedies_for(const struct shape *shape, int threads, int cores) {
  const struct remedy original = {.shape = *shape, .threads = threads};
  struct remedies remedies = {.count = 0};
  struct shape aligned = *shape;
  if (shape->offset * call_bytes(&shape->call, LHS) % CACHE_LINE_BYTES) aligned.offset = 0;
  add(&remedies, &original,
      (struct remedy){REMEDY_ALIGNMENT, keep("alignment"), keep("Align the matrices to 64 bytes"),
                      aligned, threads});
  add(&remedies, &original,
      (struct remedy){REMEDY_PADDING, keep("padding"), keep("Pad the leading dimensions"),
                      padded(shape), threads});
  add_threads(&remedies, &original, 1);
  if (threads >= 4 && threads / 2 != cores) add_threads(&remedies, &original, threads / 2);
  if (cores > 1) add_threads(&remedies, &original, cores);
  add_transposes(&remedies, &original);
  struct call larger = shape->call;
  larger.rows = rounded(larger.rows);
  larger.cols = rounded(larger.cols);
  const char *instruction = keep_format("Round the sizes up to %s", call_sizes_label(&larger).text);
  add(&remedies, &original,
      (struct remedy){REMEDY_ROUNDING, keep("rounded sizes"), instruction, restated(shape, larger),
                      threads});
  return remedies;
}

// The call as it is comes first.
static void open_contest(struct contest *contest, const struct patient *patient,
                         struct remedy *const *remedies, size_t count) {
  *contest = (struct contest){.rotate_bytes = patient->rotate_bytes, .is_trial = true};
  contest_add(contest, patient->peer, patient->shape, patient->threads);
  for (size_t i = 0; i < count; i++)
    contest_add(contest, patient->peer, &remedies[i]->shape, remedies[i]->threads);
}

// 0 if either has no timing.
static struct estimate speedup_in(const struct contest *contest, size_t remedy) {
  const bool timed = contest->contenders[0].outcome == OUTCOME_OK &&
                     contest->contenders[remedy + 1].outcome == OUTCOME_OK;
  return timed ? contest_estimate(contest, 0, (int)remedy + 1) : (struct estimate){0};
}

static int largest_gain_first(const void *a, const void *b) {
  return compare_numbers((*(struct remedy *const *)b)->speedup,
                         (*(struct remedy *const *)a)->speedup);
}

// Leaves the few that seemed best, one of each kind, and returns how many.
static size_t screen(const struct patient *patient, struct remedy **remedies, size_t count) {
  struct contest contest;
  open_contest(&contest, patient, remedies, count);
  const bool ran = contest_run_batch(&contest, screening_s);
  for (size_t i = 0; ran && i < count; i++) remedies[i]->speedup = speedup_in(&contest, i).value;
  contest_free(&contest);
  qsort(remedies, count, sizeof(struct remedy *), largest_gain_first);
  size_t kept = 0;
  unsigned kinds = 0;
  for (size_t i = 0; i < count; i++) {
    struct remedy *remedy = remedies[i];
    if (gains(remedy, remedy->speedup) && kept < MOST_CONFIRMED && !(kinds >> remedy->kind & 1)) {
      kinds |= 1U << remedy->kind;
      remedies[kept++] = remedy;
    } else if (gains(remedy, remedy->speedup)) {
      remedy->is_outdone = true;
    }
    remedy->speedup = remedy->speedup > 0;
  }
  return kept;
}

static void confirm(const struct patient *patient, struct remedy *const *remedies, size_t count) {
  struct contest contest;
  open_contest(&contest, patient, remedies, count);
  bool ran = true;
  for (int batch = 0; ran && batch < CONFIRMING_BATCHES; batch++)
    ran = contest_run_batch(&contest, confirming_batch_s);
  for (size_t i = 0; ran && i < count; i++) {
    const struct estimate speedup = speedup_in(&contest, i);
    if (!gains(remedies[i], speedup.value) || speedup.low <= least_speedup_in_a_batch) continue;
    // A virtual machine's cores move, and a change may gain only while they are far apart.
    const double time_ns = contest_estimate(&contest, (int)i + 1, -1).value;
    if (time_ns * least_speedup_in_a_batch < patient->fastest_ns)
      remedies[i]->speedup = speedup.value;
  }
  contest_free(&contest);
}

// A contender fills its operands, and makes at least five calls.
static size_t how_many_fit(const struct patient *patient, double allowance_s) {
  static const double filling_ns_a_byte = 1.5;
  const double bytes = shape_bytes(patient->shape) + (double)patient->rotate_bytes;
  const double by_time = allowance_s * 1e9 / (bytes * filling_ns_a_byte + 5 * patient->call_ns);
  const double by_memory = machine_free_memory_bytes() / (3 * bytes);
  return (size_t)fmin(fmax(fmin(by_time, by_memory) - 1, 0), MOST_REMEDIES);
}

void remedies_try(const struct patient *patient, double allowance_s, struct remedies *remedies) {
  struct remedy *chosen[MOST_REMEDIES];
  const size_t most = how_many_fit(patient, allowance_s);
  size_t count = 0;
  for (struct remedy *remedy = remedies->items; remedy < remedies->items + remedies->count;
       remedy++) {
    if (remedy->speedup == 0 && count < most) chosen[count++] = remedy;
  }
  if (count) count = screen(patient, chosen, count);
  if (count) confirm(patient, chosen, count);
}

const struct remedy *remedies_best(const struct remedies *remedies, enum remedy_kind kind) {
  const struct remedy *best = NULL;
  for (const struct remedy *r = remedies->items; r < remedies->items + remedies->count; r++) {
    if (r->kind == kind && r->speedup > (best ? best->speedup : 0)) best = r;
  }
  return best;
}
