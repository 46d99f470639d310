#include "bench/programs/launch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/files.h"
#include "call/proc.h"

enum { LAST_OUTPUT_BYTES = 2000, LAST_LINES = 10, CANNOT_RUN = 127 };

bool program_gets_input(void) {
  struct stat input;
  return fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
}

// In a process group of its own, a terminal's Ctrl-C reaches bench alone.
static void become_program(char *const *argv, const struct texts *settings, int output,
                           const sigset_t *mask) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, mask, NULL);
  dup2(open(program_gets_input() ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC),
       STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  FOR_EACH (setting, *settings) putenv((char *)*setting);
  execvp(argv[0], argv);
  dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
  _exit(CANNOT_RUN);
}

// Whatever the program left has become a child of this process, and its own children do so in turn.
static void end_orphans(void) {
  while (waitpid(-1, NULL, WNOHANG) >= 0) {
    DIR *processes = opendir("/proc");
    bool found = false;
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
      const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
      if (pid <= 0 || proc_stat(pid, PROC_PARENT) != getpid() || kill(pid, SIGKILL) != 0) continue;
      TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
      found = true;
    }
    if (processes) closedir(processes);
    if (!found) return;
  }
}

// Counts its own waiting, so that time spent suspended by Ctrl-Z is not taken for a hang.
static bool wait_for_end(pid_t child, const sigset_t *child_signal, double limit_ns) {
  enum { SLICE_NS = 100000000 };
  const struct timespec slice = timespec_of(SLICE_NS);
  for (double waited_ns = 0; !interruption() && (limit_ns <= 0 || waited_ns < limit_ns);) {
    siginfo_t ended = {.si_pid = 0};
    if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
      return true;
    if (sigtimedwait(child_signal, NULL, &slice) < 0) waited_ns += SLICE_NS;
  }
  return false;
}

static const char *last_lines(int output) {
  char text[LAST_OUTPUT_BYTES + 1] = "";
  const off_t size = lseek(output, 0, SEEK_END);
  ssize_t length = pread(output, text, LAST_OUTPUT_BYTES,
                         size > LAST_OUTPUT_BYTES ? size - LAST_OUTPUT_BYTES : 0);
  while (length > 0 && text[length - 1] == '\n') text[--length] = '\0';
  int lines = 0;
  for (; length > 0 && (text[length - 1] != '\n' || ++lines < LAST_LINES); length--) {
    char *at = &text[length - 1];
    if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') *at = ' ';  // and so stays text
  }
  return keep(text + (length > 0 ? length : 0));
}

static const char *failure_of(int status) {
  if (WIFSIGNALED(status))
    return keep_format("ended with a signal: %s", strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) ? keep_format("exited with status %d", WEXITSTATUS(status)) : NULL;
}

struct program_run program_run(char *const *argv, const struct texts *settings, double limit_ns) {
  OWNED char *path = temporary_file(".output");
  const int output = path ? open(path, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
  if (path) unlink(path);
  if (output < 0) return (struct program_run){0, keep("had nowhere to write"), keep("")};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  sigset_t child_signal;
  sigset_t before;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, &before);
  fflush(NULL);
  const int64_t start_ns = now_ns();
  const pid_t child = fork();
  if (child == 0) become_program(argv, settings, output, &before);
  struct program_run run = {
      .failure = child < 0 ? keep_format("could not start: %s", strerror(errno)) : NULL};
  if (child > 0) {
    const bool ended = wait_for_end(child, &child_signal, limit_ns);
    run.wall_ns = (double)(now_ns() - start_ns);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    end_orphans();
    run.failure = ended            ? failure_of(status)
                  : interruption() ? keep("was interrupted")
                                   : keep_format("hung: it had not ended after %s",
                                                 duration_label(limit_ns).text);
  }
  sigprocmask(SIG_SETMASK, &before, NULL);
  if (run.failure) run.last_output = last_lines(output);
  close(output);
  return run;
}
