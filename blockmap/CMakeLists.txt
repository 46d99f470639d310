add_library(gemmscope_blockmap OBJECT blockmap.c costs.c plan.c slabs.c strategy.c tuning.c)
target_link_libraries(gemmscope_blockmap PUBLIC m)
