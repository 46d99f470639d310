#include "bench/commands/options.h"

#include <argp.h>
#include <errno.h>
#include <stddef.h>

enum { TIMING = RUN | COMPARE, ANY = 0xff, FIRST_KEY = 256 };

#define HEADING(text) \
  { .help = (text) }
#define OPTION(name, value, member, commands, help) \
  { name, value, help, offsetof(struct options, member), commands }
#define SHAPE(name, ID, value, help) OPTION(name, value, workload.fields[FIELD_##ID], TIMING, help)

static const struct spec {
  const char *name, *value, *help;
  size_t offset;
  int commands;
} specs[] = {
    HEADING("Shapes, where all lists are crossed:"),
    SHAPE("rows", ROWS, "SIZES", "512, 64,100, 64:512:64 or 16:2048:x2"),
    SHAPE("depth", DEPTH, "SIZES", "likewise"),
    SHAPE("cols", COLS, "SIZES", "likewise"),
    OPTION("square", "SIZES", workload.square, TIMING, "all three together"),
    OPTION("suite", "NAMES", workload.suite, TIMING,
           "core, edges, random, ci, quick, cnn, transformer, llm-prefill, llm-decode, layers or "
           "batches"),
    OPTION("seed", "N", workload.seed, TIMING, "for the random suite (1)"),
    OPTION("shapes", "FILE", workload.shapes, TIMING,
           "a table, or an MKL_VERBOSE or ONEDNN_VERBOSE log"),
    OPTION("shard", "I/N", workload.shard, TIMING,
           "every Nth shape from the Ith, with I from 1 to N"),
    OPTION("top", "N", workload.top, TIMING,
           "only the N shapes with the most recorded time, or all (a recording's first 99%)"),
    SHAPE("type", TYPE, "LIST", "f32, f64, cf32, cf64, bf16, f16, i8, u8, i8u8 or u8i8 (f32)"),
    SHAPE("routine", ROUTINE, "LIST", "gemm, or gemv or syrk, which need no --cols (gemm)"),
    SHAPE("triangle", TRIANGLE, "LIST", "syrk's: lower or upper (lower)"),
    SHAPE("batch", BATCH, "SIZES", "products in one call (1)"),
    SHAPE("prepack", PREPACK, "LIST", "none, a or b: packed before the timing (none)"),
    SHAPE("trans", TRANS, "LIST", "NN, NT, TN or TT, with C to conjugate too (NN)"),
    SHAPE("layout", LAYOUT, "LIST", "col or row (col)"),
    SHAPE("alpha", ALPHA, "LIST", "(1)"),
    SHAPE("beta", BETA, "LIST", "(0)"),
    SHAPE("pad", PAD, "LIST", "elements added to leading dimensions (0)"),
    SHAPE("lda", LDA, "LIST", "A's exact leading dimension"),
    SHAPE("ldb", LDB, "LIST", "B's, or gemv's incx"),
    SHAPE("ldc", LDC, "LIST", "C's, or gemv's incy"),
    SHAPE("offset", OFFSET, "LIST", "elements of misalignment (0)"),
    OPTION("list", NULL, list, RUN, "print them as a shape file, and time nothing"),
    HEADING("Libraries: gemmscope, openblas, blis, mkl, onednn, onednn-matmul, libxsmm, or "
            "NAME=PATH for a shared library or a .c file:"),
    OPTION("subject", "LIBRARY", subject, TIMING | REPORT, "what every ratio is about (gemmscope)"),
    OPTION("vs", "LIST", vs, RUN | INFO | TRY,
           "the others, or all, or none (openblas; a recording's own; for try, gemmscope)"),
    OPTION("env", "NAME:VARIABLE=VALUE", environment, TIMING | INFO | TRY,
           "for that library only; may be repeated"),
    OPTION("as-shipped", NULL, as_shipped, RUN | INFO,
           "leave narrow kernels as a library chose them"),
    HEADING("Timing:"),
    OPTION("threads", "LIST", workload.threads, TIMING, "(all usable cores)"),
    OPTION("time", "SECONDS", time, TIMING, "soft budget for one shape (1)"),
    OPTION("cold", NULL, cold, TIMING, "rotate operands so that none is in cache"),
    OPTION("no-findings", NULL, no_findings, RUN, "skip the search for cliffs and crossovers"),
    HEADING("Tracing:"),
    OPTION("explain", NULL, explain, RUN, "say where each library's time went, and try changes"),
    OPTION("trace", "FILE", trace, RUN, ".svg timeline, .json Chrome trace, or ruy text"),
    OPTION("counters", NULL, counters, RUN, "also count instructions and cycles"),
    HEADING("Output, where FILE may be - for standard output:"),
    OPTION("json", "FILE", json, TIMING | REPORT | TRY,
           "the result file, the comparison, or try's"),
    OPTION("csv", "FILE", csv, RUN | REPORT, "a row for each library at each shape"),
    OPTION("html", "FILE", html, RUN | REPORT, "a page that works offline"),
    OPTION("markdown", "FILE", markdown, TIMING | REPORT, "a summary for a job or a pull request"),
    OPTION("commit", "NAME", commit, TIMING, "the name of this build, or of head (its commit)"),
    OPTION("base-commit", "NAME", base_commit, COMPARE, "likewise of base"),
    OPTION("export", "FORMAT", export_format, REPORT, "report: gbench, github-action or bencher"),
    OPTION("output", "FILE", output, RECORD | REPORT,
           "for --export (-), or for record (shapes.csv)"),
    HEADING("Comparing:"),
    OPTION("threshold", "PERCENT", threshold, COMPARE | REPORT,
           "the smallest change in time that counts (5)"),
    OPTION("budget", "SECONDS", budget, COMPARE | TRY,
           "when to stop timing what is undecided (60; for try, 120 or six runs of each)"),
    OPTION("runs", "N", runs, TRY, "try: so many runs of each, settled or not"),
    OPTION("strict", NULL, strict, COMPARE, "also fail on an inconclusive shape"),
    HEADING("Other:"),
    OPTION("help", NULL, help, ANY, "print this"),
    OPTION("version", NULL, version, ANY, "print the version"),
};

