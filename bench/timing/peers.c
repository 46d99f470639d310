#include "bench/timing/peers.h"

#include <unistd.h>

#include "bench/support/files.h"
#include "bench/timing/compile.h"

static const struct known {
  const char *name, *files, *advice;
  enum interface interface;
} known[] = {
    {ENGINE_NAME, "", "reinstall gemmscope", INTERFACE_BLAS},
    {"openblas", "libopenblas.so.0,libopenblas.so", "install libopenblas-dev", INTERFACE_BLAS},
    {"blis", "libblis-mt.so,libblis.so.4,libblis.so",
     "install libblis-openmp-dev or conda-forge's 'blis=*=*openmp*'", INTERFACE_BLAS},
    {"mkl", "libmkl_rt.so,libmkl_rt.so.3,libmkl_rt.so.2", "install conda-forge's mkl",
     INTERFACE_BLAS},
    {"onednn", "libdnnl.so.3,libdnnl.so", "install conda-forge's onednn", INTERFACE_ONEDNN},
    {"onednn-matmul", "libdnnl.so.3,libdnnl.so", "install conda-forge's onednn",
     INTERFACE_ONEDNN_MATMUL},
    {"libxsmm", "libxsmm.so.1,libxsmm.so", "install libxsmm-dev and a C compiler",
     INTERFACE_LIBXSMM},
};

const char *peers_known_name(size_t index) {
  return index < COUNT_OF(known) ? known[index].name : NULL;
}

static const struct known *known_named(const char *name) {
  for (const struct known *k = known; k < known + COUNT_OF(known); k++) {
    if (is_one_of(name, k->name)) return k;
  }
  return NULL;
}

// The VARIABLE=VALUE of an entry that is for this library, or null.
static const char *setting_for(const char *entry, const char *name) {
  const size_t length = strlen(name);
  const bool matches = (known_named(name) ? strncasecmp : strncmp)(entry, name, length) == 0;
  return matches && entry[length] == ':' ? entry + length + 1 : NULL;
}

bool peers_begin(struct peers *peers, const struct texts *environment) {
  peers->environment = environment;
  FOR_EACH (entry, *environment) {
    const char *colon = strchr(*entry, ':');
    const char *equals = colon ? strchr(colon, '=') : NULL;
    if (!equals || colon == *entry || equals == colon + 1)
      return fail("bad --env '%s': expected NAME:VARIABLE=VALUE", *entry);
  }
  return true;
}

bool peers_use_all_environment(const struct peers *peers) {
  FOR_EACH (entry, *peers->environment) {
    bool used = false;
    for (size_t i = 0; i < peers->count; i++)
      used |= setting_for(*entry, peers->items[i].name) != NULL;
    if (!used) return fail("--env '%s' is for no library of this run", *entry);
  }
  return true;
}

// Some libraries choose their kernels at their first product.
const char *peer_probe(struct peer *peer) {
  enum { TIMEOUT_S = 20 };
  struct process process = {0};
  struct reply reply;
  struct request request = {.kind = REQUEST_IDENTIFY};
  bool ok = process_start(&process, &peer->launch, 1, &reply) == OUTCOME_OK &&
            process_ask(&process, &request, TIMEOUT_S, &reply) == OUTCOME_OK;
  if (ok && reply.identity.maker == MAKER_MKL && reply.identity.has[ROUTINE_GEMM][TYPE_F32]) {
    const struct request prepare = {
        .kind = REQUEST_PREPARE,
        .operands.call = {64, 64, 64, {64, 64, 64}, .batch = 1, .alpha = 1}};
    ok = process_ask(&process, &prepare, TIMEOUT_S, &reply) == OUTCOME_OK &&
         process_ask(&process, &(struct request){.kind = REQUEST_TIME}, TIMEOUT_S, &reply) ==
             OUTCOME_OK &&
         process_ask(&process, &request, TIMEOUT_S, &reply) == OUTCOME_OK;
  }
  process_end(&process);
  if (ok) peer->identity = reply.identity;
  return ok ? NULL : keep(reply.problem);
}

// Adds the library if it loads. Returns null, or why it does not.
static const char *try_path(struct peers *peers, struct peer peer) {
  FOR_EACH (entry, *peers->environment) {
    if (setting_for(*entry, peer.name))
      APPEND(&peer.launch.environment, keep(setting_for(*entry, peer.name)));
  }
  const char *problem = peer_probe(&peer);
  if (problem) {
    free(peer.launch.environment.items);
  } else {
    peers->items[peers->count++] = peer;
  }
  return problem;
}

static const char *try_known_at(struct peers *peers, const struct known *k, const char *path) {
  return try_path(peers, (struct peer){.name = keep(k->name),
                                       .source = keep(k->name),
                                       .launch = {keep(path), k->interface}});
}

