#include "bench/formats/fields.h"

#include "call/summary.h"

#define PLAN(key, name) MEMBER(struct plan_summary, key, name)

const struct member plan_members[] = {
    PLAN("isa", isa),
    PLAN("strategy", strategy),
    OPTIONAL(struct plan_summary, "provider", provider),
    PLAN("threads", threads),
    PLAN("threads_wanted", threads_wanted),
    PLAN("threads_allowed", threads_allowed),
    OPTIONAL(struct plan_summary, "cores", cores),
    PLAN("blocks", blocks),
    PLAN("tile_rows", tile[LHS]),
    PLAN("tile_cols", tile[RHS]),
    PLAN("tile_fill", tile_fill),
    PLAN("slab_depth", slab_depth),
    PLAN("depth_pieces", depth_pieces),
    PLAN("transposed", flipped),
    PLAN("pack_lhs", packs[LHS]),
    PLAN("pack_rhs", packs[RHS]),
    {NULL},
};

const struct member *member_named(const struct member *members, const char *key) {
  for (; members->key; members++) {
    if (strcmp(members->key, key) == 0) return members;
  }
  return NULL;
}

static double within(double number, double limit) { return fmax(fmin(number, limit), -limit); }

void member_set_number(const struct member *member, void *object, double number) {
  void *at = (char *)object + member->offset;
  if (member->kind == MEMBER_FLAG) *(bool *)at = number != 0;
  if (member->kind == MEMBER_INT) *(int *)at = (int)within(number, INT32_MAX);
  if (member->kind == MEMBER_INT64) *(int64_t *)at = (int64_t)within(number, 0x1p62);
  if (member->kind == MEMBER_FLOAT) *(float *)at = (float)within(number, 1e30);
  if (member->kind == MEMBER_DOUBLE) *(double *)at = within(number, 1e100);
}

void member_set_text(const struct member *member, void *object, const char *text) {
  if (member->kind == MEMBER_TEXT) *(const char **)((char *)object + member->offset) = keep(text);
}