static const char documentation[] =
    "Time matrix products beside other libraries, and find where the time goes.\n"
    "A product is rows x depth x cols: C (rows x cols) = alpha A B + beta C.\n\n"
    "Usage:\n"
    "  bench [OPTIONS]                        time shapes; with none, a quick sample\n"
    "  bench explain TRACE.json               say where a recorded trace's time went\n"
    "  bench compare BASE HEAD [OPTIONS]      gate on two libraries or result files\n"
    "  bench report FILE.json... [OPTIONS]    make a page, a history or an export\n"
    "  bench record -o SHAPES.csv -- PROGRAM  capture a program's products\n"
    "  bench try [--vs LIST] -- PROGRAM       time a program with each library preloaded\n"
    "  bench info [--vs LIST]                 CPU, kernels, peak and libraries"
    "\vEnvironment:\n"
    "  RUY_TRACE=1, RUY_TRACE_FILE   trace a few calls of each shape afterwards\n"
    "  RUY_TRACE_FILTER=512x*x64-128 run only these; also _ROWS, _DEPTH, _COLS\n"
    "  GEMMSCOPE_STATS=1             print statistics of the traced calls\n"
    "  GEMMSCOPE_ISA                 avx512, avx2, neon or portable\n"
    "  GEMMSCOPE_TUNING              intel-server, zen2, zen4 or default\n"
    "  GEMMSCOPE_STRATEGY            tiny, tiny-dot, tiles, stream, dot or batch\n"
    "  CC, CFLAGS, LDLIBS            for a .c file (cc, -O3 -march=native)\n\n"
    "Exit status: 0 success, 1 a wrong result or a regression, 2 bad input or a\nfailure to "
    "run.\n\n"
    "Examples:\n"
    "  bench --rows 512 --depth 512 --cols 512\n"
    "  bench --subject mine=./kernel.c --vs all --suite core\n"
    "  bench --square 16:1024:x2 --threads 1,2 --html sweep.html\n"
    "  bench --rows 4096 --depth 4096 --cols 8 --trans TN --explain --trace slow.svg\n"
    "  bench compare old/libgemmscope.so new/libgemmscope.so\n"
    "  bench try --vs gemmscope,mkl,openblas -- python3 train.py\n"
    "  bench record -o shapes.csv -- python3 train.py";

static int key_of(const struct spec *spec) {
  return is_one_of(spec->name, "output help") ? spec->name[0] : FIRST_KEY + (int)(spec - specs);
}

static enum command command_named(const char *word) {
  static const char *const names[] = {"run",    "compare", "report", "explain",
                                      "record", "info",    "try"};
  for (size_t i = 0; word && i < COUNT_OF(names); i++) {
    if (strcmp(word, names[i]) == 0) return (enum command)(1 << i);
  }
  return 0;
}

