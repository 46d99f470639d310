set(sources portable.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND sources avx2.c avx512.c)
  set_source_files_properties(avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512vl;-mavx512dq;-mavx512bw;-mfma")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND sources neon.c)
endif()

# Each instruction set is compiled once for each type. -O3 only adds copies of the inner loops.
foreach(bits 32 64)
  add_library(gemmscope_kernels_f${bits} OBJECT ${sources})
  target_compile_definitions(gemmscope_kernels_f${bits} PRIVATE REAL_BITS=${bits})
  target_compile_options(gemmscope_kernels_f${bits} PRIVATE -falign-loops=32 -fno-tree-slp-vectorize $<$<CONFIG:Release>:-O2>)
endforeach()

add_library(gemmscope_kernels OBJECT select.c)
target_sources(gemmscope_kernels INTERFACE
  $<TARGET_OBJECTS:gemmscope_kernels_f32> $<TARGET_OBJECTS:gemmscope_kernels_f64>)
