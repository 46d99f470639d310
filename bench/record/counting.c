#include "bench/record/counting.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/record/tally.h"
#include "call/clock.h"
#include "pool/loader.h"

static struct tally *tally;

// A CBLAS call that goes on to the Fortran one, or a GEMM that goes on to gemv, counts once.
static _Thread_local int nesting __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void map_tally(void) {
  const char *path = secure_getenv(TALLY_VARIABLE);
  const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  const bool whole = lseek(file, 0, SEEK_END) == sizeof *tally;
  void *memory =
      whole ? mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return;
  tally = memory;
  tally->processes++;
}

// At the end, and at each new site, since a process may end without its destructors.
__attribute__((destructor)) static void note_own_kernels(void) {
#define FILE_PART(part, ...) part,
  static const char *const parts[] = {OWN_KERNELS(FILE_PART)};
  char *files = tally ? loader_list_files() : NULL;
  for (const char *file = files; file && *file; file += strlen(file) + 1) {
    for (unsigned i = 0; i < sizeof parts / sizeof *parts; i++) {
      if (strstr(*parts[i] == '/' ? file : basename(file), parts[i])) tally->own_kernels |= 1U << i;
    }
  }
  free(files);
}

int64_t counting_enter(void) { return nesting++ == 0 && tally ? now_ns() : 0; }

int64_t counting_leave(int64_t start_ns) {
  nesting--;
  return start_ns ? now_ns() - start_ns : -1;
}

static void describe_site(struct call_origin origin, struct tally_site *site) {
  Dl_info info;
  struct link_map *caller = NULL;
  if (dladdr1(origin.site, &info, (void **)&caller, RTLD_DL_LINKMAP) &&
      realpath(*caller->l_name ? caller->l_name : "/proc/self/exe", site->caller)) {
    site->address = (uintptr_t)origin.site - caller->l_addr;
  }
  const struct definition *found =
      reach_definition(reach_find(&origin.name->symbol, origin.site, REACH_WAIT));
  const char *library = found->address ? host_core_file(found) : NULL;
  if (library && !realpath(library, site->library))  // such as one that only bench holds open
    snprintf(site->library, sizeof site->library, "%s", library);
  snprintf(site->routine, sizeof site->routine, "%s", origin.name->symbol.name);
}

// Processes of one program share their sites. Returns an index plus 1, or 0 past the limit.
static int32_t add_site(struct call_origin origin) {
  struct tally_site *site = calloc(1, sizeof *site);
  if (!site) return 0;
  describe_site(origin, site);
  note_own_kernels();
  uint32_t at = 0;
  for (; at < tally->site_count && at < TALLY_MOST_SITES; at++) {
    const struct tally_site *other = &tally->sites[at];
    if (other->is_filled && other->address == site->address &&
        !strcmp(other->caller, site->caller) && !strcmp(other->library, site->library)) {
      free(site);
      return (int32_t)at + 1;
    }
  }
  if (at < TALLY_MOST_SITES) at = tally->site_count++;
  if (at < TALLY_MOST_SITES) {
    tally->sites[at] = *site;
    tally->sites[at].is_filled = true;
  }
  free(site);
  return at < TALLY_MOST_SITES ? (int32_t)at + 1 : 0;
}

// A word has a call site and its number. One site may call many names, through a pointer.
static int32_t site_of(struct call_origin origin) {
  enum { WORDS = 1024 };
  static _Atomic uint64_t words[WORDS];
  const uint64_t key = ((uintptr_t)origin.site ^ (uintptr_t)origin.name << 12) << 8 | 1ULL << 63;
  for (uint64_t step = 0; step < WORDS; step++) {
    _Atomic uint64_t *slot = &words[((key * 0x9e3779b97f4a7c15 >> 54) + step) % WORDS];
    uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    if (!word) {
      word = key | (uint64_t)add_site(origin);
      atomic_store_explicit(slot, word, memory_order_relaxed);
    }
    if (word >> 8 == key >> 8) return (uint8_t)word;
  }
  return 0;
}

