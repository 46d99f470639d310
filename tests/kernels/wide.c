// AVX-512's tile sizes over the portable vocabulary, so that they are tested on any CPU.
#define VECTOR_BYTES 64
#include "kernels/geometry_32_registers.h"
#include "kernels/vec_portable.h"

#define ISA wide

#include "kernels/template.h"
