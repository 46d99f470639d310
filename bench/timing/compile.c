#include "bench/timing/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/files.h"
#include "bench/support/text.h"

// The shell splits the variables into words, as make would. The paths are its arguments, and so
// stay text.
static const char *build(const char *script, const char *input) {
  OWNED char *output = temporary_file(".so");
  if (!output) return NULL;
  char *const argv[] = {"sh", "-c", (char *)script, "sh", output, (char *)input, NULL};
  pid_t shell;
  int status = -1;
  fflush(NULL);
  if (posix_spawn(&shell, "/bin/sh", NULL, NULL, argv, environ) == 0)
    TEMP_FAILURE_RETRY(waitpid(shell, &status, 0));
  const int file = status == 0 ? open(output, O_RDONLY | O_CLOEXEC) : -1;
  unlink(output);
  return file < 0 ? NULL : keep_format("/proc/%d/fd/%d", getpid(), file);
}

const char *compile_source(const char *source) {
  return build("exec " COMPILE_COMMAND("\"$1\"", "\"$2\"") " >&2 </dev/null",
               *source == '-' ? keep_format("./%s", source) : source);
}

const char *compile_libxsmm(void) {
  return build(
      "exec ${CC:-cc} -shared -o \"$1\" ${CONDA_PREFIX:+\"-L$CONDA_PREFIX/lib\"} "
      "-Wl,-u,libxsmm_init,-u,libxsmm_smmdispatch,-u,libxsmm_dmmdispatch,-u,libxsmm_get_target_"
      "arch "
      "-l:libxsmm.a -l:libxsmmnoblas.a -lm -ldl -pthread >/dev/null 2>&1",
      "");
}
