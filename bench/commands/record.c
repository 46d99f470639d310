// bench record: runs a program under the recorder, then writes and summarises what it called.
// The program owns standard output, so the summary goes to standard error.
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/commands/commands.h"
#include "bench/formats/formats.h"

enum { TOP_SHAPES = 10 };

// Under this share of the CPU time, the calls that were seen do not tell the program's story.
static const double small_share = 0.5;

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

static double children_cpu_ns(void) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  return 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void print_shape(const struct shape *shape, double all_ns) {
  const double gflops = shape->calls * call_operations(&shape->call) / fmax(shape->total_ns, 1);
  const int cores = machine_usable_cores();
  const int threads = shape->recorded.threads ? (int)shape->recorded.threads : cores;
  const double peak = machine_peak_gflops(shape->call.type) * fmin(threads, cores);
  const struct label team = make_label(" of %d", (int)shape->recorded.team);
  fprintf(stderr, "%10.0f %9s %5.1f%% %8.1f %4.0f%% %7s  %s%s%s\n", shape->calls,
          duration_label(shape->total_ns).text, 100 * shape->total_ns / all_ns, gflops,
          100 * gflops / peak,
          shape->recorded.threads
              ? make_label("%d%s", threads, shape->recorded.team ? team.text : "").text
              : "?",
          shape_label(shape).text, *shape->recorded.caller ? ", from " : "",
          shape->recorded.caller);
}

static void print_top_shapes(const struct recording *recording) {
  const struct shape_list *list = &recording->shapes;
  const double run_ns = list->recorded.run_ns;
  fprintf(stderr, "\nProducts: %s of %s took %s, %.0f%% of the %s run%s.\n",
          count_label(recording->calls, "call").text,
          count_label((double)list->count, "shape").text, duration_label(recording->wall_ns).text,
          100 * recording->wall_ns / run_ns, duration_label(run_ns).text,
          recording->wall_ns > run_ns ? " (calls overlapped)" : "");
  FOR_EACH (library, recording->libraries) {
    if (!*library->file) continue;
    fprintf(stderr, "%.0f%% of that in %s: %s\n",
            100 * library->wall_ns / fmax(recording->wall_ns, 1), library->file,
            library == recording->libraries.items ? list->recorded.version
                                                  : own_library_at(library->file).description);
  }
  fprintf(stderr, "%10s %9s %6s %8s %5s %7s  rows x depth x cols\n", "calls", "time", "share",
          "GFLOP/s", "peak", "threads");
  bool has_team = false;
  for (size_t i = 0; i < list->count && i < TOP_SHAPES; i++) {
    print_shape(&list->items[i], fmax(recording->total_ns, 1));
    has_team |= list->items[i].recorded.team > 0;
  }
  if (has_team) fprintf(stderr, "\"1 of N\" threads: called from a parallel region of N.\n");
}

static void print_what_was_missed(const struct recording *recording, double cpu_ns) {
  for (const struct untimed *other = recording->others; other < recording->others + OTHER_KINDS;
       other++) {
    if (other->calls == 0) continue;
    fprintf(stderr, "%s %s took %s (counted, not replayed).\n",
            count_label(other->calls, "call").text, other->what,
            duration_label(other->total_ns).text);
  }
  if (recording->core_ns >= small_share * cpu_ns) return;
  struct texts spots = recording_blind_spots(recording);
  if (recording->calls > 0 || spots.count) {
    fprintf(stderr, "The calls that were seen are at most %.0f%% of the program's CPU time.%s\n",
            ceil(100 * recording->core_ns / cpu_ns),
            spots.count ? " It loaded libraries with kernels of their own:" : "");
  }
  FOR_EACH (spot, spots) fprintf(stderr, "  %s\n", *spot);
  free(spots.items);
}

static void print_next_steps(const struct options *options, const char *path,
                             const struct own_library *own) {
  const char *peer =
      *own->file && !strchr(own->file, ',') ? keep_format("%s=%s", own->name, own->file) : NULL;
  fprintf(stderr, "Next: bench --shapes %s%s%s\n", shell_word(path), peer ? " --vs " : "",
          peer ? shell_word(peer) : "");
  fprintf(stderr, "Or, for the whole program: bench try --vs all -- %s\n",
          shell_line(options->arguments));
}

static bool conclude(const struct options *options, struct recording *recording, double cpu_ns,
                     const char *path) {
  struct shape_list *list = &recording->shapes;
  const struct own_library own =
      own_library_at(recording->libraries.count ? recording->libraries.items[0].file : "");
  list->recorded.library = own.file;
  list->recorded.version = own.description;
  if (list->count) print_top_shapes(recording);
  print_what_was_missed(recording, cpu_ns);
  if (list->count == 0) {
    note("no GEMM call was seen, so %s was not written. %s", path,
         recording->was_loaded
             ? "The program may have a BLAS linked statically, call it through dlsym, or use "
               "kernels of its own (Eigen, oneDNN, a GPU)."
             : "Nothing can be preloaded into the program: it is linked statically, or setuid.");
    return true;
  }
  if (!write_output(path, write_recorded_shapes, list)) return false;
  print_next_steps(options, path, &own);
  return true;
}

// The workers that look at the program's library afterwards must not be recorded.
static int run_recorded(char **argv, const struct tally_file *file) {
  struct texts settings = {0};
  const char *preloads = getenv("LD_PRELOAD");
  if (!tally_add_settings(file, preloads, &settings)) return -1;
  preloads = preloads ? keep_format("LD_PRELOAD=%s", preloads) : "LD_PRELOAD";
  FOR_EACH (setting, settings) putenv((char *)*setting);
  const int status = run_program(argv);
  putenv((char *)preloads);  // with no '=', that unsets it
  free(settings.items);
  return status;
}

int command_record(const struct options *options) {
  const char *path = options->output ? options->output : "shapes.csv";
  if (options->argument_count == 0) {
    note("record needs a program: bench record -o SHAPES.csv -- PROGRAM...");
    return EXIT_TROUBLE;
  }
  if (!output_is_writable(path)) return EXIT_TROUBLE;
  struct tally_file file;
  const bool is_open = tally_open(&file);
  const int64_t start_ns = now_ns();
  int status = is_open ? run_recorded(options->arguments, &file) : -1;
  const double run_ns = (double)(now_ns() - start_ns);
  if (status >= 0) {
    struct recording recording = recording_of(file.tally);
    recording.shapes.recorded.run_ns = run_ns;
    if (!conclude(options, &recording, children_cpu_ns(), path) && !status) status = EXIT_TROUBLE;
    recording_free(&recording);
  }
  tally_close(&file);
  return status < 0 ? EXIT_TROUBLE : status;
}
