# An instruction set, the types that it has kernels for, and its flags. Each is compiled once for
# each of those types. select.c has the same list.
function(instruction_set isa types)
  set(GEMMSCOPE_ISAS ${GEMMSCOPE_ISAS} ${isa} PARENT_SCOPE)
  foreach(type ${types})
    set(typed gemmscope_${isa}_${type})
    add_library(${typed} OBJECT ${isa}.c)
    target_compile_definitions(${typed} PRIVATE KERNELS_TYPE=${type} KERNELS_FOR_${type})
    # -O3 only adds copies of the inner loops. Narrow elements are moved about as floats.
    target_compile_options(${typed} PRIVATE ${ARGN} -falign-loops=32 -fno-tree-slp-vectorize
      $<$<CONFIG:Release>:-O2> $<$<IN_LIST:${type},${narrow}>:-fno-strict-aliasing>)
    target_sources(gemmscope_kernels INTERFACE $<TARGET_OBJECTS:${typed}>)
  endforeach()
endfunction()

set(integers I8 U8 I8U8 U8I8)
string(JOIN "$<SEMICOLON>" narrow BF16 F16 ${integers})
set(floats ${GEMMSCOPE_TYPES})
list(REMOVE_ITEM floats ${integers})

add_library(gemmscope_kernels OBJECT select.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma)
  instruction_set(avx512 "${floats}" ${avx512})
  instruction_set(avx512_vnni "${integers}" ${avx512} -mavx512vnni)
  instruction_set(avx512_bf16 BF16 ${avx512} -mavx512bf16)
  instruction_set(avx2 "${GEMMSCOPE_TYPES}" -mavx2 -mfma -mf16c)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  instruction_set(neon "${floats}")
  instruction_set(neon_dotprod "${integers}" -march=armv8.2-a+dotprod)
endif()
instruction_set(portable "${GEMMSCOPE_TYPES}")
set(GEMMSCOPE_ISAS ${GEMMSCOPE_ISAS} PARENT_SCOPE)
