// Makes a mock look like a BLIS that picks its narrowest kernels unless it is told otherwise.
#include <stdlib.h>

#pragma GCC visibility push(default)
void bli_init(void);
int bli_arch_query_id(void);
const char *bli_arch_string(int id);
#pragma GCC visibility pop

void bli_init(void) {}

int bli_arch_query_id(void) { return 0; }

const char *bli_arch_string(int id) {
  (void)id;
  const char *chosen = getenv("BLIS_ARCH_TYPE");
  return chosen ? chosen : "generic";
}
