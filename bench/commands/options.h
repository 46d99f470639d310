// The command line, parsed and checked. Failures print their cause.
#ifndef BENCH_COMMANDS_OPTIONS_H
#define BENCH_COMMANDS_OPTIONS_H

#include "bench/shapes/workload.h"

enum command { RUN = 1, COMPARE = 2, REPORT = 4, EXPLAIN = 8, RECORD = 16, INFO = 32, TRY = 64 };

// An option's text is null if it was not given, and "" for a flag that was.
struct options {
  enum command command;
  struct workload_options workload;
  const char *list, *subject, *vs, *as_shipped, *cold, *time, *threshold, *strict, *budget, *commit;
  const char *json, *csv, *html, *markdown, *export_format, *output;
  const char *explain, *trace, *counters, *no_findings, *runs, *base_commit, *help, *version;
  struct texts environment;   // each --env
  const char *timing_option;  // the name of one that was given and applies only to timing now
  char **arguments;           // what is left, ending in a null
  int argument_count;
  char **argv;
};

// The caller frees `environment.items`.
bool options_parse(int argc, char **argv, struct options *options);
void options_print_help(FILE *file);

// Leaves `value` alone if the option was not given.
bool option_number(const char *name, const char *text, double low, double high, double *value);

// A fraction, from --threshold.
bool option_threshold(const struct options *options, double *threshold);

#endif
