#include "call/blas_routines.h"

#include <complex.h>

static int64_t integer_of(const struct blas_groups *groups, const void *integers) {
  const int64_t bytes = groups->wide ? sizeof(int64_t) : sizeof(int32_t);
  return integer_by_reference((const char *)integers + groups->groups_taken * bytes, groups->wide);
}

static int flag_of(const struct blas_groups *groups, const void *flags) {
  return groups->is_fortran ? blas_flag_of_letter(((const char *)flags)[groups->groups_taken])
                            : ((const int *)flags)[groups->groups_taken];
}

static struct blas_scalar scalar_of(const struct blas_groups *groups, const void *scalars) {
  const double complex value = type_format(groups->type, DST)->load(scalars, groups->groups_taken);
  return (struct blas_scalar){creal(value), cimag(value)};
}

bool blas_take_group(struct blas_groups *groups, struct blas_task *group) {
  const struct blas_groups *g = groups;
  if (g->groups_taken >= g->count) return false;
  const int64_t items = integer_of(g, g->items);
  const void *const *const all[MATRICES] = {g->a, g->b, g->c};
  struct batch batch = {.items = items};
  const void *first[MATRICES] = {NULL};
  for (enum side m = LHS; m < MATRICES && items > 0; m++) {
    batch.lists[m] = all[m] ? all[m] + g->items_taken : NULL;
    first[m] = all[m] ? *batch.lists[m] : NULL;
  }
  *group = blas_read_GEMM(g->type, g->is_fortran, g->wide, g->layout, flag_of(g, g->trans_a),
                          flag_of(g, g->trans_b), integer_of(g, g->m), integer_of(g, g->n),
                          integer_of(g, g->k), scalar_of(g, g->alpha), first[LHS],
                          integer_of(g, g->lda), first[RHS], integer_of(g, g->ldb),
                          scalar_of(g, g->beta), (void *)first[DST], integer_of(g, g->ldc));
  group->task.call.batch = items;
  group->task.batch = batch;
  group->form = FORM_GROUPED;
  groups->groups_taken++;
  groups->items_taken += items > 0 ? items : 0;
  return true;
}
