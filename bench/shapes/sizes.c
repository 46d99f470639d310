#include <inttypes.h>

#include "bench/shapes/sources.h"

struct range {
  int64_t first, last, step;
  bool multiplies;
};

static bool parse_range(char *text, int64_t largest, struct range *range) {
  *range = (struct range){.step = 1};
  if (!parse_integer(trimmed(strsep(&text, ":")), 1, largest, &range->first)) return false;
  range->last = range->first;
  if (!text) return true;
  if (!parse_integer(trimmed(strsep(&text, ":")), range->first, largest, &range->last))
    return false;
  if (!text) return true;
  text = trimmed(text);
  range->multiplies = *text == 'x' || *text == 'X';
  return parse_integer(text + range->multiplies, 1 + range->multiplies, LARGEST_SIZE, &range->step);
}

bool sizes_parse(const char *option, const char *text, int64_t largest, struct size_list *sizes) {
  OWNED char *copy = format_text("%s", text);
  for (char *rest = copy; rest;) {
    struct range range;
    if (!parse_range(strsep(&rest, ","), largest, &range)) {
      return fail("bad --%s '%.60s': expected whole numbers from 1 to %" PRId64
                  ", as in 8 or 2,4 or 8:64:8 or 1:64:x2",
                  option, text, largest);
    }
    for (int64_t size = range.first; size <= range.last;
         size = range.multiplies ? size * range.step : size + range.step) {
      if (sizes->count == MOST_SHAPES) {
        return fail("--%s gives more sizes than the limit of %d", option, MOST_SHAPES);
      }
      APPEND(sizes, size);
    }
  }
  return true;
}
