#include "trace/axis.h"

#include <math.h>

struct label trace_duration_label(double ns) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  int unit = 0;
  for (; unit < 3 && ns >= 1000; unit++) ns /= 1000;
  return make_label("%.4g %s", ns, units[unit]);
}

// Ticks fall on 1, 2 or 5 times a power of ten.
void trace_draw_axis(FILE *file, int x, int y, int width, double range_ns) {
  const double rough = fmax(range_ns / 8, 1);
  const double power = pow(10, floor(log10(rough)));
  const double step = power * (rough > 5 * power   ? 10
                               : rough > 2 * power ? 5
                               : rough > power     ? 2
                                                   : 1);
  fprintf(file, "<path d=\"M%d %dh%d\" stroke=\"#555\"/>\n", x, y, width);
  for (int tick = 0; tick * step <= range_ns; tick++) {
    const double at = x + width * tick * step / fmax(range_ns, 1);
    fprintf(file,
            "<path d=\"M%.1f %dv5\" stroke=\"#555\"/>"
            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
            at, y, at, y + 18, tick ? trace_duration_label(tick * step).text : "0");
  }
}
