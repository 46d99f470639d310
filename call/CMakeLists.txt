add_library(gemmscope_call OBJECT blas_routines.c call.c cgroup.c types.c)
target_link_libraries(gemmscope_call INTERFACE m)