const char *peers_try_known(struct peers *peers, const char *name) {
  const struct known *k = known_named(name);
  if (k == known) {
    OWNED char *engine = library_path("libgemmscope_blas.so");
    return try_known_at(peers, k, engine);
  }
  const char *conda = getenv("CONDA_PREFIX");
  struct texts files = texts_split(k->files);
  const size_t before = peers->count;
  for (int in_conda = conda != NULL; in_conda >= 0; in_conda--) {
    FOR_EACH (file, files) {
      const char *path = in_conda ? keep_format("%s/lib/%s", conda, *file) : *file;
      if (peers->count == before && (!in_conda || access(path, F_OK) == 0))
        try_known_at(peers, k, path);
    }
  }
  free(files.items);
  const char *built =
      peers->count == before && k->interface == INTERFACE_LIBXSMM ? compile_libxsmm() : NULL;
  if (built) try_known_at(peers, k, built);
  return peers->count > before ? NULL
                               : keep_format("not found; %s, or give %s=PATH", k->advice, k->name);
}

static bool has(const struct peers *peers, const char *name) {
  for (size_t i = 0; i < peers->count; i++) {
    if (strcmp(peers->items[i].name, name) == 0) return true;
  }
  return false;
}

static bool has_room_for(const struct peers *peers, const char *name) {
  if (peers->count == MOST_LIBRARIES) return fail("a run has at most %d libraries", MOST_LIBRARIES);
  return !has(peers, name) || fail("the name '%s' is taken; give another, as NAME=PATH", name);
}

static bool ends_with(const char *text, const char *ending) {
  return strlen(text) >= strlen(ending) &&
         strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

// A name that starts like a known one says how to call the library: onednn-new=PATH.
static enum interface interface_for(const char *name) {
  enum interface interface = INTERFACE_BLAS;
  for (const struct known *k = known; k < known + COUNT_OF(known); k++) {
    if (strncasecmp(name, k->name, strlen(k->name)) == 0) interface = k->interface;
  }
  return interface;
}

bool peers_add_path(struct peers *peers, const char *name, const char *path) {
  if (!is_utf8(name) || !*name || !*path || strlen(name) > LONGEST_LIBRARY_NAME_BYTES) {
    return fail("a library needs a path, and a name of 1 to %d bytes of UTF-8",
                LONGEST_LIBRARY_NAME_BYTES);
  }
  if (!has_room_for(peers, name)) return false;
  // dlopen would search the system for a bare name, even if the file is right here.
  OWNED char *absolute = realpath(path, NULL);
  const bool is_source = ends_with(path, ".c");
  if (is_source && !absolute)
    return fail("cannot use the library '%s': there is no file %s", name, path);
  const char *loadable = is_source ? compile_source(path) : keep(absolute ? absolute : path);
  if (!loadable) return fail("cannot use the library '%s': %s does not compile", name, path);
  struct peer peer = {
      .name = keep(name), .source = keep(path), .launch = {loadable, interface_for(name)}};
  const char *problem = try_path(peers, peer);
  if (problem && peer.launch.interface != INTERFACE_BLAS) {
    peer.launch.interface = INTERFACE_BLAS;
    if (!try_path(peers, peer)) return true;
  }
  return !problem || fail("cannot use the library '%s': %s", name, problem);
}

bool peers_add(struct peers *peers, const char *library) {
  const char *equals = strchr(library, '=');
  if (equals)
    return peers_add_path(peers, keep_format("%.*s", (int)(equals - library), library), equals + 1);
  if (strchr(library, '/') || strstr(library, ".so") || ends_with(library, ".c"))
    return peers_add_path(peers, basename(library), library);
  const struct known *k = known_named(library);
  if (!k) {
    return fail(
        "unknown library '%s': expected gemmscope, openblas, blis, mkl, onednn, onednn-matmul, "
        "libxsmm or NAME=PATH",
        library);
  }
  if (!has_room_for(peers, k->name)) return false;
  const char *problem = peers_try_known(peers, library);
  return !problem || fail("cannot use the library '%s': %s", library, problem);
}

bool peers_add_list(struct peers *peers, const char *list) {
  struct texts entries = texts_split(list);
  bool ok = true;
  bool wants_all = false;
  FOR_EACH (entry, entries) {
    wants_all |= is_one_of(*entry, "all");
    if (ok && !is_one_of(*entry, "all none")) ok = peers_add(peers, *entry);
  }
  free(entries.items);
  for (const struct known *k = known; ok && wants_all && k < known + COUNT_OF(known); k++) {
    if (has(peers, k->name)) continue;
    ok = has_room_for(peers, k->name);
    if (ok) peers_try_known(peers, k->name);
  }
  return ok;
}

void peers_free(struct peers *peers) {
  for (size_t i = 0; i < peers->count; i++) free(peers->items[i].launch.environment.items);
  peers->count = 0;
}

struct label peer_description(const struct peer *peer) {
  const struct library_identity *id = &peer->identity;
  return make_label("%.120s%s%.16s", *id->version.text ? id->version.text : peer->source,
                    *id->kernel.text ? ", kernel " : "", id->kernel.text);
}
