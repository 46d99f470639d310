#include "tests/support/observe.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/child.h"

struct observed observe(const struct sample *sample) {
  gemmscope_trace_clear();
  REQUIRE(gemmscope_trace_start(NULL) == GEMMSCOPE_OK && sample_run(sample) == GEMMSCOPE_OK);
  gemmscope_trace_stop();
  FILE *file = fdopen(memfd_create("trace", 0), "r");
  char line[256];
  snprintf(line, sizeof line, "/dev/fd/%d", fileno(file));
  REQUIRE(gemmscope_trace_write(line) == GEMMSCOPE_OK);
  rewind(file);
  struct observed seen = {.threads = 0};
  while (fgets(line, sizeof line, file)) {
    int thread;
    int start[2];
    int end[2];
    sscanf(line, "thread_count:%d", &seen.threads);
    sscanf(line, "# provider: %15s", seen.provider);
    if (sscanf(line, "BlockReserved: %*d, %d, %*d, %d, %d, %d, %d", &thread, &start[0], &start[1],
               &end[0], &end[1]) == 5 &&
        thread > 0) {
      seen.helped = true;
      seen.helper_had_middle_element |= start[0] <= sample->rows / 2 && sample->rows / 2 < end[0] &&
                                        start[1] <= sample->cols / 2 && sample->cols / 2 < end[1];
    }
  }
  fclose(file);
  return seen;
}
