#include "pool/host.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "pool/loader.h"

enum { OPENBLAS_ON_PTHREADS = 1, OPENBLAS_ON_OPENMP = 2 };

// What is known of each definition. No lock is held while the loader is asked, so two threads may
// both find out, and the first to finish is kept.
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static struct facts {
  atomic_bool known;
  union about {
    struct host_blas blas;
    struct host_openmp openmp;
  } about;
} facts[REACH_ANSWERS] = {[REACH_NOTHING] = {.known = true}};

atomic_bool host_is_narrow[REACH_ANSWERS] = {[REACH_NOTHING] = true};

#define LOOK_UP(field, library, name) \
  ((field) = (__typeof__(field))as_function(loader_symbol(library, name)))

// A wheel renames only some of its library's symbols.
static any_function *spelled(const struct definition *blas, const struct blas_name *name,
                             const char *routine, const char *suffix) {
  char text[96];
  snprintf(text, sizeof text, "%s%s%s", name->prefix, routine, suffix);
  void *address = loader_symbol(blas->library, text);
  return as_function(address ? address : loader_symbol(blas->library, routine));
}

// This length is 1 in its low half, and negative as a whole, for which the answer is 0.
bool host_reads_64_bits(any_function *isamax) {
  typedef int largest(const int64_t *length, const float *x, const int64_t *step);
  return isamax && ((largest *)isamax)(&(int64_t){INT64_MIN + 1}, &(float){1}, &(int64_t){1}) == 0;
}

static void describe_openblas(const struct definition *found, const struct blas_name *name,
                              struct host_blas *blas) {
  any_function *get_threading = spelled(found, name, "openblas_get_parallel", name->suffix);
  const int threading = get_threading ? ((int (*)(void))get_threading)() : 0;
  blas->maker = BLAS_OPENBLAS;
  if (threading == OPENBLAS_ON_OPENMP) blas->limit = NULL;  // it follows OpenMP's, but lazily
  if (threading != OPENBLAS_ON_PTHREADS) return;
  any_function *run = spelled(found, name, "gotoblas_pthread", name->suffix);
  blas->run = (__typeof__(blas->run))run;
  if (run) blas->file = loader_file_of(as_address(run));
}

static void describe_blas(const struct definition *found, struct call_origin origin,
                          union about *about) {
  const struct blas_name *name = origin.name;
  struct host_blas *blas = &about->blas;
  if (!name) return;
  blas->is_foreign =
      name->with_under && !reach_is_beside(found->address, found->library, name->with_under);
  if (blas->is_foreign) return;
  blas->wide =
      name->wide || host_reads_64_bits(spelled(found, name, "isamax", name->fortran_suffix));
  blas->limit = (int (*)(int))spelled(found, name, "openblas_get_num_threads", name->suffix);
  if (blas->limit) {
    describe_openblas(found, name, blas);
  } else if (LOOK_UP(blas->limit, found->library, "MKL_Domain_Get_Max_Threads") ||
             LOOK_UP(blas->limit, found->library, "MKL_Get_Max_Threads")) {
    blas->maker = BLAS_MKL;
  } else if (!LOOK_UP(blas->limit, found->library, "bli_thread_get_num_threads")) {
    LOOK_UP(blas->limit, found->library, "flexiblas_get_num_threads");
  }
}

static void describe_openmp(const struct definition *found, struct call_origin origin,
                            union about *about) {
  (void)origin;
  struct host_openmp omp = {.run = (__typeof__(omp.run))as_function(found->address)};
  const bool whole = LOOK_UP(omp.in_parallel, found->library, "omp_in_parallel") &&
                     LOOK_UP(omp.level, found->library, "omp_get_level") &&
                     LOOK_UP(omp.thread_number, found->library, "omp_get_thread_num") &&
                     LOOK_UP(omp.team_size, found->library, "omp_get_num_threads") &&
                     LOOK_UP(omp.max_threads, found->library, "omp_get_max_threads") &&
                     LOOK_UP(omp.thread_limit, found->library, "omp_get_thread_limit");
  if (LOOK_UP(omp.place_size, found->library, "omp_get_place_num_procs") &&
      LOOK_UP(omp.place_cpus, found->library, "omp_get_place_proc_ids") &&
      LOOK_UP(omp.places, found->library, "omp_get_num_places")) {
    LOOK_UP(omp.binds_threads, found->library, "omp_get_proc_bind");
  }
  const bool survives_fork = loader_symbol(found->library, "__kmpc_fork_call");
  if (!survives_fork) LOOK_UP(omp.end_team, found->library, "omp_pause_resource_all");
  if (whole) about->openmp = omp;
}

typedef void describer(const struct definition *, struct call_origin, union about *);

static const union about *facts_of(int answer, describer *describe, struct call_origin origin,
                                   enum reach_need need) {
  struct facts *kept = &facts[answer];
  if (atomic_load_explicit(&kept->known, memory_order_acquire)) return &kept->about;
  if (answer == REACH_UNKNOWN) return NULL;
  const int callers_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const bool may_ask = need == REACH_WAIT || loader_is_free();
  if (may_ask) {
    union about found;
    memset(&found, 0, sizeof found);
    describe(reach_definition(answer), origin, &found);
    pthread_mutex_lock(&writing);
    if (!kept->known) kept->about = found;
    kept->known = true;
    pthread_mutex_unlock(&writing);
  }
  pthread_setcancelstate(cancel_state, NULL);
  errno = callers_errno;
  return may_ask ? &kept->about : NULL;
}

const struct host_blas *host_blas(struct call_origin origin, enum reach_need need) {
  const int answer =
      origin.name ? reach_find(&origin.name->symbol, origin.site, need) : REACH_NOTHING;
  const union about *about = facts_of(answer, describe_blas, origin, need);
  if (about && !about->blas.wide && !host_is_narrow[answer]) host_is_narrow[answer] = true;
  return about ? &about->blas : NULL;
}

const struct host_openmp *host_openmp(struct call_origin origin) {
  static struct reach_cache cache;
  static const struct reach_symbol entry = {.name = "GOMP_parallel", .cache = &cache};
  const int answer = reach_find(&entry, origin.site, REACH_FRESH_ANSWER);
  const union about *about = facts_of(answer, describe_openmp, origin, REACH_FRESH_ANSWER);
  return about ? &about->openmp : NULL;
}

const char *host_core_file(const struct definition *function) {
  static const char *const marks[] = {"openblas_get_config", "bli_info_get_version_str",
                                      "MKL_Get_Version_String"};
  const void *inside = NULL;
  for (size_t i = 0; !inside && i < sizeof marks / sizeof *marks; i++)
    inside = loader_symbol(function->library, marks[i]);
  return loader_file_of(inside ? inside : function->address);
}

// An old answer may be about a library that was unloaded from the same address. Reading too much is
// the worse mistake, so "wide" is always checked afresh.
bool host_find_whether_wide(struct call_origin origin) {
  const struct host_blas *blas = host_blas(origin, REACH_ANY_ANSWER);
  if (blas && blas->wide) blas = host_blas(origin, REACH_FRESH_ANSWER);
  return blas && blas->wide;
}

void *host_choose_for_bare_name(struct call_origin origin, void *ours) {
  const int answer = reach_find(&origin.name->symbol, origin.site, REACH_WAIT);
  const bool is_foreign = facts_of(answer, describe_blas, origin, REACH_WAIT)->blas.is_foreign;
  return is_foreign ? reach_definition(answer)->address : ours;
}

static void unlock_in_child(void) { pthread_mutex_init(&writing, NULL); }

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, unlock_in_child);
}
