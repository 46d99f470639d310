// One watched run of a program: the recorder counts its products, and the loader logs which library
// each of its BLAS and LAPACK names was bound to.
#ifndef BENCH_PROGRAMS_SURVEY_H
#define BENCH_PROGRAMS_SURVEY_H

#include "bench/programs/launch.h"
#include "bench/programs/recording.h"

struct survey {
  struct program_run run;
  struct recording recording;
  struct texts providers;  // the files that such names of other files were bound to
  bool has_libgomp;
};

// `preloads` may be null. False, after a message, if it could not be set up. It must be freed
// either way.
bool survey_program(char *const *argv, const char *preloads, const struct texts *settings,
                    double limit_ns, struct survey *survey);
void survey_free(struct survey *survey);

#endif
