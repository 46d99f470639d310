pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.11)
find_library(CSV_LIBRARY csv REQUIRED)

# Run at every build, because the commit can change when no file does.
file(GLOB embedded CONFIGURE_DEPENDS cli/help.txt report/page.* shapes/suites/*.csv)
add_custom_target(bench_embedded BYPRODUCTS embedded.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.c -DSOURCE=${PROJECT_SOURCE_DIR}
    "-DFILES=${embedded}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

# What the worker shares with bench. It must not link the engine.
add_library(bench_base STATIC shapes/shape.c support/support.c worker/operands.c)
target_link_libraries(bench_base PUBLIC m)

add_executable(bench-worker worker/library.c worker/main.c worker/placement.c)
target_link_libraries(bench-worker PRIVATE bench_base ${CMAKE_DL_LIBS})

add_library(gemmscope_record MODULE record/forward.c record/recorder.c)
target_link_libraries(gemmscope_record PRIVATE gemmscope_host)

set_target_properties(bench-worker gemmscope_record PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gemmscope
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gemmscope)

add_library(bench_parts STATIC
  cli/info.c cli/options.c cli/workload.c
  compare/command.c compare/comparison.c compare/documents.c compare/libraries.c compare/phases.c
  compare/sequential.c compare/verdict.c
  record/command.c
  report/command.c report/csv.c report/export.c report/html.c report/markdown.c report/outputs.c
  report/table.c
  results/document.c results/load.c results/summary.c
  explain/causes.c explain/explain.c explain/profile.c
  run/findings.c run/run.c run/traced.c
  shapes/csv_file.c shapes/mkl_log.c shapes/sizes.c shapes/sources.c
  support/files.c ${CMAKE_CURRENT_BINARY_DIR}/embedded.c
  timing/contest.c timing/machine.c timing/peers.c timing/process.c timing/statistics.c)
add_dependencies(bench_parts bench_embedded)
target_link_libraries(bench_parts PUBLIC bench_base gemmscope gemmscope_files ${CMAKE_DL_LIBS} PkgConfig::JANSSON ${CSV_LIBRARY} Threads::Threads)

add_executable(bench main.c)
target_link_libraries(bench PRIVATE bench_parts)
add_dependencies(bench bench-worker gemmscope_blas gemmscope_record)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(bench PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} BUILD_RPATH_USE_ORIGIN ON)
