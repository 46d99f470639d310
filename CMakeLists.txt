cmake_minimum_required(VERSION 3.21)
project(gemmscope VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "A fast matrix multiply with a tracer and a fair benchmark")

# A project that pulls this one in gets the libraries alone.
option(GEMMSCOPE_BUILD_BENCH "Build the bench command" ${PROJECT_IS_TOP_LEVEL})
option(GEMMSCOPE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GEMMSCOPE_WERROR "Treat warnings as errors" OFF)
set(GEMMSCOPE_SANITIZE "" CACHE STRING "The value for -fsanitize, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
    set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GEMMSCOPE_HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.5)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
# Fused or reordered arithmetic at the compiler's whim would make bits depend on the code path.
# Link-time optimisation would keep the static library's own names from being hidden.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
  -fno-fast-math -ffp-contract=off -fno-math-errno
  -fno-lto
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. $<$<BOOL:${GEMMSCOPE_WERROR}>:-Werror>)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()
if(GEMMSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${GEMMSCOPE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GEMMSCOPE_SANITIZE})
  add_compile_definitions(KERNELS_ROLLED)
endif()

# Kernels are compiled once for each row of the table of types.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS call/types.h)
file(STRINGS call/types.h GEMMSCOPE_TYPES REGEX "^  X\\(")
string(REGEX MATCHALL "with, [A-Z0-9]+" GEMMSCOPE_TYPES "${GEMMSCOPE_TYPES}")
list(TRANSFORM GEMMSCOPE_TYPES REPLACE "with, " "")

add_subdirectory(call)
add_subdirectory(kernels)
add_subdirectory(blockmap)
add_subdirectory(pool)
add_subdirectory(trace)
add_subdirectory(gemm)
if(GEMMSCOPE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(install.cmake)
endif()
if(GEMMSCOPE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
