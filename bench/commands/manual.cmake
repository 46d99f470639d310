# Writes OUTPUT, the man page, from what BENCH prints for --help, so that the two cannot differ.
execute_process(COMMAND ${BENCH} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "-" "\\-" help "${help}")
string(REGEX REPLACE "\n\n ?([A-Z][^\n:]*):\n" "\n.SS \\1\n" help "${help}")
string(STRIP "${help}" help)
configure_file(${CMAKE_CURRENT_LIST_DIR}/bench.1.in ${OUTPUT} @ONLY)
