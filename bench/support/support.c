#include "bench/support/support.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;
static bool progress_shown;

void progress(const char *format, ...) {
  if (progress_shown) fputs("\r\033[K", stderr);
  progress_shown = format && isatty(STDERR_FILENO);
  if (!progress_shown) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

void note(const char *format, ...) {
  progress(NULL);
  fflush(stdout);
  fputs("bench: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
}

static void *or_give_up(void *memory) {
  if (memory) return memory;
  note("out of memory");
  exit(EXIT_TROUBLE);
}

void *allocate(size_t count, size_t item_bytes) {
  return or_give_up(calloc(count ? count : 1, item_bytes));
}

void *reallocate(void *items, size_t count, size_t item_bytes) {
  return or_give_up(reallocarray(items, count ? count : 1, item_bytes));
}

void *grow(void *items, size_t count, size_t item_bytes) {
  const bool full = (count & (count - 1)) == 0;
  return full ? reallocate(items, 2 * count, item_bytes) : items;
}

char *format_text(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return or_give_up(length < 0 ? NULL : text);
}

void free_pointed_to(void *pointer) { free(*(void **)pointer); }

struct label make_label(const char *format, ...) {
  struct label label;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(label.text, sizeof label.text, format, arguments);
  va_end(arguments);
  return label;
}

static struct label scaled(double amount, double step, const char *const *units) {
  for (; units[1] && amount >= 999.5; units++) amount /= step;
  return make_label("%.*f %s", amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0, amount, *units);
}

struct label duration_label(double ns) {
  return scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct label bytes_label(double bytes) {
  return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

char *shell_word(const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (*word && !word[strspn(word, plain)]) return format_text("%s", word);
  char *quoted = allocate(4 * strlen(word) + 3, 1);
  char *end = stpcpy(quoted, "'");
  for (; *word; word++) end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
  *end = '\'';
  return quoted;
}

static void remember_signal(int number) { caught_signal = number; }

void catch_interruptions(void) {
  const struct sigaction action = {.sa_handler = remember_signal};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

int interruption(void) { return caught_signal; }
