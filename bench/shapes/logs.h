// What one line of a library's verbose log says.
#ifndef BENCH_SHAPES_LOGS_H
#define BENCH_SHAPES_LOGS_H

#include "bench/shapes/shape.h"

struct logged_call {
  struct shape shape;   // starts as the defaults, and is complete unless `untimed` is set
  const char *untimed;  // what it is, if it cannot be a shape
  double ns;
};

// False if the line is no call of that library's. Both may change the line.
bool mkl_log_read_line(char *line, struct logged_call *call);
bool onednn_log_read_line(char *line, struct logged_call *call);

// Cuts a line in place at the separator, and drops any quotes and spaces that a spreadsheet has put
// around the parts. Returns how many there are, up to `most`.
static inline int log_split(char *text, const char *separators, char **parts, int most) {
  int count = 0;
  for (char *part; count < most && (part = strsep(&text, separators));) {
    part += strspn(part, "\" ");
    part[strcspn(part, "\"")] = '\0';
    parts[count++] = trimmed(part);
  }
  return count;
}

#endif
