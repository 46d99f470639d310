#include "bench/programs/survey.h"

#include <glob.h>
#include <regex.h>
#include <unistd.h>

#include "bench/support/files.h"

// Such as cblas_ddot, dpotrf_, LAPACKE_dgesv and scipy_dgetrf_64_.
static bool is_blas_name(const char *name) {
  static regex_t pattern;
  static bool is_compiled;
  if (!is_compiled)
    regcomp(&pattern, "^(scipy_)?(cblas_|LAPACKE_|[sdcz][a-z0-9]{3,6}_(64_?)?$)",
            REG_EXTENDED | REG_NOSUB);
  is_compiled = true;
  return strchr("sdczL", *name) && regexec(&pattern, name, 0, NULL, 0) == 0;
}

// "  1234: binding file FROM [0] to TO [0]: normal symbol `NAME' [VERSION]". The recorder's own
// lookups are from a file to itself.
static void read_binding(char *line, struct survey *survey) {
  char *from = strstr(line, "binding file ");
  char *to = from ? strstr(from, "] to ") : NULL;
  char *name = to ? strstr(to, " symbol `") : NULL;
  char *from_end = to ? memrchr(from, '[', (size_t)(to - from)) : NULL;
  char *to_end = name ? memrchr(to, '[', (size_t)(name - to)) : NULL;
  if (!from_end || !to_end) return;
  from_end[-1] = to_end[-1] = '\0';
  from += strlen("binding file ");
  to += strlen("] to ");
  name += strlen(" symbol `");
  name[strcspn(name, "'")] = '\0';
  survey->has_libgomp |= strstr(to, "libgomp") != NULL;
  if (!is_blas_name(name) || strcmp(from, to) == 0 || strstr(from, "libgemmscope") ||
      strstr(to, "libgemmscope_record")) {
    return;
  }
  if (!texts_has(&survey->providers, keep(to))) APPEND(&survey->providers, keep(to));
}

// The loader adds each process's id to the name.
static void read_and_remove_logs(const char *path, struct survey *survey) {
  OWNED char *pattern = format_text("%s.*", path);
  glob_t logs = {0};
  glob(pattern, GLOB_NOSORT | GLOB_NOESCAPE, NULL, &logs);
  OWNED char *line = NULL;
  size_t capacity = 0;
  for (size_t i = 0; i < logs.gl_pathc; i++) {
    FILE *log = fopen(logs.gl_pathv[i], "re");
    while (log && getline(&line, &capacity, log) > 0) read_binding(line, survey);
    if (log) fclose(log);
    unlink(logs.gl_pathv[i]);
  }
  globfree(&logs);
  unlink(path);
}

bool survey_program(char *const *argv, const char *preloads, const struct texts *settings,
                    double limit_ns, struct survey *survey) {
  *survey = (struct survey){.has_libgomp = false};
  struct tally_file file;
  struct texts all = {0};
  FOR_EACH (setting, *settings) APPEND(&all, *setting);
  const bool is_ready = tally_open(&file) && tally_add_settings(&file, preloads, &all);
  OWNED char *log = is_ready ? temporary_file(".bindings") : NULL;
  if (log) {
    texts_add(&all, "LD_DEBUG=bindings");
    texts_add(&all, "LD_DEBUG_OUTPUT=%s", log);
    survey->run = program_run(argv, &all, limit_ns);
    survey->recording = recording_of(file.tally);
    read_and_remove_logs(log, survey);
  }
  tally_close(&file);
  free(all.items);
  return log != NULL;
}

void survey_free(struct survey *survey) {
  recording_free(&survey->recording);
  free(survey->providers.items);
}
