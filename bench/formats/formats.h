// Every file that bench reads or writes (docs/formats.md), but for shape files to read. Readers
// print the cause of a failure.
#ifndef BENCH_FORMATS_FORMATS_H
#define BENCH_FORMATS_FORMATS_H

#include "bench/programs/trial.h"
#include "bench/results/history.h"
#include "bench/results/profile.h"
#include "bench/support/files.h"

// These check everything that later code relies on. The step, and the profile, which starts empty,
// must be freed either way.
bool step_parse(const char *source, const char *text, size_t length, struct step *step);
bool step_load(const char *path, struct step *step);  // a result file or a comparison
bool profile_parse(const char *source, const char *text, size_t length, struct profile *profile);
bool profile_load(const char *path, struct profile *profile);

file_writer write_result_file, write_result_csv;  // of a run
file_writer write_result_markdown, write_page;    // of a history

// A run's timelines, and what the engine's tracer wrote in the same format, or null.
struct run_traces {
  const struct run *run;
  const char *engines_text;
};

file_writer write_picture, write_chrome_trace;  // of those

// A writer of a run, or null for an unknown format.
file_writer *export_writer(const char *format);

file_writer write_comparison_file, write_comparison_text, write_comparison_markdown;

file_writer write_trial_file, write_trial_text;

// Of a shape list, with every column. The second has those that a recording knows.
file_writer write_shape_file, write_recorded_shapes;

#endif
