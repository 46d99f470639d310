// Every file that bench reads or writes (docs/formats.md), but for shape files to read. Readers
// print the cause of a failure. Each writer is a file_writer of the struct that it names.
#ifndef BENCH_FORMATS_FORMATS_H
#define BENCH_FORMATS_FORMATS_H

#include "bench/results/history.h"
#include "bench/results/profile.h"
#include "bench/support/files.h"

// These check everything that later code relies on. The run, and the profile, which starts empty,
// must be freed either way.
bool run_parse(const char *source, const char *text, size_t length, struct run *run);
bool run_load(const char *path, struct run *run);
bool profile_parse(const char *source, const char *text, size_t length, struct profile *profile);
bool profile_load(const char *path, struct profile *profile);

void write_result_file(FILE *file, const void *run);
void write_result_csv(FILE *file, const void *run);
void write_result_markdown(FILE *file, const void *history);
void write_page(FILE *file, const void *history);

// A writer of a run, or null for an unknown format.
file_writer *export_writer(const char *format);

void write_comparison_file(FILE *file, const void *comparison);
void write_comparison_text(FILE *file, const void *comparison);
void write_comparison_markdown(FILE *file, const void *comparison);

// With every column. The second has those that a recording knows.
void write_shape_file(FILE *file, const void *shape_list);
void write_recorded_shapes(FILE *file, const void *shape_list);

#endif
