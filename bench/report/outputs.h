// The files that a run or a report can write.
//
// `runs` is an array of result documents, oldest first. The page and the Markdown summary also show
// the history; every other output holds the last run.
#ifndef BENCH_REPORT_OUTPUTS_H
#define BENCH_REPORT_OUTPUTS_H

#include "bench/cli/options.h"
#include "bench/support/files.h"
#include "bench/support/json.h"

// Writes all that the options ask for, even if one fails.
bool outputs_write(const struct options *options, const json_t *runs);

// Each is a file_writer.
void write_csv(FILE *file, const void *document);
void write_markdown(FILE *file, const void *runs);
void write_page(FILE *file, const void *runs);

// A writer of a document, or null for an unknown format.
file_writer *export_writer(const char *format);

// Users' text, written so that it stays text.
void write_markdown_text(FILE *file, const char *text);
void write_markdown_list(FILE *file, const char *title, const json_t *sentences);

#endif
