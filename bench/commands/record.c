// bench record: runs a program under the recorder, then writes and summarises what it called.
// The program owns standard output, so the summary goes to standard error.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/commands/commands.h"
#include "bench/formats/formats.h"
#include "bench/record/tally.h"

enum { TOP_SHAPES = 10 };

struct recording {
  struct shape_list shapes;  // hottest first
  double calls, total_ns, run_ns;
};

static pid_t child;

static void pass_on(int signal_number) { kill(child, signal_number); }

// Returns the program's status as a shell would, or -1 if it did not start.
static int run_program(char **argv) {
  // A terminal sends its signals to the program too, and bench must outlive it to write the file.
  sigset_t handled;
  sigset_t before;
  sigemptyset(&handled);
  const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < COUNT_OF(signals); i++) sigaddset(&handled, signals[i]);
  sigprocmask(SIG_BLOCK, &handled, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&child, argv[0], NULL, &attributes, argv, environ);
  posix_spawnattr_destroy(&attributes);
  if (error) {
    note("cannot run %s: %s", argv[0], strerror(error));
    return -1;
  }
  for (size_t i = 0; i < COUNT_OF(signals); i++) signal(signals[i], i < 2 ? SIG_IGN : pass_on);
  sigprocmask(SIG_SETMASK, &before, NULL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  for (size_t i = 0; i < COUNT_OF(signals); i++) signal(signals[i], SIG_IGN);
  if (WIFSIGNALED(status)) note("%s ended with a signal: %s", argv[0], strsignal(WTERMSIG(status)));
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool preload_recorder(const char *tally_path) {
  OWNED char *recorder = library_path("gemmscope/libgemmscope_record.so");
  const int file = open(recorder, O_RDONLY | O_CLOEXEC);
  if (file < 0) return fail("cannot read %s: %s", recorder, strerror(errno));
  // LD_PRELOAD cannot quote, so an awkward path goes by this process's open file.
  OWNED char *name = strpbrk(recorder, " :") ? format_text("/proc/%d/fd/%d", getpid(), file)
                                             : format_text("%s", recorder);
  const char *others = getenv("LD_PRELOAD");
  OWNED char *list = format_text("%s%s%s", name, others ? ":" : "", others ? others : "");
  setenv("LD_PRELOAD", list, 1);
  setenv(TALLY_VARIABLE, tally_path, 1);
  OWNED char *engine = library_path("libgemmscope_blas.so");
  setenv(ENGINE_VARIABLE, engine, 1);
  return true;
}

// Only a scalar's kind affects speed, so one that a shape file would refuse is replaced.
static double replayable(double kind, float value) {
  if (!isnan(kind)) return kind;
  return fabsf(value) > 1e-6F && fabsf(value) < 1e6F && fabsf(value - 1) > 1e-5F ? value : 0.5;
}

static int by_total_time(const void *a, const void *b) {
  return compare_numbers(((const struct shape *)b)->total_ns, ((const struct shape *)a)->total_ns);
}

static void collect(const struct tally *tally, struct recording *recording) {
  OWNED_INDEX struct index index = {0};
  struct shape_list *list = &recording->shapes;
  const size_t rows = tally->row_count < TALLY_MOST_SHAPES ? tally->row_count : TALLY_MOST_SHAPES;
  for (const struct tally_row *row = tally->rows; row < tally->rows + rows; row++) {
    struct shape shape = {.call = row->call, .name = ""};
    if (row->count.calls == 0 || shape_complete(&shape)) continue;  // the BLAS refused these calls
    const size_t at = index_add(&index, &row->call, sizeof row->call, list->count);
    shape.call.alpha = replayable(row->call.alpha, row->alpha);
    shape.call.beta = replayable(row->call.beta, row->beta);
    if (!list->items || at == list->count) APPEND(list, shape);
    list->items[at].calls += (double)row->count.calls;
    list->items[at].total_ns += (double)row->count.total_ns;
    recording->calls += (double)row->count.calls;
    recording->total_ns += (double)row->count.total_ns;
  }
  if (list->count) qsort(list->items, list->count, sizeof *list->items, by_total_time);
  if (*tally->library) list->recorded_library = keep_format("%.*s", PATH_MAX - 1, tally->library);
}

static void print_top_shapes(const struct recording *recording) {
  const struct shape_list *list = &recording->shapes;
  fprintf(stderr, "\nGEMM: %s of %s took %s, %.0f%% of the %s run%s.\n",
          count_label(recording->calls, "call").text,
          count_label((double)list->count, "shape").text, duration_label(recording->total_ns).text,
          100 * recording->total_ns / recording->run_ns, duration_label(recording->run_ns).text,
          recording->total_ns > recording->run_ns ? " (calls overlapped)" : "");
  fprintf(stderr, "%10s %9s %6s %8s  rows x depth x cols\n", "calls", "time", "share", "GFLOP/s");
  for (const struct shape *shape = list->items;
       shape < list->items + list->count && shape < list->items + TOP_SHAPES; shape++) {
    fprintf(stderr, "%10.0f %9s %5.1f%% %8.1f  %s\n", shape->calls,
            duration_label(shape->total_ns).text, 100 * shape->total_ns / recording->total_ns,
            shape->calls * call_operations(&shape->call) / shape->total_ns,
            shape_label(shape).text);
  }
}

static void print_others(const struct tally *tally) {
  static const char *const names[OTHER_KINDS] = {"GEMM with nothing to multiply",
                                                 "GEMM past the limit of 100000 shapes",
                                                 "GEMM with a size past 2147483647"};
  for (int kind = 0; kind < OTHER_KINDS; kind++) {
    const struct call_count *other = &tally->others[kind];
    if (other->calls == 0) continue;
    fprintf(stderr, "%s: %s took %s (counted, not replayed).\n", names[kind],
            count_label((double)other->calls, "call").text,
            duration_label((double)other->total_ns).text);
  }
}

static bool conclude(const struct tally *tally, int64_t run_ns, const char *path) {
  struct recording recording = {.run_ns = (double)run_ns};
  collect(tally, &recording);
  if (recording.shapes.count) print_top_shapes(&recording);
  print_others(tally);
  const bool written =
      recording.shapes.count == 0 || write_output(path, write_recorded_shapes, &recording.shapes);
  if (recording.shapes.count == 0) {
    note("no GEMM call was seen, so %s was not written. %s", path,
         tally->processes
             ? "The program may have a BLAS linked statically, call it through dlsym, or use "
               "kernels of its own (Eigen, oneDNN, a GPU)."
             : "The recorder was never loaded: the program may be linked statically, or setuid.");
  } else if (written) {
    fprintf(stderr, "Next: bench --shapes %s\n", shell_word(path));
  }
  shape_list_free(&recording.shapes);
  return written;
}

int command_record(const struct options *options) {
  const char *path = options->output ? options->output : "shapes.csv";
  if (options->argument_count == 0) {
    note("record needs a program: bench record -o SHAPES.csv -- PROGRAM...");
    return EXIT_TROUBLE;
  }
  OWNED char *tally_path = output_is_writable(path) ? temporary_file(".tally") : NULL;
  if (!tally_path) return EXIT_TROUBLE;
  // Allocated now, since a full disk would later be a SIGBUS in the program.
  const int file = open(tally_path, O_RDWR | O_CLOEXEC);
  errno = file < 0 ? errno : posix_fallocate(file, 0, sizeof(struct tally));
  const struct tally *tally =
      errno ? MAP_FAILED : mmap(NULL, sizeof *tally, PROT_READ, MAP_SHARED, file, 0);
  if (tally == MAP_FAILED) note("cannot prepare %s: %s", tally_path, strerror(errno));
  const int64_t start_ns = now_ns();
  const int status =
      tally != MAP_FAILED && preload_recorder(tally_path) ? run_program(options->arguments) : -1;
  unlink(tally_path);
  if (status < 0) return EXIT_TROUBLE;
  return conclude(tally, now_ns() - start_ns, path) || status ? status : EXIT_TROUBLE;
}
