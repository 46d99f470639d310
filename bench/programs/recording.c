#include "bench/programs/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/programs/callers.h"
#include "bench/support/files.h"
#include "bench/support/index.h"

// The pages are allocated now, since a full disk would later be a SIGBUS in the program.
bool tally_open(struct tally_file *file) {
  *file = (struct tally_file){.path = temporary_file(".tally")};
  if (!file->path) return false;
  const int descriptor = open(file->path, O_RDWR | O_CLOEXEC);
  errno = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, sizeof(struct tally));
  void *memory =
      errno ? MAP_FAILED : mmap(NULL, sizeof(struct tally), PROT_READ, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) note("cannot prepare %s: %s", file->path, strerror(errno));
  if (descriptor >= 0) close(descriptor);
  file->tally = memory == MAP_FAILED ? NULL : memory;
  return file->tally != NULL;
}

void tally_close(struct tally_file *file) {
  if (file->tally) munmap((void *)file->tally, sizeof *file->tally);
  if (file->path) unlink(file->path);
  free(file->path);
}

bool tally_add_settings(const struct tally_file *file, const char *preloads,
                        struct texts *settings) {
  OWNED char *recorder = library_path("gemmscope/libgemmscope_record.so");
  OWNED char *engine = library_path("libgemmscope_blas.so");
  const char *name = preloadable_name(recorder);
  if (!name) return false;
  texts_add(settings, "LD_PRELOAD=%s%s%s", name, preloads ? ":" : "", preloads ? preloads : "");
  texts_add(settings, "%s=%s", TALLY_VARIABLE, file->path);
  texts_add(settings, "%s=%s", ENGINE_VARIABLE, engine);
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

static int by_wall_time(const void *a, const void *b) {
  return compare_numbers(((const struct reached *)b)->wall_ns,
                         ((const struct reached *)a)->wall_ns);
}

// Another process may have been killed while it wrote, so no text is taken to end.
#define KEPT(field) keep_format("%.*s", (int)sizeof(field) - 1, field)

static void add_to_library(struct recording *recording, const struct tally_site *site,
                           const struct shape *shape) {
  struct reached more = {KEPT(site->library), KEPT(site->routine), shape->calls,
                         shape_wall_ns(shape)};
  FOR_EACH (library, recording->libraries) {
    if (library->file != more.file) continue;
    library->calls += more.calls;
    library->wall_ns += more.wall_ns;
    return;
  }
  APPEND(&recording->libraries, more);
}

static struct shape shape_of(const struct tally_row *row) {
  const struct call *call = &row->key.call;
  struct shape shape = {.call = *call,
                        .calls = (double)row->count.calls,
                        .total_ns = (double)row->count.total_ns,
                        .recorded = {.threads = row->key.threads, .team = row->key.team},
                        .name = ""};
  shape.call.alpha = replayable(call->alpha, row->alpha);
  shape.call.beta = replayable(call->beta, row->beta);
  if (2.0 * row->misaligned_calls >= fmin(shape.calls, UINT32_MAX))
    shape.offset = row->misaligned_bytes / call_bytes(call, LHS);
  return shape;
}

// A shape's rows from several sites become one, in the context of the costliest.
struct recording recording_of(const struct tally *tally) {
  static const struct tally_site unknown;
  struct recording recording = {.own_kernels = tally->own_kernels, .was_loaded = tally->processes};
  struct shape_list *list = &recording.shapes;
  OWNED_INDEX struct index index = {0};
  const size_t rows = tally->row_count < TALLY_MOST_SHAPES ? tally->row_count : TALLY_MOST_SHAPES;
  OWNED double *costliest_ns = allocate(rows + 1, sizeof(double));
  const char *callers[TALLY_MOST_SITES + 1] = {""};
  for (const struct tally_row *row = tally->rows; row < tally->rows + rows; row++) {
    if (row->count.calls == 0) continue;
    struct shape shape = shape_of(row);
    if (shape_complete(&shape)) continue;  // the BLAS refused these calls
    const uint8_t number = (uint8_t)row->key.site;
    const struct tally_site *site = number ? &tally->sites[number - 1] : &unknown;
    if (!callers[number]) callers[number] = caller_name(KEPT(site->caller), site->address);
    shape.recorded.caller = callers[number];
    if (number) add_to_library(&recording, site, &shape);
    recording.calls += shape.calls;
    recording.total_ns += shape.total_ns;
    recording.wall_ns += shape_wall_ns(&shape);
    recording.core_ns += shape.total_ns * fmax((double)shape.recorded.threads, 1);
    const struct tally_key key = {row->key.call, row->key.threads, row->key.team};
    const size_t at = index_add(&index, &key, sizeof key, list->count);
    if (!list->items || at == list->count) APPEND(list, (struct shape){.calls = 0});
    const struct shape before = list->items[at];
    if (shape.total_ns >= costliest_ns[at]) list->items[at] = shape;
    costliest_ns[at] = fmax(costliest_ns[at], shape.total_ns);
    list->items[at].calls = before.calls + shape.calls;
    list->items[at].total_ns = before.total_ns + shape.total_ns;
  }
  if (list->count) qsort(list->items, list->count, sizeof *list->items, by_total_time);
  if (recording.libraries.count)
    qsort(recording.libraries.items, recording.libraries.count, sizeof(struct reached),
          by_wall_time);
  static const char *const others[OTHER_KINDS] = {
      "with nothing to multiply", "past the limit of 100000 shapes", "with a size past 2147483647"};
  for (int kind = 0; kind < OTHER_KINDS; kind++) {
    recording.others[kind] = (struct untimed){others[kind], (double)tally->others[kind].calls,
                                              (double)tally->others[kind].total_ns};
  }
  return recording;
}

void recording_free(struct recording *recording) {
  shape_list_free(&recording->shapes);
  free(recording->libraries.items);
}

struct texts recording_blind_spots(const struct recording *recording) {
#define SENTENCE(part, what, how) what ": " how ".",
  static const char *const sentences[] = {OWN_KERNELS(SENTENCE)};
  struct texts spots = {0};
  for (unsigned i = 0; i < COUNT_OF(sentences); i++) {
    if (recording->own_kernels >> i & 1) APPEND(&spots, keep(sentences[i]));
  }
  return spots;
}
