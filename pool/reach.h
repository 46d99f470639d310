// Finds the function that a call would have reached without us. Libraries loaded privately can each
// have a BLAS of their own, so the answer depends on where the call comes from. Thread-safe.
#ifndef POOL_REACH_H
#define POOL_REACH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Answers are small numbers, the same for the same function.
enum { REACH_UNKNOWN, REACH_NOTHING, REACH_ANSWERS = 256, REACH_SITES = 256 };

// All zeros is an empty one. A word has a call site, the loader's version, and the answer.
struct reach_cache {
  _Atomic uint64_t words[REACH_SITES];
};

struct reach_symbol {
  const char *name;
  struct reach_cache *cache;
  const char *unless_beside;  // a library that also exports this is passed over; may be null
  bool is_ours;               // we define it too, so a program may mean to call ours
};

struct definition {
  void *address;  // null for REACH_UNKNOWN and REACH_NOTHING
  void *library;  // a handle that stays open, so that it cannot be unloaded under us
};

static inline size_t reach_home(const void *site) { return (uintptr_t)site / 8 % REACH_SITES; }

static inline bool reach_is_for(uint64_t word, const void *site) {
  return word >> 16 == (uintptr_t)site;
}

// The last answer if it is at hand, however old. Otherwise REACH_UNKNOWN.
static inline int reach_cached(const struct reach_symbol *symbol, const void *site) {
  const uint64_t word =
      atomic_load_explicit(&symbol->cache->words[reach_home(site)], memory_order_acquire);
  return reach_is_for(word, site) ? (uint8_t)word : REACH_UNKNOWN;
}

enum reach_need {
  REACH_ANY_ANSWER,    // an old one will do
  REACH_FRESH_ANSWER,  // search again if a library has been loaded since
  REACH_WAIT,          // likewise, and wait for a busy loader in place of REACH_UNKNOWN
};

int reach_find(const struct reach_symbol *symbol, const void *site, enum reach_need need);
const struct definition *reach_definition(int answer);

// Whether the definition's own file, and not one that it depends on, exports that name too.
bool reach_is_beside(const void *address, void *library, const char *name);

#endif
