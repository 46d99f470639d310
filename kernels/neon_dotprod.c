#include "kernels/geometry_32_registers.h"
#include "kernels/narrow_neon.h"

#define ISA neon_dotprod

#include "kernels/template.h"