static void add_threads(struct call_origin origin, struct tally_key *key) {
  const struct host_blas *blas = host_blas(origin, REACH_ANY_ANSWER);
  const struct host_openmp *openmp = host_openmp(origin);
  const bool has_openmp = openmp && openmp->run;
  const int team = has_openmp && openmp->in_parallel() ? openmp->team_size() : 0;
  // An OpenBLAS that does not say follows OpenMP.
  const int threads = team                  ? 1
                      : blas && blas->limit ? blas->limit(MKL_DOMAIN_BLAS)
                      : blas && blas->maker == BLAS_OPENBLAS && has_openmp ? openmp->max_threads()
                                                                           : 0;
  key->team = (int16_t)team;
  key->threads = (int16_t)(threads > 0 && threads < INT16_MAX ? threads : 0);
}

// Null past the limit.
static struct tally_row *row_for(const struct tally_key *key, const struct task *task) {
  const uint64_t hash =
      call_hash(&key->call) + (uint64_t)(key->site * 7919 + key->threads * 104729);
  for (uint64_t at = hash;; at++) {
    _Atomic uint32_t *slot = &tally->slots[at % TALLY_SLOTS];
    uint32_t held = atomic_load_explicit(slot, memory_order_acquire);
    if (held && !memcmp((const char *)&tally->rows[held - 1].key, (const char *)key, sizeof *key))
      return &tally->rows[held - 1];
    if (held) continue;
    const uint32_t index =
        tally->row_count < TALLY_MOST_SHAPES ? tally->row_count++ : TALLY_MOST_SHAPES;
    if (index >= TALLY_MOST_SHAPES) return NULL;
    struct tally_row *row = &tally->rows[index];
    row->key = *key;
    row->alpha = (float)task->call.alpha;
    row->beta = (float)task->call.beta;
    atomic_compare_exchange_strong(slot, &held, index + 1);
    return row;
  }
}

static void note_alignment(struct tally_row *row, const struct task *task) {
  const struct call *call = &task->call;
  const void *largest = call->cols <= call->rows && call->cols <= call->depth ? task->lhs
                        : call->rows <= call->depth                           ? task->rhs
                                                                              : task->dst;
  const uint32_t bytes = (uintptr_t)largest % CACHE_LINE_BYTES;
  if (!bytes || row->misaligned_calls == UINT32_MAX) return;
  // A count that is lost to another thread now and then changes no majority.
  atomic_store_explicit(&row->misaligned_calls, row->misaligned_calls + 1, memory_order_relaxed);
  atomic_store_explicit(&row->misaligned_bytes, bytes, memory_order_relaxed);
}

static struct call_count *counter_for(struct call_origin origin, const struct blas_task *read) {
  struct tally_key key = {.call = read->task.call};
  struct call *call = &key.call;
  for (enum side m = RHS; m < MATRICES && call->routine == ROUTINE_GEMV; m++)
    call->leading[m] = llabs(call->leading[m]);
  if (read->bad_flag || call->rows < 1 || call->depth < 1 || call->cols < 1 || call->batch < 1 ||
      call->alpha == 0) {
    return &tally->others[OTHER_EMPTY];
  }
  const int64_t bits = call->rows | call->depth | call->cols | call->leading[LHS] |
                       call->leading[RHS] | call->leading[DST] | call->batch;
  if (bits > INT32_MAX) return &tally->others[OTHER_HUGE];
  call->alpha = scalar_kind(call->alpha);
  call->beta = scalar_kind(call->beta);
  key.site = site_of(origin);
  add_threads(origin, &key);
  struct tally_row *row = row_for(&key, &read->task);
  if (!row) return &tally->others[OTHER_UNLISTED];
  note_alignment(row, &read->task);
  return &row->count;
}

void count_call(struct call_origin origin, const struct blas_task *read, int64_t elapsed_ns) {
  const int callers_errno = errno;
  struct call_count *counter = counter_for(origin, read);
  atomic_fetch_add_explicit(&counter->calls, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&counter->total_ns, elapsed_ns, memory_order_relaxed);
  errno = callers_errno;
}

void count_groups(struct call_origin origin, const struct blas_groups *groups, int64_t elapsed_ns) {
  struct blas_task group;
  double operations = 0;
  for (struct blas_groups left = *groups; blas_take_group(&left, &group);)
    operations += fabs(call_operations(&group.task.call));
  for (struct blas_groups left = *groups; blas_take_group(&left, &group);) {
    const double share = operations > 0 ? fabs(call_operations(&group.task.call)) / operations : 0;
    count_call(origin, &group, (int64_t)(share * (double)elapsed_ns));
  }
}
