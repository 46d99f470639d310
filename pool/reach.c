#include "pool/reach.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "pool/loader.h"

static struct definition definitions[REACH_ANSWERS];
static atomic_bool published[REACH_ANSWERS];
static atomic_int definition_count = REACH_NOTHING + 1;

const struct definition *reach_definition(int answer) { return &definitions[answer]; }

bool reach_is_beside(const void *address, void *library, const char *name) {
  const void *other = loader_symbol(library, name);
  return other && loader_file_of(other) == loader_file_of(address);
}

// Takes over the handle.
static int answer_for(struct definition found) {
  for (int answer = 0; answer < REACH_ANSWERS; answer++) {
    if (!atomic_load(&published[answer]) || definitions[answer].address != found.address) continue;
    dlclose(found.library);
    return answer;
  }
  const int answer = atomic_fetch_add(&definition_count, 1);
  if (answer >= REACH_ANSWERS) return REACH_NOTHING;
  definitions[answer] = found;
  atomic_store(&published[answer], true);
  return answer;
}

static int consider(const struct reach_symbol *symbol, void *address) {
  const char *file = address ? loader_file_of(address) : NULL;
  if (symbol->is_ours && file == loader_file_of(definitions)) return REACH_NOTHING;
  void *library = loader_open(file);
  if (!library) return REACH_NOTHING;
  if (symbol->unless_beside && reach_is_beside(address, library, symbol->unless_beside)) {
    dlclose(library);
    return REACH_NOTHING;
  }
  return answer_for((struct definition){address, library});
}

// Searches a file and its dependencies. The program's are the global scope.
static int search_from(const struct reach_symbol *symbol, const char *file) {
  void *handle = loader_open(file);
  if (!handle) return REACH_NOTHING;
  const int answer = consider(symbol, loader_symbol(handle, symbol->name));
  dlclose(handle);
  return answer;
}

static int search(const struct reach_symbol *symbol, const void *site) {
  int answer = symbol->is_ours ? consider(symbol, loader_symbol(RTLD_NEXT, symbol->name))
                               : search_from(symbol, "");
  if (answer == REACH_NOTHING) answer = search_from(symbol, loader_file_of(site));
  if (answer != REACH_NOTHING || (symbol->is_ours && !loader_preloaded_us())) return answer;
  // A tail call hides its library, and then any that has the function must do.
  char *files = loader_list_files();
  for (const char *file = files; file && *file && answer == REACH_NOTHING;
       file += strlen(file) + 1) {
    answer = search_from(symbol, file);
  }
  free(files);
  return answer;
}

// The site's word, or an empty one, or in a full cache one to overwrite.
static _Atomic uint64_t *word_for(struct reach_cache *cache, const void *site) {
  for (size_t step = 0; step < REACH_SITES; step++) {
    _Atomic uint64_t *slot = &cache->words[(reach_home(site) + step) % REACH_SITES];
    const uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    if (!word || reach_is_for(word, site)) return slot;
  }
  return &cache->words[reach_home(site)];
}

int reach_find(const struct reach_symbol *symbol, const void *site, enum reach_need need) {
  _Atomic uint64_t *slot = word_for(symbol->cache, site);
  const uint64_t word = atomic_load_explicit(slot, memory_order_acquire);
  int answer = reach_is_for(word, site) ? (uint8_t)word : REACH_UNKNOWN;
  if (answer != REACH_UNKNOWN && need == REACH_ANY_ANSWER) return answer;
  const uint8_t version = (uint8_t)loader_version();
  if (answer != REACH_UNKNOWN && (uint8_t)(word >> 8) == version) return answer;

  const int callers_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  if (need == REACH_WAIT || loader_is_free()) {
    answer = search(symbol, site);
    atomic_store_explicit(slot, (uintptr_t)site << 16 | (uint64_t)version << 8 | (uint64_t)answer,
                          memory_order_release);
  }
  pthread_setcancelstate(cancel_state, NULL);
  errno = callers_errno;
  return answer;
}
