# Fields stored one by one and then loaded in pairs would stall, which a tiny call notices.
add_compile_options(-fno-tree-slp-vectorize)
# Checks that never fail cost less as branches than as flags that are joined first.
add_compile_options($<$<C_COMPILER_ID:GNU>:--param=logical-op-non-short-circuit=0>)

add_library(gemmscope_driver OBJECT driver.c gemm.c job.c job_trace.c multiply.c settings.c task.c tiny.c trace_api.c)
target_include_directories(gemmscope_driver PRIVATE include)
target_compile_definitions(gemmscope_driver PRIVATE GEMMSCOPE_VERSION="${PROJECT_VERSION}")

get_target_property(objects gemmscope_kernels INTERFACE_SOURCES)
foreach(part driver call kernels blockmap host pool files trace)
  list(APPEND objects $<TARGET_OBJECTS:gemmscope_${part}>)
endforeach()

add_library(gemmscope SHARED ${objects})
add_library(gemmscope_blas_names OBJECT blas.c blas_error.c)
target_include_directories(gemmscope_blas_names PRIVATE include)
add_library(gemmscope_blas SHARED $<TARGET_OBJECTS:gemmscope_blas_names> ${objects})

# The archive has one object, in which only the API is global: a program may use any other name.
add_library(gemmscope_parts STATIC EXCLUDE_FROM_ALL ${objects})
add_custom_command(OUTPUT gemmscope.o DEPENDS gemmscope_parts VERBATIM
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:gemmscope_parts> -o gemmscope.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden gemmscope.o)
add_library(gemmscope_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/gemmscope.o)
set_target_properties(gemmscope_static PROPERTIES OUTPUT_NAME gemmscope LINKER_LANGUAGE C)

foreach(library gemmscope gemmscope_static gemmscope_blas gemmscope_parts)
  add_library(gemmscope::${library} ALIAS ${library})
  target_link_libraries(${library} PRIVATE m ${CMAKE_DL_LIBS}
    "$<BUILD_INTERFACE:PkgConfig::GEMMSCOPE_HWLOC;Threads::Threads>" "$<INSTALL_INTERFACE:hwloc;pthread>")
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

foreach(library gemmscope gemmscope_blas)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  # Calls inside one copy of the engine never land in another, and no worker runs the lazy binder.
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,now)
endforeach()
