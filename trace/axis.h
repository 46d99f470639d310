// Times as pictures and tables show them. bench's pictures use this too.
#ifndef TRACE_AXIS_H
#define TRACE_AXIS_H

#include "call/call.h"

struct label trace_duration_label(double ns);

// An SVG axis that runs right from (x, y), from 0 to `range_ns`.
void trace_draw_axis(FILE *file, int x, int y, int width, double range_ns);

#endif
