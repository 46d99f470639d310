#include "kernels/geometry_32_registers.h"
#include "kernels/vec_avx512.h"
#if IS_NARROW
#include "kernels/narrow_avx512.h"
#endif

#define ISA avx512

#include "kernels/template.h"
