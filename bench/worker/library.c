#include "bench/worker/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "call/spellings.h"

#define SPELLING(prefix, suffix, fortran_suffix, wide, unused) {#prefix, #suffix, wide},
static const struct spelling {
  const char *prefix, *suffix;
  bool wide;
} spellings[] = {BLAS_SPELLINGS(SPELLING, )};

typedef const char *text_function(void);

any_function *library_function(const struct library *library, const char *name) {
  void *address = dlsym(library->handle, name);
  any_function *function;
  memcpy(&function, &address, sizeof function);
  return function;
}

static any_function *spelled(const struct library *library, const struct spelling *spelling,
                             const char *name) {
  return library_function(library,
                          make_label("%s%s%s", spelling->prefix, name, spelling->suffix).text);
}

static void copy_answer(char *out, size_t size, any_function *function) {
  if (function) snprintf(out, size, "%s", ((text_function *)function)());
}

static void identify_openblas(struct library *library, const struct spelling *spelling,
                              struct library_identity *id) {
  copy_answer(id->version, sizeof id->version, spelled(library, spelling, "openblas_get_config"));
  copy_answer(id->kernel, sizeof id->kernel, spelled(library, spelling, "openblas_get_corename"));
  library->wide_integers |= strstr(id->version, "USE64BITINT") != NULL;
}

static void identify_blis(struct library *library, struct library_identity *id) {
  any_function *version = library_function(library, "bli_info_get_version_str");
  any_function *arch = library_function(library, "bli_arch_query_id");
  any_function *name = library_function(library, "bli_arch_string");
  any_function *bits = library_function(library, "bli_info_get_blas_int_type_size");
  any_function *init = library_function(library, "bli_init");
  if (!version || !arch || !name || !bits || !init) return;
  init();
  snprintf(id->version, sizeof id->version, "BLIS %s", ((text_function *)version)());
  snprintf(id->kernel, sizeof id->kernel, "%s",
           ((const char *(*)(int))name)(((int (*)(void))arch)()));
  library->wide_integers |= ((int (*)(void))bits)() == 64;
}

static void identify_mkl(const struct library *library, struct library_identity *id) {
  any_function *version = library_function(library, "MKL_Get_Version_String");
  if (!version) return;
  ((void (*)(char *, int))version)(id->version, sizeof id->version - 1);
  for (char *end = strchr(id->version, '\0'); end > id->version && end[-1] == ' ';) *--end = '\0';
}

static void identify_gemmscope(const struct library *library, struct library_identity *id) {
  any_function *version = library_function(library, "gemmscope_version");
  any_function *get_machine = library_function(library, "gemmscope_get_machine");
  if (!version || !get_machine) return;
  const char *machine[64] = {""};  // any build's gemmscope_machine fits, and starts with its isa
  ((void (*)(void *))get_machine)(machine);
  snprintf(id->version, sizeof id->version, "gemmscope %s", ((text_function *)version)());
  snprintf(id->kernel, sizeof id->kernel, "%s", machine[0]);
  id->is_gemmscope = true;
}

static const struct spelling *find_gemm(struct library *library) {
  for (const struct spelling *s = spellings; s < spellings + COUNT_OF(spellings); s++) {
    library->gemm[0] = spelled(library, s, "cblas_sgemm");
    library->gemm[1] = spelled(library, s, "cblas_dgemm");
    library->wide_integers = s->wide;
    if (library->gemm[0] || library->gemm[1]) return s;
  }
  library->gemm[0] = library_function(library, "gemmscope_sgemm");
  library->gemm[1] = library_function(library, "gemmscope_dgemm");
  library->wide_integers = true;
  return library->gemm[0] ? spellings : NULL;
}

bool library_load(struct library *library, const char *path, struct reply *reply) {
  struct library_identity *id = &reply->identity;
  library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const struct spelling *spelling = library->handle ? find_gemm(library) : NULL;
  if (!spelling) {
    snprintf(reply->problem, sizeof reply->problem, "%s",
             library->handle ? "it exports neither cblas_sgemm nor cblas_dgemm" : dlerror());
    return false;
  }
  void *address;
  memcpy(&address, &library->gemm[library->gemm[0] ? 0 : 1], sizeof address);
  Dl_info info;
  snprintf(id->file, sizeof id->file, "%s", dladdr(address, &info) ? info.dli_fname : path);
  for (int type = 0; type < 2; type++) id->has_type[type] = library->gemm[type] != NULL;
  identify_openblas(library, spelling, id);
  identify_blis(library, id);
  identify_mkl(library, id);
  identify_gemmscope(library, id);
  return true;
}

#define MULTIPLY(integer, real)                                                             \
  for (int64_t call = 0; call < calls; call++) {                                            \
    operands_rotate(operands);                                                              \
    ((void (*)(int, int, int, integer, integer, integer, real, const void *, integer,       \
               const void *, integer, real, void *, integer))gemm)(                         \
        layout, trans_a, trans_b, (integer)s->rows, (integer)s->cols, (integer)s->depth,    \
        (real)s->alpha, operands_matrix(operands, MATRIX_A), (integer)s->leading[MATRIX_A], \
        operands_matrix(operands, MATRIX_B), (integer)s->leading[MATRIX_B], (real)s->beta,  \
        operands_matrix(operands, MATRIX_C), (integer)s->leading[MATRIX_C]);                \
  }

void library_multiply(const struct library *library, struct operands *operands, int64_t calls) {
  const struct shape *s = &operands->shape;
  const bool single = s->element_bytes == 4;
  any_function *gemm = library->gemm[!single];
  const int layout = s->row_major ? 101 : 102;
  const int trans_a = 111 + s->trans[0];
  const int trans_b = 111 + s->trans[1];
  if (library->wide_integers && single) {
    MULTIPLY(int64_t, float)
  } else if (library->wide_integers) {
    MULTIPLY(int64_t, double)
  } else if (single) {
    MULTIPLY(int32_t, float)
  } else {
    MULTIPLY(int32_t, double)
  }
}
