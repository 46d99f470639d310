# The recorder finds the host's BLAS in the same way.
add_library(gemmscope_host OBJECT host.c loader.c reach.c)
target_link_libraries(gemmscope_host PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(gemmscope_pool OBJECT affinity.c borrowed.c pool.c topology.c workers.c workspace.c)
target_link_libraries(gemmscope_pool PUBLIC gemmscope_host PkgConfig::GEMMSCOPE_HWLOC m)
target_sources(gemmscope_pool INTERFACE $<TARGET_OBJECTS:gemmscope_host>)