static bool take_option(const struct spec *spec, const char *value, struct options *options) {
  if (!(spec->commands & (int)options->command))
    return fail("--%s does not apply to this command; see bench --help", spec->name);
  const bool is_for_files =
      is_one_of(spec->name, "subject threshold strict json markdown commit base-commit");
  if (!is_for_files) options->timing_option = spec->name;
  if (spec->offset == offsetof(struct options, environment)) {
    APPEND(&options->environment, keep(value));
  } else {
    *(const char **)((char *)options + spec->offset) = value ? value : "";
  }
  return true;
}

// argp's own messages take several lines.
static void report_bad_option(const char *word) {
  for (const struct spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
    const bool is_it = spec->value && (strcmp(word, make_label("--%s", spec->name).text) == 0 ||
                                       (word[1] == key_of(spec) && !word[2]));
    if (!is_it) continue;
    note("%s needs a value", word);
    return;
  }
  note("unknown option '%s'; see bench --help", word);
}

struct parsing {
  struct options *options;
  bool reported;
};

static error_t parse_one(int key, char *value, struct argp_state *state) {
  struct parsing *parsing = state->input;
  if (key == ARGP_KEY_ARGS) {
    parsing->options->arguments = state->argv + state->next;
    parsing->options->argument_count = state->argc - state->next;
    state->next = state->argc;
    return 0;
  }
  if (key == ARGP_KEY_ERROR && !parsing->reported) {
    const bool inside_word = state->next == 1 || state->argv[state->next - 1][0] != '-';
    report_bad_option(
        state->argv[inside_word && state->next < state->argc ? state->next : state->next - 1]);
  }
  for (const struct spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
    if (!spec->name || key_of(spec) != key) continue;
    parsing->reported = !take_option(spec, value, parsing->options);
    return parsing->reported ? EINVAL : 0;
  }
  return ARGP_ERR_UNKNOWN;
}

// Each entry is a group of its own, since argp would otherwise sort them by name.
static const struct argp *the_parser(void) {
  static struct argp_option options[COUNT_OF(specs) + 1];
  static const struct argp parser = {.options = options, .parser = parse_one, .doc = documentation};
  for (size_t i = 0; i < COUNT_OF(specs); i++) {
    const struct spec *spec = &specs[i];
    options[i] = (struct argp_option){.name = spec->name,
                                      .key = spec->name ? key_of(spec) : 0,
                                      .arg = spec->value,
                                      .doc = spec->help,
                                      .group = (int)i + 1};
  }
  return &parser;
}

bool options_parse(int argc, char **argv, struct options *options) {
  const enum command named = command_named(argv[1]);
  *options =
      (struct options){.command = named ? named : RUN, .argv = argv, .arguments = argv + argc};
  // A recorded program's own options start at its name.
  const unsigned flags = ARGP_SILENT | (named & (RECORD | TRY) ? ARGP_IN_ORDER : 0);
  if (argp_parse(the_parser(), argc - (named != 0), argv + (named != 0), flags, NULL,
                 &(struct parsing){.options = options}) != 0)
    return false;
  if (options->argument_count && (options->command & (RUN | INFO))) {
    return fail("unknown command or argument '%s'; see bench --help", options->arguments[0]);
  }
  return true;
}

// argp writes --rows=SIZES, and the manual --rows SIZES. It also parts its groups with blank lines.
void options_print_help(FILE *file) {
  OWNED char *help = NULL;
  size_t length;
  FILE *text = open_memstream(&help, &length);
  argp_help(the_parser(), text, ARGP_HELP_LONG | ARGP_HELP_DOC, "bench");
  fclose(text);
  char *rest = help;
  bool blank = false;
  for (char *line; (line = strsep(&rest, "\n"));) {
    const bool is_option = line[strspn(line, " ")] == '-';
    if (is_option && strchr(line, '=')) *strchr(line, '=') = ' ';
    if (*line) fprintf(file, "%s%s\n", blank && !is_option ? "\n" : "", line);
    blank = !*line;
  }
}

bool option_number(const char *name, const char *text, double low, double high, double *value) {
  if (!text || (parse_real(text, value) && *value >= low && *value <= high)) return true;
  return fail("bad --%s '%s': expected a number from %g to %g", name, text, low, high);
}

bool option_threshold(const struct options *options, double *threshold) {
  const char *text = options->threshold ? options->threshold : "5";
  const size_t length = strlen(text);
  const char *number = keep_format("%.*s", (int)length - (length && text[length - 1] == '%'), text);
  if (!option_number("threshold (in percent)", number, 0.1, 1000, threshold)) return false;
  *threshold /= 100;
  return true;
}
