#include "bench/timing/fairness.h"

#include <unistd.h>

#include "bench/timing/contest.h"
#include "bench/timing/machine.h"

static const struct maker_settings {
  const char *prefixes;  // of the variables that it reads
  // The variable that picks kernels, and values to try. BLIS before 1.0 takes only numbers.
  const char *kernel_variable, *for_avx512, *for_avx2;
} makers[MAKER_COUNT] = {
    [MAKER_OTHER] = {""},
    [MAKER_GEMMSCOPE] = {"GEMMSCOPE_ISA,GEMMSCOPE_TUNING,GEMMSCOPE_STRATEGY,GEMMSCOPE_NUM_THREADS"},
    [MAKER_OPENBLAS] = {"OPENBLAS_,GOTO_", "OPENBLAS_CORETYPE", "SkylakeX", "Haswell"},
    [MAKER_BLIS] = {"BLIS_,AOCL_", "BLIS_ARCH_TYPE", "zen4,skx,0", "haswell,3"},
    [MAKER_MKL] = {"MKL_"},
    [MAKER_ONEDNN] = {"ONEDNN_,DNNL_"},
    [MAKER_LIBXSMM] = {"LIBXSMM_"},
};

bool peer_kernel_is_narrow(const struct peer *peer) {
  static const char before_avx2[] =
      "katmai prescott core2 penryn dunnington nehalem atom sandybridge opteron barcelona bobcat "
      "bulldozer piledriver steamroller generic unknown portable mc mc3 avx snb wsm";
  static const char avx2[] = "haswell zen zen2 zen3 excavator avx2 hsw def";
  const char *kernel = peer->identity.kernel.text;
  const char *best_isa = machine_best_isa();
  return (is_one_of(best_isa, "avx2 avx512") && is_one_of(kernel, before_avx2)) ||
         (is_one_of(best_isa, "avx512") && is_one_of(kernel, avx2));
}

static bool starts_with_any(const char *text, const char *prefixes) {
  struct texts list = texts_split(prefixes);
  bool found = false;
  FOR_EACH (prefix, list) found |= **prefix && strncmp(text, *prefix, strlen(*prefix)) == 0;
  free(list.items);
  return found;
}

static const char *variable_of(const char *setting) {
  return keep_format("%.*s", (int)strcspn(setting, "="), setting);
}

static bool sets(const struct texts *settings, const char *variable) {
  FOR_EACH (setting, *settings) {
    if (strcmp(variable_of(*setting), variable) == 0) return true;
  }
  return false;
}

bool peer_sets(const struct peer *peer, const char *variable) {
  return sets(&peer->launch.environment, variable);
}

struct texts peer_users_settings(const struct peer *peer) {
  struct texts settings = {0};
  FOR_EACH (setting, peer->launch.environment) {
    if (*setting != peer->chosen_setting) APPEND(&settings, *setting);
  }
  for (char **setting = environ; *setting; setting++) {
    const bool is_read =
        starts_with_any(*setting, makers[peer->identity.maker].prefixes) ||
        (peer->identity.uses_openmp && starts_with_any(*setting, "OMP_,KMP_,GOMP_"));
    const char *variable = is_read ? variable_of(*setting) : NULL;
    if (variable && process_inherits(variable) && !sets(&settings, variable))
      APPEND(&settings, keep(*setting));
  }
  return settings;
}

// Small and large paths, both transposes and BLAS's four types, on two threads.
bool peer_computes_rightly(struct peer *peer) {
  static const int64_t sizes[][3] = {{19, 23, 7}, {211, 300, 157}};
  bool right = true;
  for (int i = 0; right && i < 2 * TYPE_BF16; i++) {
    struct shape shape = {.call = call_of_type((enum element_type)(i / 2)), .name = ""};
    shape.call.rows = sizes[i % 2][0];
    shape.call.depth = sizes[i % 2][1];
    shape.call.cols = sizes[i % 2][2];
    shape.call.transposed[i % 2] = true;
    shape_complete(&shape);
    right = !library_has(&peer->identity, &shape.call) || contest_verify_once(peer, &shape, 2);
  }
  return right;
}

void peer_widen_kernels(struct peer *peer) {
  const struct maker_settings *maker = &makers[peer->identity.maker];
  const char *variable = maker->kernel_variable;
  if (!variable || !peer_kernel_is_narrow(peer) || getenv(variable) || peer_sets(peer, variable))
    return;
  struct texts values =
      texts_split(is_one_of(machine_best_isa(), "avx512") ? maker->for_avx512 : maker->for_avx2);
  const struct library_identity as_shipped = peer->identity;
  peer->launch.is_quiet = true;
  FOR_EACH (value, values) {
    if (peer->chosen_setting) break;
    const char *setting = keep_format("%s=%s", variable, *value);
    APPEND(&peer->launch.environment, setting);
    if (!peer_probe(peer) && !peer_kernel_is_narrow(peer) && peer_computes_rightly(peer)) {
      peer->chosen_setting = setting;
    } else {
      peer->launch.environment.count--;
      peer->identity = as_shipped;
    }
  }
  peer->launch.is_quiet = peer->hung = false;
  free(values.items);
}
