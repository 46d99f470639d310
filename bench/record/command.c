// bench record: runs a program under the recorder, then writes and summarises what it called.
// The program owns standard output, so the summary goes to standard error.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/cli/commands.h"
#include "bench/record/tally.h"
#include "bench/support/files.h"
#include "bench/support/json.h"

enum { TOP_SHAPES = 10 };

struct recorded {
  struct shape shape;
  int64_t total_ns;
};

struct recording {
  struct recorded *items;  // hottest first
  size_t count;
  int64_t calls, total_ns, run_ns;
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
static double replayable(uint8_t kind, float value) {
  if (kind != SCALAR_OTHER) return kind == SCALAR_ONE;
  return fabsf(value) > 1e-6F && fabsf(value) < 1e6F && fabsf(value - 1) > 1e-5F ? value : 0.5;
}

static int by_total_time(const void *a, const void *b) {
  const int64_t first = ((const struct recorded *)a)->total_ns;
  const int64_t second = ((const struct recorded *)b)->total_ns;
  return (first < second) - (first > second);
}

static void collect(const struct tally *tally, struct recording *recording) {
  json_auto_t *index_by_key = json_object();
  recording->items = allocate(TALLY_SLOTS, sizeof *recording->items);
  for (const struct tally_slot *slot = tally->slots; slot < tally->slots + TALLY_SLOTS; slot++) {
    if (slot->state != SLOT_READY || slot->count.calls == 0) continue;
    const struct call_key *k = &slot->key;
    struct shape shape = {k->rows,
                          k->depth,
                          k->cols,
                          {k->leading[0], k->leading[1], k->leading[2]},
                          .alpha = k->alpha_kind,
                          .beta = k->beta_kind,
                          .element_bytes = k->element_bytes,
                          .trans = {k->trans[0], k->trans[1]},
                          .row_major = k->row_major};
    if (shape_complete(&shape)) continue;  // the BLAS refused these calls
    const struct label key = shape_label(&shape);
    if (!json_object_get(index_by_key, key.text)) {
      shape.alpha = replayable(k->alpha_kind, slot->alpha);
      shape.beta = replayable(k->beta_kind, slot->beta);
      set_number(index_by_key, key.text, (double)recording->count);
      recording->items[recording->count++] = (struct recorded){shape, 0};
    }
    struct recorded *item = &recording->items[integer_at(index_by_key, key.text)];
    item->shape.calls += (double)slot->count.calls;
    item->total_ns += slot->count.total_ns;
    recording->calls += slot->count.calls;
    recording->total_ns += slot->count.total_ns;
  }
  qsort(recording->items, recording->count, sizeof *recording->items, by_total_time);
}

static void write_shapes(FILE *file, const void *content) {
  const struct recording *recording = content;
  fputs("rows,depth,cols,type,trans,layout,lda,ldb,ldc,alpha,beta,calls,total_ns\n", file);
  for (size_t i = 0; i < recording->count; i++) {
    const struct shape *s = &recording->items[i].shape;
    fprintf(file,
            "%" PRId64 ",%" PRId64 ",%" PRId64 ",%s,%s,%s,%" PRId64 ",%" PRId64 ",%" PRId64
            ",%g,%g,%.0f,%" PRId64 "\n",
            s->rows, s->depth, s->cols, shape_type_name(s), shape_trans_label(s).text,
            s->row_major ? "row" : "col", s->leading[0], s->leading[1], s->leading[2], s->alpha,
            s->beta, s->calls, recording->items[i].total_ns);
  }
}

static void print_top_shapes(const struct recording *recording) {
  fprintf(stderr, "\nGEMM: %" PRId64 " calls of %zu shapes took %s, %.0f%% of the %s run%s.\n",
          recording->calls, recording->count, duration_label((double)recording->total_ns).text,
          100 * (double)recording->total_ns / (double)recording->run_ns,
          duration_label((double)recording->run_ns).text,
          recording->total_ns > recording->run_ns ? " (calls overlapped)" : "");
  fprintf(stderr, "%10s %9s %6s %8s  rows x depth x cols\n", "calls", "time", "share", "GFLOP/s");
  for (size_t i = 0; i < recording->count && i < TOP_SHAPES; i++) {
    const struct shape *shape = &recording->items[i].shape;
    const double total_ns = (double)recording->items[i].total_ns;
    fprintf(stderr, "%10.0f %9s %5.1f%% %8.1f  %s\n", shape->calls, duration_label(total_ns).text,
            100 * total_ns / (double)recording->total_ns,
            shape->calls * shape_flops(shape) / total_ns, shape_label(shape).text);
  }
}

static void print_others(const struct tally *tally) {
  static const char *const names[OTHER_KINDS] = {"gemv", "syrk", "GEMM with nothing to multiply",
                                                 "GEMM past the limit of 100000 shapes",
                                                 "GEMM with a size past 2147483647"};
  for (int kind = 0; kind < OTHER_KINDS; kind++) {
    const struct call_count *other = &tally->others[kind];
    if (other->calls == 0) continue;
    fprintf(stderr, "%s: %" PRId64 " call%s took %s (counted, not replayed).\n", names[kind],
            (int64_t)other->calls, other->calls == 1 ? "" : "s",
            duration_label((double)other->total_ns).text);
  }
}

static bool conclude(const struct tally *tally, int64_t run_ns, const char *path) {
  struct recording recording = {.run_ns = run_ns};
  collect(tally, &recording);
  if (recording.count) print_top_shapes(&recording);
  print_others(tally);
  const bool written = recording.count == 0 || write_output(path, write_shapes, &recording);
  OWNED char *quoted = shell_word(path);
  if (recording.count == 0) {
    note("no GEMM call was seen, so %s was not written. %s", path,
         tally->processes
             ? "The program may have a BLAS linked statically, call it through dlsym, use kernels "
               "of its "
               "own (Eigen, oneDNN, a GPU), or multiply only complex matrices or vectors."
             : "The recorder was never loaded: the program may be linked statically, or setuid.");
  } else if (written) {
    fprintf(stderr, "Next: bench --shapes %s\n", quoted);
  }
  free(recording.items);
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
