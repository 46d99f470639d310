#ifndef TESTS_KERNELS_WIDE_H
#define TESTS_KERNELS_WIDE_H

#include "kernels/kernels.h"

#define DECLARE_WIDE(ID, ...) extern const struct kernel_list kernels_wide_##ID;
#define LIST_WIDE(ID, ...) &kernels_wide_##ID,

ELEMENT_TYPES(DECLARE_WIDE)
static const struct isa wide_isa = {.name = "wide", .lists = {ELEMENT_TYPES(LIST_WIDE)}};

#endif
