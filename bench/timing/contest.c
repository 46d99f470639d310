#include "bench/timing/contest.h"

#include "bench/timing/machine.h"

enum {
  // Six batches are the fewest whose range is a 95% interval for the median.
  FEWEST_BATCHES = 6,
  // Google Benchmark's compare.py calls its test unreliable on fewer.
  FEWEST_STORED_BATCHES = 9,
  MOST_BATCHES = 60,
  // Short enough that the machine changes little between one contender's turn and the next's.
  ROUND_NS = 10000000,
  SHORTEST_ROUND_NS = 2000000,
  // A call this long is not slowed by the caches and threads that a stop leaves cold.
  NEEDS_NO_WARM_UP_NS = 100000000,
  // From here the tolerance for rounding nears the size of one term, and a missing one could pass.
  DEEP = 1024,
};

// Past these a timing is unstable: its threads' time without a core, and how far the slowest tenth
// of its rounds is from the fastest. A shared virtual machine's own moods stay inside both.
static const double most_waiting_share = 0.08;
static const double most_spread = 3;

void contest_add(struct contest *contest, struct peer *peer, const struct shape *shape,
                 int threads) {
  struct contender *contender = &contest->contenders[contest->count++];
  *contender = (struct contender){.peer = peer, .shape = shape, .threads = threads};
  if (peer->hung) {
    contender->outcome = OUTCOME_HUNG;
    contender->problem = make_label("hung on an earlier shape");
  } else if (!library_has(&peer->identity, &shape->call)) {
    contender->outcome = OUTCOME_DECLINED;
    contender->problem = make_label("it has no %s", routine_label(&shape->call).text);
  }
}

void contest_free(struct contest *contest) {
  for (struct contender *c = contest->contenders; c < contest->contenders + contest->count; c++) {
    samples_free(&c->call_ns);
    samples_free(&c->waiting_share);
    samples_free(&c->cpu_ns);
    samples_free(&c->threads_used);
  }
  samples_free(&contest->batch_ends);
}

struct operand_spec contest_operands(const struct shape *shape, int64_t rotate_bytes) {
  return (struct operand_spec){
      .call = shape->call, .offset = shape->offset, .rotate_bytes = rotate_bytes};
}

static bool note_outcome(struct contender *contender, enum outcome outcome,
                         const struct reply *reply) {
  contender->outcome = outcome;
  if (outcome == OUTCOME_OK) return true;
  contender->problem =
      make_label("%s%s", outcome == OUTCOME_WRONG ? "wrong result: " : "", reply->problem);
  contender->peer->hung |= outcome == OUTCOME_HUNG;
  return false;
}

static bool ask(const struct contest *contest, struct contender *contender, struct process *process,
                const struct request *request, struct reply *reply) {
  if (contender->outcome != OUTCOME_OK) return false;
  // Generous even for a triple loop on a busy machine.
  const double bytes = shape_bytes(contender->shape) + (double)contest->rotate_bytes;
  const double timeout_s = 10 + call_operations(&contender->shape->call) / 1e8 + bytes / 2e7;
  return note_outcome(contender, process_ask(process, request, timeout_s, reply), reply);
}

static void check(const struct contest *contest, struct contender *contender,
                  struct process *process, struct operand_spec operands) {
  struct reply reply;
  struct request request = {.kind = REQUEST_PREPARE, .operands = operands};
  ask(contest, contender, process, &request, &reply);
  request.kind = REQUEST_VERIFY;
  if (ask(contest, contender, process, &request, &reply)) contender->first_call_ns = reply.call_ns;
}

// MKL and oneDNN say that they saturate on large 8-bit values where the CPU has no VNNI.
static bool needs_exact_check(const struct contender *contender) {
  const struct call *call = &contender->shape->call;
  const enum maker maker = contender->peer->identity.maker;
  return type_is_integer(call->type) ? maker != MAKER_MKL && maker != MAKER_ONEDNN
                                     : call->depth >= DEEP;
}

static void check_exactly(const struct contest *contest, struct contender *contender,
                          struct process *process) {
  struct operand_spec operands = contest_operands(contender->shape, 0);
  operands.is_extreme = true;
  operands.call.alpha = 1;
  operands.call.beta = operands.call.beta != 0;
  check(contest, contender, process, operands);
}

static void set_up(const struct contest *contest, struct contender *contender,
                   struct process *process) {
  struct reply reply;
  if (contender->outcome != OUTCOME_OK) return;
  note_outcome(contender,
               process_start(process, &contender->peer->launch, contender->threads, &reply),
               &reply);
  if (contest->batch_ends.count == 0 && !contest->is_trial) {
    ask(contest, contender, process, &(struct request){.kind = REQUEST_SETTLE}, &reply);
    if (needs_exact_check(contender)) check_exactly(contest, contender, process);
  }
  check(contest, contender, process, contest_operands(contender->shape, contest->rotate_bytes));
}

bool contest_verify_once(struct peer *peer, const struct shape *shape, int threads) {
  struct contest contest = {.is_trial = true};
  struct process process = {0};
  contest_add(&contest, peer, shape, threads);
  set_up(&contest, &contest.contenders[0], &process);
  process_end(&process);
  return contest.contenders[0].outcome == OUTCOME_OK;
}

static bool any_running(const struct contest *contest) {
  for (int i = 0; i < contest->count; i++) {
    if (contest->contenders[i].outcome == OUTCOME_OK) return true;
  }
  return false;
}

static bool all_calls_take(const struct contest *contest, double least_ns) {
  for (int i = 0; i < contest->count; i++) {
    const struct contender *contender = &contest->contenders[i];
    if (contender->outcome == OUTCOME_OK && contender->first_call_ns < least_ns) return false;
  }
  return true;
}

