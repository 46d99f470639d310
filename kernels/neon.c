#include "kernels/geometry_32_registers.h"
#include "kernels/vec_neon.h"
#if IS_NARROW
#include "kernels/narrow_neon.h"
#endif

#define ISA neon

#include "kernels/template.h"
