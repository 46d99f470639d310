add_library(gemmscope_call OBJECT call.c cgroup.c)
