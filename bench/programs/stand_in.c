#include "bench/programs/stand_in.h"

#include "bench/programs/callers.h"
#include "bench/support/files.h"
#include "bench/timing/compile.h"
#include "bench/timing/fairness.h"

static bool probe(const char *file, struct peer *peer) {
  *peer = (struct peer){
      .name = keep(""), .source = keep(file), .launch = {.path = keep(file), .is_quiet = true}};
  return *file && !peer_probe(peer);
}

// MKL's layers load only together, as its single library in the same folder does.
static const char *loadable_file(const char *file) {
  const char *name = basename(file);
  const char *version = strstr(name, ".so");
  if (strncmp(name, "libmkl_", strlen("libmkl_")) != 0 || !version) return keep(file);
  return keep_format("%.*slibmkl_rt%s", (int)(name - file), file, version);
}

struct own_library own_library_at(const char *file) {
  static const char *const names[MAKER_COUNT] = {
      [MAKER_OPENBLAS] = "openblas", [MAKER_BLIS] = "blis", [MAKER_MKL] = "mkl"};
  struct own_library own = {.file = loadable_file(file),
                            .description = keep(basename(file)),
                            .name = keep("recorded"),
                            .reads_64_bits = strstr(basename(file), "_ilp64") != NULL};
  struct peer peer;
  if (!probe(own.file, &peer)) return own;
  if (*peer.identity.version.text) own.description = keep(peer_description(&peer).text);
  if (names[peer.identity.maker]) own.name = keep(names[peer.identity.maker]);
  own.is_mkl = peer.identity.maker == MAKER_MKL;
  const char *layer = own.is_mkl ? getenv("MKL_INTERFACE_LAYER") : NULL;
  own.reads_64_bits |= peer.identity.reads_64_bits || (layer && strcasestr(layer, "ILP64"));
  return own;
}

struct own_library own_library_of(const struct survey *as_is) {
  struct texts files = {0};
  FOR_EACH (library, as_is->recording.libraries) APPEND(&files, library->file);
  FOR_EACH (provider, as_is->providers) {
    struct peer peer;
    if (probe(loadable_file(*provider), &peer) || strstr(*provider, "_ilp64"))
      APPEND(&files, *provider);
  }
  struct own_library own = own_library_at(files.count ? files.items[0] : "");
  for (size_t i = 1; i < files.count; i++)
    own.reads_64_bits |= own_library_at(files.items[i]).reads_64_bits;
  free(files.items);
  return own;
}

static void set_unless_given(struct peer *peer, const char *variable, const char *value) {
  if (!getenv(variable) && !peer_sets(peer, variable))
    texts_add(&peer->launch.environment, "%s=%s", variable, value);
}

const char *stand_in_prepare(struct peer *peer, const struct own_library *own,
                             const struct survey *as_is) {
  const struct library_identity *id = &peer->identity;
  if (peer->launch.interface != INTERFACE_BLAS) return "it has no BLAS names to stand in with";
  const bool follows_host = id->maker == MAKER_GEMMSCOPE;
  if (!follows_host && !same_file(own->file, id->core_file) &&
      id->reads_64_bits != own->reads_64_bits) {
    return keep_format("its integers have %d bits, and those of the program's BLAS have %d",
                       id->reads_64_bits ? 64 : 32, own->reads_64_bits ? 64 : 32);
  }
  if (!same_file(own->file, id->core_file)) peer_widen_kernels(peer);
  if (!peer_computes_rightly(peer)) return "it gives wrong results, or fails, on a test product";
  if (id->maker == MAKER_MKL && !own->is_mkl) {
    // Otherwise it returns complex numbers in another way than gfortran, and its OpenMP runtime
    // cannot share a process with libgomp.
    set_unless_given(peer, "MKL_INTERFACE_LAYER", "LP64,GNU");
    if (as_is->has_libgomp) set_unless_given(peer, "MKL_THREADING_LAYER", "GNU");
  }
  return NULL;
}

static bool is_its_file(const struct peer *peer, const char *file) {
  return same_file(file, peer->identity.file) || same_file(file, peer->identity.core_file) ||
         same_file(file, peer->launch.path);
}

const char *stand_in_evidence(const struct peer *peer, const struct survey *with_it) {
  double calls = 0;
  FOR_EACH (library, with_it->recording.libraries) {
    if (is_its_file(peer, library->file)) calls += library->calls;
  }
  if (calls > 0) return keep(count_label(calls, "product").text);
  FOR_EACH (provider, with_it->providers) {
    if (is_its_file(peer, *provider) && peer->identity.maker != MAKER_GEMMSCOPE)
      return keep("no product, but other routines");
  }
  return NULL;
}

static const char *file_of(const struct peer *peer) {
  return *peer->launch.path == '/' ? peer->launch.path : peer->identity.file;
}

static const char *before_users_preloads(const char *first) {
  const char *others = getenv("LD_PRELOAD");
  return others && *others ? keep_format("%s:%s", first, others) : first;
}

const char *stand_in_preloads(const struct peer *peer) {
  const char *name = preloadable_name(file_of(peer));
  return name ? before_users_preloads(name) : NULL;
}

static void add_assignment(struct texts *words, const char *setting) {
  const size_t length = strcspn(setting, "=");
  texts_add(words, "%.*s=%s", (int)length, setting, shell_word(setting + length + 1));
}

const char *stand_in_line(const struct peer *peer) {
  struct texts words = {0};
  const char *file = peer_was_compiled(peer) ? "./built.so" : file_of(peer);
  const bool is_awkward = !is_preloadable(file);
  if (is_awkward) texts_add(&words, "exec 9<%s;", shell_word(file));
  FOR_EACH (setting, peer->launch.environment) add_assignment(&words, *setting);
  if (is_awkward) {
    texts_add(&words, "LD_PRELOAD=/proc/$$/fd/9${LD_PRELOAD:+:$LD_PRELOAD}");
  } else {
    add_assignment(&words, keep_format("LD_PRELOAD=%s", before_users_preloads(keep(file))));
  }
  const char *line = texts_join(&words, " ");
  free(words.items);
  if (!peer_was_compiled(peer)) return line;
  return keep_format(COMPILE_COMMAND("built.so", "%s") " && %s", shell_word(peer->source), line);
}
