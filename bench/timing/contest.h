// Times contenders against each other in short interleaved rounds, so that the machine's drift
// cancels in their ratios. A batch gives each a fresh process, since memory layout is a bias too.
#ifndef BENCH_TIMING_CONTEST_H
#define BENCH_TIMING_CONTEST_H

#include "bench/shapes/shape.h"
#include "bench/support/statistics.h"
#include "bench/timing/peers.h"

struct contender {
  struct peer *peer;
  const struct shape *shape;
  int threads;

  enum outcome outcome;  // after anything but OK, the times are meaningless
  struct label problem;
  struct samples call_ns, waiting_share;  // one a round
  struct samples cpu_ns;                  // one a batch
  struct samples threads_used;            // one a round of the first batch
  double first_call_ns;
};

// All zeros but for the contenders and, if wanted, rotate_bytes and the flags.
struct contest {
  struct contender contenders[MOST_LIBRARIES];
  int count;
  int64_t rotate_bytes;
  bool is_trial;              // a quick one, of libraries that have had the slower checks already
  bool is_stored;             // and so may be exported
  struct samples batch_ends;  // rounds so far, after each batch
};

void contest_add(struct contest *contest, struct peer *peer, const struct shape *shape,
                 int threads);
void contest_free(struct contest *contest);

// One batch of about this length, and at least one round. Both are false if interrupted.
bool contest_run_batch(struct contest *contest, double seconds);

// Enough batches for an interval, in about this time. If a timing is unstable, all are taken again.
bool contest_run(struct contest *contest, double seconds);

// Why a contender's timing cannot be trusted, kept. Null if it can, or if there is none.
const char *contest_instability(const struct contest *contest, int index);

// Whether every contender has a timing that can be trusted.
bool contest_is_sound(const struct contest *contest);

// Rounds of time(slow) / time(fast), or with `fast` negative, of time(slow).
struct rounds contest_rounds(const struct contest *contest, int slow, int fast);

static inline struct estimate contest_estimate(const struct contest *contest, int slow, int fast) {
  return rounds_estimate(contest_rounds(contest, slow, fast));
}

struct operand_spec contest_operands(const struct shape *shape, int64_t rotate_bytes);

// Whether the library computes this shape rightly, with no timing.
bool contest_verify_once(struct peer *peer, const struct shape *shape, int threads);

#endif
