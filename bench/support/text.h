// Text for messages and records, and numbers from text.
#ifndef BENCH_SUPPORT_TEXT_H
#define BENCH_SUPPORT_TEXT_H

#include "bench/support/support.h"

// The one copy of this text, which lasts until forget_kept_texts. So records hold plain pointers,
// and two kept texts are equal if their pointers are. Null is kept as "".
const char *keep(const char *text);
const char *keep_format(const char *format, ...) PRINTF_LIKE(1);
void forget_kept_texts(void);

// A list of kept texts. Only `items` is freed.
struct texts {
  const char **items;
  size_t count;
};

#define texts_add(list, ...) APPEND(list, keep_format(__VA_ARGS__))
bool texts_has(const struct texts *texts, const char *kept);
const char *texts_join(const struct texts *texts, const char *separator);  // kept

// Splits at commas, and drops the spaces around each part.
struct texts texts_split(const char *list);

struct label duration_label(double ns);

// One unit for several times, so that they compare at a glance.
struct unit {
  double ns;
  const char *name;
};

struct unit unit_for(double ns);
struct label amount_label(struct unit unit, double ns);  // "31.4"
struct label time_label(struct unit unit, double ns);    // "31.4 us"

struct label bytes_label(double bytes);
struct label count_label(double count, const char *noun);  // "1 call", "2 calls"

// Quoted for a POSIX shell, if it needs to be. Kept.
const char *shell_word(const char *word);
const char *shell_line(char *const *words);  // which end in a null

bool is_utf8(const char *text);

// Whether the text is one of a space-separated list of words, in any letter case.
bool is_one_of(const char *text, const char *words);

// Drops the spaces at both ends, in place.
char *trimmed(char *text);

// Whole decimal numbers only, with nothing around them.
bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value);
bool parse_real(const char *text, double *value);

#endif
