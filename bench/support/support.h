// Small things that every part of bench uses: messages, memory, time and interruption.
#ifndef BENCH_SUPPORT_SUPPORT_H
#define BENCH_SUPPORT_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "call/clock.h"

enum { EXIT_FINDING = 1, EXIT_TROUBLE = 2 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

// Both print one line on standard error. `fail` returns false, to be passed up.
void note(const char *format, ...) PRINTF_LIKE(1);
#define fail(...) (note(__VA_ARGS__), false)

// Rewrites one line on standard error, if that is a terminal. Null clears it.
void progress(const char *format, ...) PRINTF_LIKE(1);

// These end the process if memory runs out. The caller frees, or declares the pointer OWNED.
void *allocate(size_t count, size_t item_bytes);  // zeroed
void *reallocate(void *items, size_t count, size_t item_bytes);
char *format_text(const char *format, ...) PRINTF_LIKE(1);

void free_pointed_to(void *pointer);
#define OWNED __attribute__((cleanup(free_pointed_to)))

// Makes room for item `count` of an array that only this function has grown.
void *grow(void *items, size_t count, size_t item_bytes);

// Text returned by value.
struct label {
  char text[128];
};

struct label make_label(const char *format, ...) PRINTF_LIKE(1);
struct label duration_label(double ns);
struct label bytes_label(double bytes);

// Quoted for a POSIX shell, if it needs to be. The caller frees it.
char *shell_word(const char *word);

// After this, Ctrl-C and SIGTERM only set `interruption` to the signal's number.
void catch_interruptions(void);
int interruption(void);

#endif
