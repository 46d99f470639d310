// Runs a sample with tracing on, and reads who did the work from the trace.
#ifndef TESTS_SUPPORT_OBSERVE_H
#define TESTS_SUPPORT_OBSERVE_H

#include "tests/support/sample.h"

struct observed {
  char provider[16];  // empty for a caller that worked alone
  int threads;
  bool helped, helper_had_middle_element;
};

struct observed observe(const struct sample *sample);

#endif
