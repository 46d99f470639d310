#include "bench/scope/scope.h"

#include <unistd.h>

#include "bench/scope/fold.h"
#include "bench/scope/loops.h"
#include "bench/scope/symbols.h"
#include "bench/support/files.h"

enum { WARM_NS = 8000000, SAMPLED_NS = 420000000, CLOCK_CODE_BYTES = 2 * CODE_PAGE_BYTES };

#ifdef __x86_64__
static const bool can_decode = true;
#else
static const bool can_decode = false;
#endif

// Past this share of the samples, the library held the signal back until some other time.
static const double most_held_back_share = 0.02;

// Outside these, the sampled calls were not the timed ones: a signal may cut a sleep short.
static const double least_slowdown = 0.55;
static const double most_slowdown = 3;

struct recording {
  struct sampling sampling;
  struct seen *seen;
  size_t count;
  struct code_page *pages;
};

// The samples at one address, once they are sorted by it.
struct spot {
  struct seen *first;
  size_t count;
};

struct all_seen {
  struct seen *items;
  size_t count;
};

struct spots {
  struct spot *items;
  size_t count;
};

static bool read_recording(const char *path, struct recording *recording) {
  const size_t pages = (size_t)recording->sampling.pages;
  recording->count = (size_t)recording->sampling.samples;
  recording->seen = allocate(recording->count, sizeof *recording->seen);
  recording->pages = allocate(pages, sizeof *recording->pages);
  FILE *file = fopen(path, "re");
  bool whole = file != NULL;
  for (size_t i = 0; whole && i < recording->count; i++)
    whole = fread(&recording->seen[i].sample, sizeof(struct sample), 1, file) == 1;
  whole = whole && fread(recording->pages, sizeof *recording->pages, pages, file) == pages;
  if (file) fclose(file);
  return whole;
}

static int by_address(const void *a, const void *b) {
  const uint64_t first = ((const struct seen *)a)->sample.address;
  const uint64_t second = ((const struct seen *)b)->sample.address;
  return (first > second) - (first < second);
}

static int hottest_first(const void *a, const void *b) {
  return compare_numbers((double)((const struct spot *)b)->count,
                         (double)((const struct spot *)a)->count);
}

// Each spot's first sample gets the phase that its instructions suggest.
static struct spots decode_spots(const struct recording *recording, bool decodes) {
  struct code code = code_of(recording->pages, (size_t)recording->sampling.pages);
  struct flow flow = {.code = &code};
  struct spots spots = {0};
  qsort(recording->seen, recording->count, sizeof *recording->seen, by_address);
  for (struct seen *seen = recording->seen; seen < recording->seen + recording->count; seen++) {
    const uint64_t address = seen->sample.address;
    if (spots.count == 0 || seen[-1].sample.address != address) {
      const bool reads_clock = address - recording->sampling.clock_code < CLOCK_CODE_BYTES;
      seen->phase = reads_clock ? PHASE_WAITING
                    : decodes   ? flow_phase_at(&flow, address)
                                : PHASE_COUNT;
      APPEND(&spots, (struct spot){.first = seen});
    }
    spots.items[spots.count - 1].count++;
  }
  flow_free(&flow);
  index_free(&code.page_index);
  return spots;
}

static void name_spots(const struct recording *recording, struct spots spots, pid_t worker,
                       struct scope *scope) {
  if (spots.count) qsort(spots.items, spots.count, sizeof *spots.items, hottest_first);
  struct symbols *symbols = symbols_open(worker);
  const char *hottest[PHASE_COUNT] = {NULL};
  double held_back_share = 0;
  double unnamed_share = 0;
  FOR_EACH (spot, spots) {
    const char *name = symbols_name_at(symbols, spot->first->sample.address);
    const double share = (double)spot->count / (double)recording->count;
    if (name_unblocks_signals(name)) held_back_share += share;
    if (!*name && spot->first->phase == PHASE_COUNT) unnamed_share += share;
    const enum phase phase = phase_of_name(name, spot->first->phase);
    if (!hottest[phase]) hottest[phase] = name;
    for (size_t i = 0; i < spot->count; i++) spot->first[i].phase = phase;
  }
  symbols_close(symbols);
  scope->kernel_name = keep(hottest[PHASE_KERNEL]);
  scope->packer_name = keep(hottest[PHASE_PACKING]);
  if (held_back_share > most_held_back_share) scope->problem = keep("it blocks the signal SIGPROF");
  if (unnamed_share > 0.5) scope->problem = keep("its code can be neither decoded nor named");
}

static void read_scope(const char *path, const struct sampling *sampling, pid_t worker,
                       struct scope *scope, struct all_seen *all) {
  struct recording recording = {.sampling = *sampling};
  scope->in_order = sampling->in_order;
  scope->met_subnormals = sampling->met_subnormals;
  scope->by_names = !can_decode || sampling->pages == 0 || getenv("GEMMSCOPE_SCOPE_BY_NAMES");
  if (read_recording(path, &recording)) {
    const struct spots spots = decode_spots(&recording, !scope->by_names);
    name_spots(&recording, spots, worker, scope);
    free(spots.items);
  } else {
    scope->problem = keep("its samples could not be read");
  }
  for (size_t i = 0; i < recording.count; i++) APPEND(all, recording.seen[i]);
  free(recording.seen);
  free(recording.pages);
}

static void sample_process(const struct peer *peer, const struct operand_spec *operands,
                           int threads, const struct request *request, struct scope *scope,
                           struct all_seen *all) {
  struct process process = {0};
  struct reply reply;
  if (process_ask_afresh(&process, &peer->launch, threads, operands, request, &reply) ==
      OUTCOME_OK) {
    const double slowdown = reply.sampling.call_ns / request->call_ns;
    read_scope(request->path, &reply.sampling, process.pid, scope, all);
    if (!*scope->problem && (slowdown < least_slowdown || slowdown > most_slowdown))
      scope->problem = keep_format("its calls then took %.2g times as long", slowdown);
  } else {
    scope->problem = keep(reply.problem);
  }
  process_end(&process);
}

// Where a process's pages fall in the caches moves the shares of a short call by several points.
static int processes_for(double call_ns) {
  enum { SHORT_CALL_NS = 1000000, FOR_SHORT_CALLS = 4 };
  return call_ns < SHORT_CALL_NS ? FOR_SHORT_CALLS : 1;
}

struct scope scope_sample(const struct peer *peer, const struct operand_spec *operands, int threads,
                          double call_ns) {
  struct scope scope = {.problem = keep(""), .kernel_name = keep(""), .packer_name = keep("")};
  const int processes = operands->rotate_bytes ? 1 : processes_for(call_ns);
  struct request request = {.kind = REQUEST_SAMPLE,
                            .warm_ns = WARM_NS,
                            .run_ns = SAMPLED_NS / processes,
                            .call_ns = call_ns};
  OWNED char *path = temporary_file(".samples");
  if (!path) return (struct scope){.problem = keep("there is no room for a temporary file")};
  snprintf(request.path, sizeof request.path, "%s", path);
  struct all_seen all = {0};
  for (int i = 0; i < processes && !*scope.problem; i++)
    sample_process(peer, operands, threads, &request, &scope, &all);
  unlink(path);
  if (!*scope.problem) fold_samples(all.items, all.count, &scope);
  free(all.items);
  if (!*scope.problem) return scope;
  free(scope.timeline.items);
  return (struct scope){.problem = scope.problem};
}
