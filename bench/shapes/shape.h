// One call to time, with where its operands lie and its weight in a workload, and lists of them.
#ifndef BENCH_SHAPES_SHAPE_H
#define BENCH_SHAPES_SHAPE_H

#include "bench/support/text.h"

enum { MOST_SHAPES = 100000, LARGEST_SIZE = INT32_MAX, LONGEST_NAME_BYTES = 200 };

// X(ID, the name of its option and its column)
// clang-format off
#define SHAPE_FIELDS(X)                                                                       \
  X(NAME, name) X(ROWS, rows) X(DEPTH, depth) X(COLS, cols) X(TYPE, type) X(TRANS, trans)     \
  X(LAYOUT, layout) X(TRIANGLE, triangle) X(PREPACK, prepack) X(ROUTINE, routine)             \
  X(BATCH, batch) X(ALPHA, alpha) X(BETA, beta) X(LDA, lda) X(LDB, ldb) X(LDC, ldc)           \
  X(OFFSET, offset) X(CALLS, calls) X(TOTAL_NS, total_ns) X(THREADS, thread_limit)       \
  X(TEAM, recorded_team) X(CALLER, recorded_caller) X(PAD, pad)
// clang-format on

#define SHAPE_FIELD_ID(ID, name) FIELD_##ID,
enum field { SHAPE_FIELDS(SHAPE_FIELD_ID) FIELD_COUNT };

extern const char *const field_names[FIELD_COUNT];

struct shape {
  struct call call;  // leading dimensions are 0 until they are stated or completed
  int64_t pad;
  int64_t offset;   // elements from a page boundary to each matrix
  double calls;     // its weight in totals; 0 if none was given
  double total_ns;  // what a log or a recording says those calls took; 0 if unknown
  struct {
    int64_t threads;     // that its library was allowed; 0 if unknown
    int64_t team;        // of the parallel region that called it; else 0
    const char *caller;  // kept, or null
  } recorded;
  unsigned stated;   // a bit for each field that its source gave
  const char *name;  // kept
};

// A team's calls run side by side.
static inline double shape_wall_ns(const struct shape *shape) {
  return shape->total_ns / fmax((double)shape->recorded.team, 1);
}

// What makes two timings the same case. It has no padding, so it can be a key.
struct shape_key {
  struct call call;
  int64_t offset;
  int32_t threads, cold;
};

static inline struct shape_key shape_key(const struct shape *shape, int threads, bool cold) {
  return (struct shape_key){shape->call, shape->offset, threads, cold};
}

static inline bool shape_states(const struct shape *shape, enum field field) {
  return shape->stated >> field & 1;
}

// f32, with no sizes yet.
struct shape shape_default(void);

// Returns null, or what was expected.
const char *shape_set(struct shape *shape, enum field field, const char *text);

// As shape_set reads it, or empty for a weight that is not known. Kept.
const char *shape_get(const struct shape *shape, enum field field);

// Fills in what its routine implies, and the leading dimensions. Returns null, or what is wrong.
const char *shape_complete(struct shape *shape);

// 8-bit products have no other.
static inline bool scalars_are_plain(const struct call *call) {
  return call->alpha == 1 && (call->beta == 0 || call->beta == 1);
}

// "f64 GEMM", "f32 syrk"
struct label routine_label(const struct call *call);

double shape_bytes(const struct shape *shape);

// The least that one call must move to or from memory.
double compulsory_bytes(const struct call *call);

// The call's label, and any offset.
struct label shape_label(const struct shape *shape);

// The options that time this shape, but for its sizes.
struct label shape_options(const struct shape *shape);

// Calls that a source had, and that cannot be timed.
struct untimed {
  const char *what;  // kept
  double calls, total_ns, operations;
};

static inline void untimed_add(struct untimed *sum, struct untimed more) {
  sum->calls += more.calls;
  sum->total_ns += more.total_ns;
  sum->operations += more.operations;
}

// All zeros is an empty one.
struct shape_list {
  struct shape *items;
  size_t count;
  struct {
    struct untimed *items;
    size_t count;
  } untimed;
  struct texts ignored_columns;
  // Of a recorded program. Texts are kept, or null.
  struct {
    const char *library, *version;  // the file that it multiplied with, and what that is
    double run_ns;                  // 0 if the file does not say
  } recorded;
};

// False, with a message, past MOST_SHAPES.
bool shape_list_add(struct shape_list *list, const struct shape *shape);
void shape_list_add_untimed(struct shape_list *list, struct untimed untimed);
void shape_list_free(struct shape_list *list);

#endif