// In a new process's first round, threads often share a core for a time slice, whatever the
// warm-up. That would spoil a good part of a short timing, so one short round counts for nothing.
static void rehearse(struct contest *contest, struct process *processes) {
  const struct request request = {
      .kind = REQUEST_TIME, .warm_ns = SHORTEST_ROUND_NS / 2, .run_ns = SHORTEST_ROUND_NS / 2};
  struct reply reply;
  for (int i = 0; i < contest->count; i++) {
    struct contender *contender = &contest->contenders[i];
    if (contender->threads > 1) ask(contest, contender, &processes[i], &request, &reply);
  }
}

bool contest_run_batch(struct contest *contest, double seconds) {
  struct process processes[MOST_LIBRARIES] = {0};
  struct samples cpu_ns[MOST_LIBRARIES] = {0};
  struct reply reply;
  const size_t batch = contest->batch_ends.count;
  const size_t count = (size_t)contest->count;
  const int64_t deadline_ns = now_ns() + (int64_t)(seconds * 1e9);
  for (size_t turn = 0; turn < count; turn++) {
    const size_t i = (turn + batch) % count;
    set_up(contest, &contest->contenders[i], &processes[i]);
  }
  if (!all_calls_take(contest, ROUND_NS)) rehearse(contest, processes);

  struct request request = {.kind = REQUEST_TIME};
  request.run_ns =
      (int64_t)fmax(fmin(seconds * 1e9 / 6 / (double)count, ROUND_NS), SHORTEST_ROUND_NS);
  request.warm_ns = all_calls_take(contest, NEEDS_NO_WARM_UP_NS) ? 0 : request.run_ns * 2 / 5;
  const size_t rounds_before = batch ? (size_t)contest->batch_ends.items[batch - 1] : 0;
  const size_t fewest_rounds = request.warm_ns ? 2 : 1;
  size_t rounds = 0;
  for (; any_running(contest) && (rounds < fewest_rounds || now_ns() < deadline_ns); rounds++) {
    for (size_t turn = 0; turn < count; turn++) {
      const size_t i = (turn + batch + rounds) % count;
      struct contender *contender = &contest->contenders[i];
      if (!ask(contest, contender, &processes[i], &request, &reply)) continue;
      samples_add(&contender->call_ns, reply.call_ns);
      samples_add(&contender->waiting_share, reply.waiting_share);
      if (batch == 0) samples_add(&contender->threads_used, reply.threads_used);
      samples_add(&cpu_ns[i], reply.cpu_ns);
    }
  }
  samples_add(&contest->batch_ends, (double)(rounds_before + rounds));

  request.kind = REQUEST_VERIFY;
  for (size_t i = 0; i < count; i++) {
    struct contender *contender = &contest->contenders[i];
    // Once after timing as well, for a library that goes wrong only when it is warm.
    if (batch == 0 && !contest->is_trial) ask(contest, contender, &processes[i], &request, &reply);
    if (cpu_ns[i].count)
      samples_add(&contender->cpu_ns, median_of(cpu_ns[i].items, cpu_ns[i].count));
    samples_free(&cpu_ns[i]);
    process_end(&processes[i]);
  }
  return !interruption();
}

static bool run_batches(struct contest *contest, double seconds) {
  const int fewest = contest->is_stored ? FEWEST_STORED_BATCHES : FEWEST_BATCHES;
  const int batches = (int)fmin(fmax(FEWEST_BATCHES * seconds / 2, fewest), MOST_BATCHES);
  for (int batch = 0; batch < batches && any_running(contest); batch++) {
    if (!contest_run_batch(contest, seconds / batches)) return false;
  }
  return true;
}

struct rounds contest_rounds(const struct contest *contest, int slow, int fast) {
  return (struct rounds){.slow = &contest->contenders[slow].call_ns,
                         .fast = fast < 0 ? NULL : &contest->contenders[fast].call_ns,
                         .ends = &contest->batch_ends};
}

// With more threads than cores, waiting for one is what was asked for.
const char *contest_instability(const struct contest *contest, int index) {
  const struct contender *contender = &contest->contenders[index];
  if (contender->outcome != OUTCOME_OK) return NULL;
  double waiting = 0;
  FOR_EACH (share, contender->waiting_share)
    waiting += *share / (double)contender->waiting_share.count;
  if (waiting > most_waiting_share && contender->threads <= machine_usable_cores()) {
    return keep_format("its threads waited for a core %.0f%% of the time", 100 * waiting);
  }
  const double fast_ns = samples_quantile(&contender->call_ns, 0.1);
  const double slow_ns = samples_quantile(&contender->call_ns, 0.9);
  if (slow_ns <= most_spread * fast_ns) return NULL;
  return keep_format("its calls took from %s to %s", duration_label(fast_ns).text,
                     duration_label(slow_ns).text);
}

static bool any_unstable(const struct contest *contest) {
  for (int i = 0; i < contest->count; i++) {
    if (contest_instability(contest, i)) return true;
  }
  return false;
}

bool contest_is_sound(const struct contest *contest) {
  for (int i = 0; i < contest->count; i++) {
    if (contest->contenders[i].outcome != OUTCOME_OK) return false;
  }
  return !any_unstable(contest);
}

// The second timing stands whatever it shows, so that no lucky one is picked by its speed.
bool contest_run(struct contest *contest, double seconds) {
  if (!run_batches(contest, seconds)) return false;
  if (!any_unstable(contest)) return true;
  contest_free(contest);
  return run_batches(contest, seconds);
}
