#define BY_BF16_INSTRUCTIONS
#include "kernels/geometry_32_registers.h"
#include "kernels/narrow_avx512.h"

#define ISA avx512_bf16

#include "kernels/template.h"
