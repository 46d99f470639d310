// Tracing as the environment asks for it: started at the first call, and written as calls come.
#ifndef TRACE_ENVIRONMENT_H
#define TRACE_ENVIRONMENT_H

#include <stdbool.h>

// Call once, before any other tracing. A bad value is one line on standard error.
void trace_start_from_environment(void);

// Whether a variable is set, and is not empty, "0", "off" or "false".
bool environment_switch(const char *name);

#endif
