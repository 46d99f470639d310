// The commands, each of which returns the process's exit status, and what they share.
#ifndef BENCH_COMMANDS_COMMANDS_H
#define BENCH_COMMANDS_COMMANDS_H

#include "bench/commands/options.h"
#include "bench/results/history.h"
#include "bench/results/profile.h"

int command_run(const struct options *options);
int command_compare(const struct options *options);
int command_report(const struct options *options);
int command_explain(const struct options *options);
int command_record(const struct options *options);
int command_try(const struct options *options);
int command_info(const struct options *options);

// Whether every output can be written, and none would replace an input or another output.
bool outputs_check(const struct options *options);

// Whether any output is asked for.
bool outputs_wanted(const struct options *options);

// Standard output, unless an output goes there.
FILE *outputs_table_stream(const struct options *options);

// Writes all that the options ask for, even if one fails. The page and the Markdown summary show
// the history, and every other output holds its latest run.
bool outputs_write(const struct options *options, const struct history *history);

// The options' workload, which must be freed either way.
bool workload_from_options(const struct options *options, const char *default_suite,
                           struct workload *workload);

// Whether these libraries can all hold every shape at once, and the first few have its type.
bool workload_suits(const struct workload *workload, const struct peers *peers,
                    size_t needing_types);

// Prints nothing for a result that has no explanation. With `traced`, the library named `engine`
// gets its states too.
void print_explanation(FILE *file, const struct run *run, const struct result *result,
                       const char *engine, const struct call_group *traced);

// Loads a comparison, or a result file, which it makes about any --subject.
bool load_step(const struct options *options, const char *path, struct step *step);

#endif
