// The libraries to time: finding them, and learning what they are.
#ifndef BENCH_TIMING_PEERS_H
#define BENCH_TIMING_PEERS_H

#include "bench/timing/process.h"

#define ENGINE_NAME "gemmscope"

enum { MOST_LIBRARIES = 13, LONGEST_LIBRARY_NAME_BYTES = 63 };

// Texts are kept.
struct peer {
  const char *name;
  const char *source;  // the path or the name that the user gave
  struct launch launch;
  struct library_identity identity;
  const char *chosen_setting;  // what bench set to get its widest kernels, or null
  bool hung;                   // once, and so is not tried again
};

struct peers {
  struct peer items[MOST_LIBRARIES];
  size_t count;
  const struct texts *environment;  // NAME:VARIABLE=VALUE, from --env
};

// These print the cause of a failure.
bool peers_begin(struct peers *peers, const struct texts *environment);

// A known name, NAME=PATH or a path. A path is a shared library or a .c file.
bool peers_add(struct peers *peers, const char *library);
bool peers_add_path(struct peers *peers, const char *name, const char *path);

// A list of those, in which "all" is every known one that is found and not there yet.
bool peers_add_list(struct peers *peers, const char *list);

// Whether each --env is for one of them.
bool peers_use_all_environment(const struct peers *peers);

void peers_free(struct peers *peers);

// The names that need no path. Null past the last.
const char *peers_known_name(size_t index);

// Adds a known library in silence. Returns null, or how to get it.
const char *peers_try_known(struct peers *peers, const char *name);

// Loads the library in a process of its own, and fills in its identity. Returns null, or why not.
const char *peer_probe(struct peer *peer);

struct label peer_description(const struct peer *peer);

// From a .c file, for this run only.
static inline bool peer_was_compiled(const struct peer *peer) {
  return strncmp(peer->launch.path, "/proc/", strlen("/proc/")) == 0;
}

// As --vs or --subject takes it. Kept.
static inline const char *peer_argument(const struct peer *peer) {
  return peer->source == peer->name ? peer->name : keep_format("%s=%s", peer->name, peer->source);
}

#endif
