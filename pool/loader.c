#include "pool/loader.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "call/clock.h"
#include "pool/threads.h"

enum { PATIENCE_NS = 200000000, STAY_AWAY_NS = 10L * PATIENCE_NS };

// A fork does not release the lock that dl_iterate_phdr takes, so it waits for ours.
static pthread_mutex_t iterating = PTHREAD_MUTEX_INITIALIZER;

static _Atomic unsigned version;
static void *_Atomic last_dynamic_section;  // of the last object loaded, as of `version`
static _Atomic int64_t busy_until_ns;
static void *libc_handle;
static bool preloaded;

static void iterate(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context) {
  pthread_mutex_lock(&iterating);
  dl_iterate_phdr(visit, context);
  pthread_mutex_unlock(&iterating);
}

// dl_iterate_phdr can wait for a thread that needs Python's lock, which our caller may hold.
static bool nothing_was_added(void) {
#if __GLIBC_PREREQ(2, 35)
  void *dynamic = atomic_load(&last_dynamic_section);
  struct dl_find_object found;
  return dynamic && _dl_find_object(dynamic, &found) == 0 && found.dlfo_link_map->l_ld == dynamic &&
         !found.dlfo_link_map->l_next;
#else
  return false;
#endif
}

static int note_version(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  const struct link_map *last = _r_debug.r_map;
  while (last && last->l_next) last = last->l_next;
  atomic_store(&version, (unsigned)info->dlpi_adds);
  atomic_store(&last_dynamic_section, last ? last->l_ld : NULL);
  return 1;
}

unsigned loader_version(void) {
  if (!nothing_was_added()) iterate(note_version, NULL);
  return atomic_load(&version);
}

// The loader has no trylock. Closing libc only takes and drops the lock, and a thread that does no
// more runs no code of ours, so it may be left behind.
bool loader_is_free(void) {
  if (thread_is_main()) return true;
  if (now_ns() < atomic_load(&busy_until_ns)) return false;
  pthread_t scout;
  void *(*close_handle)(void *) = (void *(*)(void *))(any_function *)dlclose;
  if (!libc_handle || !thread_start_quietly(&scout, NULL, close_handle, libc_handle)) return true;
  const struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + PATIENCE_NS);
  if (pthread_timedjoin_np(scout, NULL, &deadline) == 0) return true;
  pthread_detach(scout);
  atomic_store(&busy_until_ns, now_ns() + STAY_AWAY_NS);
  return false;
}

bool loader_preloaded_us(void) { return preloaded; }

const char *loader_file_of(const void *address) {
  Dl_info info;
  struct link_map *owner = NULL;
  return dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP) ? owner->l_name : NULL;
}

const char *loader_file_of_handle(void *handle) {
  struct link_map *owner = NULL;
  return dlinfo(handle, RTLD_DI_LINKMAP, &owner) == 0 ? owner->l_name : NULL;
}

void *loader_open(const char *file) {
  void *handle = file ? dlopen(*file ? file : NULL, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (file && !handle) dlerror();
  return handle;
}

void *loader_symbol(void *handle, const char *name) {
  void *address = dlsym(handle, name);
  if (!address) dlerror();
  return address;
}

static int add_name(struct dl_phdr_info *info, size_t size, void *list) {
  (void)size;
  if (info->dlpi_name[0]) fwrite(info->dlpi_name, strlen(info->dlpi_name) + 1, 1, list);
  return 0;
}

char *loader_list_files(void) {
  char *names = NULL;
  size_t length;
  FILE *list = open_memstream(&names, &length);
  if (!list) return NULL;
  iterate(add_name, list);
  fputc('\0', list);
  fclose(list);
  return names;
}

static void lock_for_fork(void) { pthread_mutex_lock(&iterating); }
static void unlock_after_fork(void) { pthread_mutex_unlock(&iterating); }

__attribute__((constructor(101))) static void note_load(void) {
  const char *list = secure_getenv("LD_PRELOAD");
  preloaded = list && strstr(list, "gemmscope");
  libc_handle = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}
