#include "tests/support/child.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 200 };

void child_fail(const char *condition, const char *file, int line) {
  fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
  _exit(1);
}

pid_t child_start(void (*body)(void)) {
  fflush(NULL);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(HANG_SECONDS);
  // cmocka's handlers would carry on with the next test in this child.
  const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) signal(crashes[i], SIG_DFL);
  body();
  exit(0);
}

pid_t child_start_fresh(const char *test) {
  fflush(NULL);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(HANG_SECONDS);
  setenv("FRESH_TEST", test, 1);
  _exit(execl("/proc/self/exe", test, (char *)NULL));
}

void child_run_if_chosen(const char *test, void (*body)(void)) {
  const char *chosen = getenv("FRESH_TEST");
  if (!chosen || strcmp(chosen, test) != 0) return;
  body();
  exit(0);
}

bool child_succeeds(pid_t child) {
  int status;
  if (child < 0 || waitpid(child, &status, 0) != child) return false;
  if (WIFSIGNALED(status)) fprintf(stderr, "child: %s\n", strsignal(WTERMSIG(status)));
  return status == 0;
}

int64_t own_status(const char *field) {
  FILE *file = fopen("/proc/self/status", "r");
  REQUIRE(file);
  int64_t value = -1;
  for (char line[256]; fgets(line, sizeof line, file);) {
    if (strncmp(line, field, strlen(field)) == 0)
      value = strtoll(line + strlen(field) + 1, NULL, 10);
  }
  fclose(file);
  REQUIRE(value >= 0);
  return value;
}

int own_workers(pid_t *last_worker) {
  glob_t names;
  REQUIRE(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0);
  int workers = 0;
  for (size_t i = 0; i < names.gl_pathc; i++) {
    char name[32] = "";
    FILE *file = fopen(names.gl_pathv[i], "r");
    if (file && fgets(name, sizeof name, file) && strcmp(name, "gemmscope\n") == 0) {
      workers++;
      const char *id = names.gl_pathv[i] + strlen("/proc/self/task/");
      if (last_worker) *last_worker = (pid_t)strtol(id, NULL, 10);
    }
    if (file) fclose(file);
  }
  globfree(&names);
  return workers;
}
