// Small things that every part of bench uses: messages, memory, lists and interruption.
#ifndef BENCH_SUPPORT_SUPPORT_H
#define BENCH_SUPPORT_SUPPORT_H

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "call/call.h"
#include "call/clock.h"

enum { EXIT_FINDING = 1, EXIT_TROUBLE = 2 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

// Both print one line on standard error. `fail` returns false, to be passed up.
void note(const char *format, ...) PRINTF_LIKE(1);
#define fail(...) (note(__VA_ARGS__), false)

// Rewrites one line on standard error, if that is a terminal. Null clears it.
void progress(const char *format, ...) PRINTF_LIKE(1);
bool progress_is_shown(void);

// These end the process if memory runs out. The caller frees, or declares the pointer OWNED.
void *allocate(size_t count, size_t item_bytes);  // zeroed
void *reallocate(void *items, size_t count, size_t item_bytes);
char *format_text(const char *format, ...) PRINTF_LIKE(1);
char *format_text_from(const char *format, va_list arguments);

void free_pointed_to(void *pointer);
#define OWNED __attribute__((cleanup(free_pointed_to)))

// Makes room for item `count` of an array that only this function has grown.
void *grow(void *items, size_t count, size_t item_bytes);

// A list is a struct with `items` and `count`, and all zeros is an empty one.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): `item` is a name to declare
#define APPEND(list, ...)                                                     \
  ((list)->items = grow((list)->items, (list)->count, sizeof *(list)->items), \
   (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)
#define FOR_EACH(item, list)                             \
  for (__typeof__((list).items + 0) item = (list).items; \
       item && item < (list).items + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

// For qsort.
static inline int compare_numbers(double a, double b) { return (a > b) - (a < b); }

// After this, Ctrl-C, a hang-up and SIGTERM only set `interruption` to the signal's number.
void catch_interruptions(void);
int interruption(void);

#endif
