// A program's products, as the recorder saw them. Failures print their cause.
#ifndef BENCH_PROGRAMS_RECORDING_H
#define BENCH_PROGRAMS_RECORDING_H

#include "bench/record/tally.h"
#include "bench/shapes/shape.h"

// The file that recorded processes count in.
struct tally_file {
  char *path;
  const struct tally *tally;
};

// It must be closed either way.
bool tally_open(struct tally_file *file);
void tally_close(struct tally_file *file);

// Adds the variables that put the recorder in front of `preloads`, which may be null.
bool tally_add_settings(const struct tally_file *file, const char *preloads,
                        struct texts *settings);

// The calls that reached one library. Texts are kept.
struct reached {
  const char *file;     // empty if the program had no BLAS
  const char *routine;  // the name of one of the calls
  double calls, wall_ns;
};

struct recording {
  struct shape_list shapes;  // hottest first
  struct {
    struct reached *items;
    size_t count;
  } libraries;  // likewise
  struct untimed others[OTHER_KINDS];
  // Calls of a parallel region overlap in wall time, and one call may keep many cores busy.
  double calls, total_ns, wall_ns, core_ns;
  unsigned own_kernels;  // a bit for each of OWN_KERNELS
  bool was_loaded;       // the recorder, into any process
};

struct recording recording_of(const struct tally *tally);
void recording_free(struct recording *recording);

// A sentence for each loaded library that has kernels of its own. The caller frees `items`.
struct texts recording_blind_spots(const struct recording *recording);

#endif
