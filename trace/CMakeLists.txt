# bench writes its files, and draws its axes, in the same way.
add_library(gemmscope_files OBJECT axis.c files.c)
target_link_libraries(gemmscope_files PUBLIC Threads::Threads m)

add_library(gemmscope_trace OBJECT
  claim.c counters.c environment.c filter.c journal.c lane.c output.c records.c session.c
  statistics.c store.c write_chrome.c write_statistics.c write_svg.c write_text.c)
target_link_libraries(gemmscope_trace PUBLIC gemmscope_files)
target_sources(gemmscope_trace INTERFACE $<TARGET_OBJECTS:gemmscope_files>)
