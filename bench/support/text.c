#include "bench/support/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdarg.h>

#include "bench/support/index.h"

static struct index kept_texts;

const char *keep(const char *text) {
  return index_keep_key(&kept_texts, text ? text : "", text ? strlen(text) + 1 : 1);
}

const char *keep_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  OWNED char *text = format_text_from(format, arguments);
  va_end(arguments);
  return keep(text);
}

void forget_kept_texts(void) { index_free(&kept_texts); }

bool texts_has(const struct texts *texts, const char *kept) {
  FOR_EACH (text, *texts) {
    if (*text == kept) return true;
  }
  return false;
}

const char *texts_join(const struct texts *texts, const char *separator) {
  size_t bytes = 1;
  FOR_EACH (text, *texts) bytes += strlen(*text) + strlen(separator);
  OWNED char *joined = allocate(bytes, 1);
  char *end = joined;
  FOR_EACH (text, *texts) end = stpcpy(stpcpy(end, text == texts->items ? "" : separator), *text);
  return keep(joined);
}

struct texts texts_split(const char *list) {
  struct texts parts = {0};
  OWNED char *copy = format_text("%s", list);
  for (char *rest = copy; rest;) APPEND(&parts, keep(trimmed(strsep(&rest, ","))));
  return parts;
}

static int decimals_of(double amount) { return amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0; }

struct unit unit_for(double ns) {
  static const struct unit units[] = {{1, "ns"}, {1e3, "us"}, {1e6, "ms"}, {1e9, "s"}};
  const struct unit *unit = units;
  while (unit + 1 < units + COUNT_OF(units) && ns >= 999.5 * unit->ns) unit++;
  return *unit;
}

struct label amount_label(struct unit unit, double ns) {
  const double amount = ns / unit.ns;
  return amount < 0.005 ? make_label("0") : make_label("%.*f", decimals_of(amount), amount);
}

struct label time_label(struct unit unit, double ns) {
  return make_label("%s %s", amount_label(unit, ns).text, unit.name);
}

struct label duration_label(double ns) {
  return time_label(unit_for(ns), ns);
}

struct label bytes_label(double bytes) {
  const char *const *unit = (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL};
  for (; unit[1] && bytes >= 999.5; unit++) bytes /= 1024;
  return make_label("%.*f %s", decimals_of(bytes), bytes, *unit);
}

struct label count_label(double count, const char *noun) {
  return make_label("%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

const char *shell_word(const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (*word && !word[strspn(word, plain)]) return keep(word);
  OWNED char *quoted = allocate(4 * strlen(word) + 3, 1);
  char *end = stpcpy(quoted, "'");
  for (; *word; word++) end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
  *end = '\'';
  return keep(quoted);
}

bool is_utf8(const char *text) {
  static locale_t utf8;
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t before = uselocale(utf8);
  const bool valid = mbstowcs(NULL, text, 0) != (size_t)-1;
  uselocale(before);
  return valid;
}

bool is_one_of(const char *text, const char *words) {
  const size_t length = strlen(text);
  for (const char *word = words; *word; word += strspn(word, " ")) {
    const size_t word_length = strcspn(word, " ");
    if (word_length == length && strncasecmp(word, text, length) == 0) return true;
    word += word_length;
  }
  return false;
}

char *trimmed(char *text) {
  while (isspace((unsigned char)*text)) text++;
  for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
    *--end = '\0';
  return text;
}

bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value) {
  errno = 0;
  const int64_t parsed = strtoll(text, NULL, 10);
  if (!*text || text[strspn(text, "0123456789")] || errno || parsed < low || parsed > high)
    return false;
  *value = parsed;
  return true;
}

bool parse_real(const char *text, double *value) {
  char *end;
  *value = strtod(text, &end);
  return end != text && !*end && isfinite(*value);
}

const char *shell_line(char *const *words) {
  struct texts quoted = {0};
  for (; *words; words++) APPEND(&quoted, shell_word(*words));
  const char *line = texts_join(&quoted, " ");
  free(quoted.items);
  return line;
}
