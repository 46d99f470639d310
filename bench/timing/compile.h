// Makes a shared library at run time, with $CC, $CFLAGS and $LDLIBS.
#ifndef BENCH_TIMING_COMPILE_H
#define BENCH_TIMING_COMPILE_H

// The shell's words that build a .c file, given the words for the two paths.
#define COMPILE_COMMAND(output, source)                                        \
  "${CC:-cc} ${CFLAGS:--O3 -march=native} -shared -fPIC -o " output " " source \
  " $LDLIBS -lm -pthread"

// Both return a kept path that is valid while bench runs, or null. No file is left behind.

// The compiler's messages go to standard error.
const char *compile_source(const char *source);

// From the archive that Debian ships, in silence.
const char *compile_libxsmm(void);

#endif
