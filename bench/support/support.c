#include "bench/support/support.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;
static bool progress_shown;

bool progress_is_shown(void) { return isatty(STDERR_FILENO); }

void progress(const char *format, ...) {
  if (progress_shown) fputs("\r\033[K", stderr);
  progress_shown = format && progress_is_shown();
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

char *format_text_from(const char *format, va_list arguments) {
  char *text;
  return or_give_up(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = format_text_from(format, arguments);
  va_end(arguments);
  return text;
}

void free_pointed_to(void *pointer) { free(*(void **)pointer); }

static void remember_signal(int number) { caught_signal = number; }

void catch_interruptions(void) {
  const struct sigaction action = {.sa_handler = remember_signal};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  struct sigaction before;
  sigaction(SIGHUP, NULL, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);  // as nohup leaves it
}

int interruption(void) { return caught_signal; }
