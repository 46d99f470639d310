// Names for places in a program's files, and for files in LD_PRELOAD.
#ifndef BENCH_PROGRAMS_CALLERS_H
#define BENCH_PROGRAMS_CALLERS_H

#include <stdbool.h>
#include <stdint.h>

// "libfoo.so: function", or the file alone if it has no symbol for that address. Kept.
const char *caller_name(const char *file, uint64_t address);

// LD_PRELOAD cannot quote, so an awkward path goes by a file that this process keeps open. Kept.
// Null, after a message, if it cannot be read.
const char *preloadable_name(const char *path);
bool is_preloadable(const char *path);

#endif
