// Whether, and how, a library can be preloaded in place of a program's own.
#ifndef BENCH_PROGRAMS_STAND_IN_H
#define BENCH_PROGRAMS_STAND_IN_H

#include "bench/programs/survey.h"
#include "bench/timing/peers.h"

// What a program multiplies with. Texts are kept.
struct own_library {
  const char *file;         // empty if it has none
  const char *description;  // its version and kernel, or else its file
  const char *name;         // for --vs
  bool reads_64_bits;       // under the usual names, in any of the program's libraries
  bool is_mkl;
};

// Of a file that a recorded call reached.
struct own_library own_library_at(const char *file);
struct own_library own_library_of(const struct survey *as_is);

// Gives the library its best and safest settings for that program. Returns null, or why it cannot
// stand in.
const char *stand_in_prepare(struct peer *peer, const struct own_library *own,
                             const struct survey *as_is);

// How calls reached it in a run with it preloaded, or null if none did.
const char *stand_in_evidence(const struct peer *peer, const struct survey *with_it);

// The variables to put before the program, for a shell.
const char *stand_in_line(const struct peer *peer);

// LD_PRELOAD's value for a run with it, in front of the user's own. Null after a message.
const char *stand_in_preloads(const struct peer *peer);

#endif
