// What /proc says of a process or a thread.
#ifndef CALL_PROC_H
#define CALL_PROC_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Columns of a `stat` file, numbered as in proc(5).
enum proc_field {
  PROC_PARENT = 4,
  PROC_FLAGS = 9,
  PROC_THREADS = 20,
  PROC_START_TICKS = 22,
  PROC_LAST_CPU = 39,
};

// `id` is a process's or a thread's. -1 if it cannot be read.
static inline int64_t proc_stat(int id, enum proc_field field) {
  char line[1024];
  snprintf(line, sizeof line, "/proc/%d/task/%d/stat", id, id);
  FILE *file = fopen(line, "rce");
  if (!file) return -1;
  const char *at = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  for (int passed = 2; at && passed < (int)field; passed++) at = strchr(at + 1, ' ');
  return at ? strtoll(at, NULL, 10) : -1;
}

#endif
