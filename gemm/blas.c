// The BLAS and CBLAS entry points, under every spelling.
#include "gemm/blas_error.h"
#include "gemm/entry.h"
#include "pool/loader.h"

static gemmscope_status check(const struct blas_task *read) {
  return read->bad_flag ? (gemmscope_status)read->bad_flag : task_check(&read->task);
}

static __attribute__((noinline)) void perform_or_report(const struct blas_task *read,
                                                        struct call_origin origin) {
  const gemmscope_status status = read->bad_flag ? check(read) : task_perform(&read->task, origin);
  if (status != GEMMSCOPE_OK) blas_report(origin, read, status);
}

INLINE void enter_single(struct blas_task read, struct call_origin origin) {
  if (RARELY(read.bad_flag) || !enter_if_ordinary(&read.task, origin))
    perform_or_report(COPY_OF(blas_task, &read), origin);
}

// Nothing is multiplied unless every group is sound.
static __attribute__((noinline)) void enter_groups(const struct blas_groups *groups,
                                                   struct call_origin origin) {
  struct blas_task group = {.task.call = call_of_type(groups->type),
                            .form = FORM_GROUPED,
                            .is_fortran = groups->is_fortran};
  gemmscope_status status = groups->count < 0 ? GEMMSCOPE_BAD_SIZES : GEMMSCOPE_OK;
  for (struct blas_groups left = *groups; !status && blas_take_group(&left, &group);)
    status = check(&group);
  if (status) blas_report(origin, &group, status);
  for (struct blas_groups left = *groups; !status && blas_take_group(&left, &group);)
    task_perform(&group.task, origin);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names
#define ENTER_GEMM(read) enter_single(read, origin)
#define ENTER_GEMV(read) enter_single(read, origin)
#define ENTER_SYRK(read) enter_single(read, origin)
#define ENTER_STRIDED(read) perform_or_report((const struct blas_task[]){read}, origin)
#define ENTER_GROUPED(read) enter_groups(&read, origin)

#define DEFINE_ENTRY(linkage, function, name, CONVENTION, FORM, ID, ...)    \
  linkage void function(FORM##_LIST(CONVENTION##_DECLARED, __VA_ARGS__)) {  \
    const struct call_origin origin = {__builtin_return_address(0), &name}; \
    const bool wide = host_is_wide(origin);                                 \
    ENTER_##FORM(BLAS_READ(CONVENTION, FORM, ID, __VA_ARGS__));             \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define PASSED_OVER_BESIDE "gemmscope_recorder"
#define BARE_PASSED_OVER_BESIDE "gemmscope_recorder"

BLAS_ROUTINES(HOST_DEFINE_ROUTINE)
