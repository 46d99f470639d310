#include "bench/record/forward.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/record/tally.h"

// By this name the engine, when it looks for the host's BLAS, knows to pass over the recorder.
__attribute__((visibility("default"))) const char gemmscope_recorder = 0;

static char *engine_path;

// Read now, since the program may clear its environment.
__attribute__((constructor)) static void note_engine(void) {
  const char *path = secure_getenv(ENGINE_VARIABLE);
  engine_path = path ? strdup(path) : NULL;
}

any_function *forward_target(struct call_origin origin) {
  const struct reach_symbol *symbol = &origin.name->symbol;
  int answer = reach_cached(symbol, origin.site);
  if (answer <= REACH_NOTHING) answer = reach_find(symbol, origin.site, REACH_WAIT);
  if (answer > REACH_NOTHING) return as_function(reach_definition(answer)->address);

  static void *_Atomic engine;
  if (!engine && engine_path) engine = dlopen(engine_path, RTLD_NOW | RTLD_LOCAL);
  any_function *ours = engine ? as_function(loader_symbol(engine, symbol->name)) : NULL;
  if (!ours)
    fprintf(stderr, "gemmscope: %s was called, but no loaded library has it\n", symbol->name);
  return ours;
}
