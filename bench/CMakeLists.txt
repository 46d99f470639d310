pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.11)
pkg_check_modules(YAJL REQUIRED yajl)
pkg_check_modules(LIBDW REQUIRED libdw libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

# Run at every build, because the commit can change when no file does.
file(GLOB embedded CONFIGURE_DEPENDS formats/page.* shapes/suites/*.csv)
add_custom_target(bench_embedded BYPRODUCTS embedded.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.c -DSOURCE=${PROJECT_SOURCE_DIR}
    "-DFILES=${embedded}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

# What the worker shares with bench. It must not link the engine.
add_library(bench_base STATIC
  support/index.c support/support.c support/text.c worker/blas.c worker/mkl.c worker/native.c
  worker/operands.c
  $<TARGET_OBJECTS:gemmscope_call> $<TARGET_OBJECTS:gemmscope_host>)
target_include_directories(bench_base SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
target_include_directories(bench_base PRIVATE ../gemm/include)
target_link_libraries(bench_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(bench-worker
  worker/check.c worker/identity.c worker/libxsmm.c worker/main.c worker/onednn.c worker/sampler.c
  worker/threads.c)
target_link_libraries(bench-worker PRIVATE bench_base)

add_library(gemmscope_record MODULE record/counting.c record/forward.c record/recorder.c)
target_link_libraries(gemmscope_record PRIVATE gemmscope_call gemmscope_host)

set_target_properties(bench-worker gemmscope_record PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gemmscope
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gemmscope)

add_library(bench_parts STATIC
  commands/compare.c commands/explained.c commands/findings.c commands/info.c commands/inputs.c
  commands/options.c commands/outputs.c commands/record.c commands/report.c commands/replay.c commands/run.c
  commands/traced.c commands/try.c
  compare/live.c compare/phases.c compare/sequential.c
  explain/examine.c explain/explain.c explain/ledger.c explain/remedies.c explain/sampled_causes.c
  explain/traced_causes.c
  formats/chrome_trace.c formats/explanation_file.c formats/explanation_text.c formats/picture.c
  formats/comparison_file.c formats/csv.c formats/export.c formats/fields.c formats/html.c
  formats/json.c formats/markdown.c formats/result_file.c formats/table.c formats/trace_file.c
  formats/comparison_text.c formats/stored.c formats/trial_file.c
  programs/callers.c programs/launch.c programs/recording.c programs/stand_in.c programs/survey.c programs/trial.c
  results/comparison.c results/history.c results/measured.c results/profile.c results/run.c
  results/explanation.c results/gate.c results/summary.c results/trends.c results/verdict.c
  scope/fold.c scope/instructions.c scope/loops.c scope/phases.c scope/scope.c scope/symbols.c
  shapes/mkl_log.c shapes/onednn_log.c shapes/rows.c shapes/shape.c shapes/sizes.c shapes/sources.c
  shapes/table.c shapes/top.c shapes/workload.c
  support/files.c support/statistics.c ${CMAKE_CURRENT_BINARY_DIR}/embedded.c
  timing/compile.c timing/contest.c timing/fairness.c timing/machine.c timing/peers.c timing/process.c)
add_dependencies(bench_parts bench_embedded)
target_link_libraries(bench_parts PUBLIC bench_base gemmscope_blas gemmscope_files
  PkgConfig::GEMMSCOPE_HWLOC PkgConfig::JANSSON ${YAJL_LINK_LIBRARIES} ${CSV_LIBRARY}
  ${LIBDW_LINK_LIBRARIES} ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY})

add_executable(bench main.c)
target_link_libraries(bench PRIVATE bench_parts)
add_dependencies(bench bench-worker gemmscope_blas gemmscope_record)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(bench PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} BUILD_RPATH_USE_ORIGIN ON)

add_custom_command(TARGET bench POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/bench.1 VERBATIM
  COMMAND ${CMAKE_COMMAND} -DBENCH=$<TARGET_FILE:bench> -DOUTPUT=${PROJECT_BINARY_DIR}/bench.1
    -DPROJECT_VERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/commands/manual.cmake)
