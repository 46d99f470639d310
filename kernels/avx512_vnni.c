#include "kernels/geometry_32_registers.h"
#include "kernels/narrow_avx512.h"

#define ISA avx512_vnni

#include "kernels/template.h"
