// Makes a shared library at run time, with $CC, $CFLAGS and $LDLIBS.
#ifndef BENCH_TIMING_COMPILE_H
#define BENCH_TIMING_COMPILE_H

// Both return a kept path that is valid while bench runs, or null. No file is left behind.

// The compiler's messages go to standard error.
const char *compile_source(const char *source);

// From the archive that Debian ships, in silence.
const char *compile_libxsmm(void);

#endif
