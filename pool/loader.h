// Questions for the dynamic loader, asked so that they cannot hang the host. Thread-safe.
#ifndef POOL_LOADER_H
#define POOL_LOADER_H

#include <stdbool.h>
#include <string.h>

typedef void any_function(void);

static inline any_function *as_function(void *address) {
  any_function *function;
  memcpy(&function, &address, sizeof function);
  return function;
}

static inline void *as_address(any_function *function) {
  void *address;
  memcpy(&address, &function, sizeof address);
  return address;
}

// Changes when a library is loaded. Takes no lock unless it has changed.
unsigned loader_version(void);

// False if another thread holds the loader's lock and keeps it, as a constructor does that waits
// for this thread. Ask before anything below, since all of it takes that lock.
bool loader_is_free(void);

// Whether LD_PRELOAD named a library of this project.
bool loader_preloaded_us(void);

// The file that holds an address: "" for the program, null for none. Valid while it stays loaded.
const char *loader_file_of(const void *address);
const char *loader_file_of_handle(void *handle);

// A handle on a file that is loaded already, for dlclose. Null if there is none.
void *loader_open(const char *file);

// dlsym, which leaves no failure behind for the host's dlerror.
void *loader_symbol(void *handle, const char *name);

// The loaded libraries' names in order, each ending in a NUL, then an empty one. The caller frees
// them. Null without memory.
char *loader_list_files(void);

#endif
