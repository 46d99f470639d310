// The library that `bench record` preloads. It times each call and forwards it unchanged.
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/record/forward.h"
#include "bench/record/tally.h"
#include "call/clock.h"

static struct tally *tally;

// A CBLAS call that goes on to the Fortran one, or a GEMM that goes on to gemv, counts once.
static _Thread_local int nesting __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void map_tally(void) {
  const char *path = secure_getenv(TALLY_VARIABLE);
  const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  const bool whole = lseek(file, 0, SEEK_END) == sizeof *tally;
  void *memory =
      whole ? mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return;
  tally = memory;
  tally->processes++;
}

// Returns the start time, or 0 for a call that is not counted.
static int64_t enter(void) { return nesting++ == 0 && tally ? now_ns() : 0; }

static void count(struct call_count *counter, int64_t elapsed_ns) {
  atomic_fetch_add_explicit(&counter->calls, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&counter->total_ns, elapsed_ns, memory_order_relaxed);
}

// Null past the limit.
static struct tally_row *add_row(const struct call *call, double alpha, double beta) {
  const uint32_t index =
      tally->row_count < TALLY_MOST_SHAPES ? tally->row_count++ : TALLY_MOST_SHAPES;
  if (index >= TALLY_MOST_SHAPES) return NULL;
  struct tally_row *row = &tally->rows[index];
  row->call = *call;
  row->alpha = (float)alpha;
  row->beta = (float)beta;
  return row;
}

static struct call_count *counter_for(struct call *call) {
  for (enum side m = RHS; m < MATRICES && call->routine == ROUTINE_GEMV; m++)
    call->leading[m] = llabs(call->leading[m]);
  const double alpha = call->alpha;
  const double beta = call->beta;
  if (call->rows < 1 || call->depth < 1 || call->cols < 1 || call->batch < 1 || alpha == 0)
    return &tally->others[OTHER_EMPTY_GEMM];
  const int64_t bits = call->rows | call->depth | call->cols | call->leading[LHS] |
                       call->leading[RHS] | call->leading[DST] | call->batch;
  if (bits > INT32_MAX) return &tally->others[OTHER_HUGE_GEMM];
  call->alpha = scalar_kind(alpha);
  call->beta = scalar_kind(beta);
  for (uint64_t at = call_hash(call);; at++) {
    _Atomic uint32_t *slot = &tally->slots[at % TALLY_SLOTS];
    uint32_t held = atomic_load_explicit(slot, memory_order_acquire);
    if (held && call_equal(&tally->rows[held - 1].call, call)) return &tally->rows[held - 1].count;
    if (held) continue;
    struct tally_row *row = add_row(call, alpha, beta);
    if (!row) return &tally->others[OTHER_UNLISTED_GEMM];
    atomic_compare_exchange_strong(slot, &held, (uint32_t)(row - tally->rows) + 1);
    return &row->count;
  }
}

static void note_library(struct call_origin origin) {
  const struct definition *found =
      reach_definition(reach_find(&origin.name->symbol, origin.site, REACH_WAIT));
  const char *file = found->address ? host_core_file(found) : NULL;
  if (file && !atomic_exchange(&tally->has_library, true) && !realpath(file, tally->library))
    *tally->library = '\0';
}

static void note_call(struct call_origin origin, struct blas_task *read, int64_t elapsed_ns) {
  count(read->bad_flag ? &tally->others[OTHER_EMPTY_GEMM] : counter_for(&read->task.call),
        elapsed_ns);
  static atomic_bool library_is_noted;
  if (!library_is_noted && !atomic_exchange(&library_is_noted, true)) note_library(origin);
}

// Each group is a call of its own, with its share of the time by its arithmetic.
static void note_groups(struct call_origin origin, const struct blas_groups *groups,
                        int64_t elapsed_ns) {
  struct blas_task group;
  double operations = 0;
  for (struct blas_groups left = *groups; blas_take_group(&left, &group);)
    operations += fabs(call_operations(&group.task.call));
  for (struct blas_groups left = *groups; blas_take_group(&left, &group);) {
    const double share = operations > 0 ? fabs(call_operations(&group.task.call)) / operations : 0;
    note_call(origin, &group, (int64_t)(share * (double)elapsed_ns));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types, names and lists
#define NOTE_GEMM(read) note_call(origin, (struct blas_task[]){read}, elapsed_ns)
#define NOTE_GEMV NOTE_GEMM
#define NOTE_SYRK NOTE_GEMM
#define NOTE_STRIDED NOTE_GEMM
#define NOTE_GROUPED(read) note_groups(origin, &read, elapsed_ns)

// Fortran passes the length of each string after the other arguments.
#define CBLAS_DECLARED_LENGTHS
#define CBLAS_NAMED_LENGTHS
#define FORTRAN_DECLARED_LENGTHS , size_t first_length, size_t second_length
#define FORTRAN_NAMED_LENGTHS , first_length, second_length
#define LIST(AS, FORM, ...) (FORM##_LIST(AS, __VA_ARGS__) AS##_LENGTHS)

#define DEFINE_ENTRY(linkage, function, name, CONVENTION, FORM, ID, ...)       \
  linkage void function LIST(CONVENTION##_DECLARED, FORM, __VA_ARGS__) {       \
    const struct call_origin origin = {__builtin_return_address(0), &name};    \
    __typeof__(function) *target = (__typeof__(target))forward_target(origin); \
    const int64_t start_ns = enter();                                          \
    if (target) target LIST(CONVENTION##_NAMED, FORM, __VA_ARGS__);            \
    nesting--;                                                                 \
    if (!start_ns) return;                                                     \
    const int64_t elapsed_ns = now_ns() - start_ns;                            \
    const bool wide = host_is_wide(origin);                                    \
    NOTE_##FORM(BLAS_READ(CONVENTION, FORM, ID, __VA_ARGS__));                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// A preloaded engine has the bare names too, and would hide whose they are.
#define PASSED_OVER_BESIDE NULL
#define BARE_PASSED_OVER_BESIDE "gemmscope_version"

BLAS_ROUTINES(HOST_DEFINE_ROUTINE)
