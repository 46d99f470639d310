// Asks a library what it is, and which kernels it has chosen.
#include <dlfcn.h>

#include "bench/support/text.h"
#include "bench/worker/library.h"
#include "pool/host.h"

static const char *text_from(any_function *function) {
  const char *text = function ? ((const char *(*)(void))function)() : NULL;
  return text ? text : "";
}

static bool identify_openblas(const struct library *library, struct library_identity *id) {
  any_function *config = library_function(
      library, make_label("%sopenblas_get_config%s", library->prefix, library->suffix).text);
  any_function *core = library_function(
      library, make_label("%sopenblas_get_corename%s", library->prefix, library->suffix).text);
  id->version = make_label("%s", text_from(config));
  id->kernel = make_label("%s", text_from(core));
  return config != NULL;
}

static bool identify_blis(const struct library *library, struct library_identity *id) {
  any_function *arch = library_function(library, "bli_arch_query_id");
  any_function *name = library_function(library, "bli_arch_string");
  any_function *init = library_function(library, "bli_init");
  if (!arch || !name || !init) return false;
  init();
  id->version =
      make_label("BLIS %s", text_from(library_function(library, "bli_info_get_version_str")));
  id->kernel = make_label("%s", ((const char *(*)(int))name)(((int (*)(void))arch)()));
  return true;
}

// MKL loads one file of kernels, at its first product.
static bool identify_mkl(const struct library *library, struct library_identity *id) {
  any_function *version = library_function(library, "MKL_Get_Version_String");
  if (!version) return false;
  char text[256] = "";
  ((void (*)(char *, int))version)(text, sizeof text - 1);
  id->version = make_label("%s", trimmed(text));
  OWNED char *files = loader_list_files();
  for (const char *file = files; file && *file; file += strlen(file) + 1) {
    const char *name = strstr(file, "libmkl_");
    if (!name) continue;
    name += strlen("libmkl_");
    const struct label kernel = make_label("%.*s", (int)strcspn(name, "."), name);
    if (is_one_of(kernel.text, "def mc mc3 avx avx2 avx512 avx10")) id->kernel = kernel;
  }
  return true;
}

static bool identify_onednn(const struct library *library, struct library_identity *id) {
  enum { AVX2_BITS = 0x7, AVX512_BITS = 0x27 };
  any_function *version = library_function(library, "dnnl_version");
  any_function *isa = library_function(library, "dnnl_get_effective_cpu_isa");
  if (!version) return false;
  const int *numbers = ((const int *(*)(void))version)();
  id->version = make_label("oneDNN %d.%d.%d", numbers[0], numbers[1], numbers[2]);
  const int bits = isa ? ((int (*)(void))isa)() : 0;
  if (bits)
    id->kernel = make_label((bits & AVX512_BITS) == AVX512_BITS ? "avx512"
                            : (bits & AVX2_BITS) == AVX2_BITS   ? "avx2"
                                                                : "avx");
  return true;
}

static bool identify_libxsmm(const struct library *library, struct library_identity *id) {
  any_function *arch = library_function(library, "libxsmm_get_target_arch");
  id->version = make_label("LIBXSMM");
  id->kernel = make_label("%s", text_from(arch));
  return arch != NULL;
}

static bool identify_gemmscope(const struct library *library, struct library_identity *id) {
  any_function *get_machine = library_function(library, "gemmscope_get_machine");
  if (!get_machine) return false;
  const char *machine[64] = {""};  // any build's gemmscope_machine fits, and starts with its isa
  ((void (*)(void *))get_machine)(machine);
  id->version =
      make_label("gemmscope %s", text_from(library_function(library, "gemmscope_version")));
  id->kernel = make_label("%s", machine[0]);
  return true;
}

static void copy_path(char *out, size_t size, const char *file) {
  OWNED char *path = file ? realpath(file, NULL) : NULL;
  snprintf(out, size, "%s", path ? path : file ? file : "");
}

void library_identify(const struct library *library, struct library_identity *id) {
  static bool (*const tests[MAKER_COUNT])(const struct library *, struct library_identity *) = {
      [MAKER_GEMMSCOPE] = identify_gemmscope, [MAKER_OPENBLAS] = identify_openblas,
      [MAKER_BLIS] = identify_blis,           [MAKER_MKL] = identify_mkl,
      [MAKER_ONEDNN] = identify_onednn,       [MAKER_LIBXSMM] = identify_libxsmm};
  for (enum maker maker = MAKER_GEMMSCOPE; !id->maker && maker < MAKER_COUNT; maker++) {
    struct library_identity found = {.maker = maker};
    if (tests[maker](library, &found)) *id = found;
  }
  for (int i = 0; i < ROUTINE_COUNT * TYPE_COUNT; i++) {
    void *address = as_address(library->multiply[i / TYPE_COUNT][i % TYPE_COUNT]);
    id->has[i / TYPE_COUNT][i % TYPE_COUNT] = address != NULL;
    if (!address || *id->file) continue;
    copy_path(id->file, sizeof id->file, loader_file_of(address));
    copy_path(id->core_file, sizeof id->core_file,
              host_core_file(&(struct definition){address, library->handle}));
  }
  id->reads_64_bits = host_reads_64_bits(library_function(library, "isamax_"));
  id->uses_openmp = id->maker == MAKER_MKL || library_function(library, "omp_get_max_threads");
}
