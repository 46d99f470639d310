#ifndef TESTS_KERNELS_WIDE_H
#define TESTS_KERNELS_WIDE_H

#include "kernels/kernels.h"

extern const struct kernel_list kernels_wide_F32, kernels_wide_F64, kernels_wide_CF32,
    kernels_wide_CF64;

static const struct isa wide_isa = {
    .name = "wide",
    .lists = {&kernels_wide_F32, &kernels_wide_F64, &kernels_wide_CF32, &kernels_wide_CF64}};

#endif
