#include "bench/timing/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/files.h"

static const double load_timeout_s = 20;

// A peer may be any library under any name, so every library's variable is set.
static const char *const thread_counts[] = {"GEMMSCOPE_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                            "BLIS_NUM_THREADS", "MKL_NUM_THREADS",
                                            "OMP_NUM_THREADS"};
static const char *const disturbing[] = {"RUY_TRACE",
                                         "GEMMSCOPE_STATS",
                                         "MKL_VERBOSE",
                                         "ONEDNN_VERBOSE",
                                         "DNNL_VERBOSE",
                                         "LIBXSMM_VERBOSE",
                                         "MKL_DOMAIN_NUM_THREADS",
                                         "MKL_INTERFACE_LAYER",
                                         "BLIS_JC_NT",
                                         "BLIS_PC_NT",
                                         "BLIS_IC_NT",
                                         "BLIS_JR_NT",
                                         "BLIS_IR_NT",
                                         "OMP_THREAD_LIMIT"};

bool process_inherits(const char *variable) {
  bool inherits = true;
  for (size_t i = 0; i < COUNT_OF(thread_counts); i++)
    inherits &= strcmp(variable, thread_counts[i]) != 0;
  for (size_t i = 0; i < COUNT_OF(disturbing); i++)
    inherits &= strcmp(variable, disturbing[i]) != 0;
  return inherits;
}

// LD_LIBRARY_PATH outranks a run path, and would give two builds one's dependencies.
static void put_own_folder_first(const char *library) {
  const char *others = getenv("LD_LIBRARY_PATH");
  const char *slash = strrchr(library, '/');
  if (others && *others && slash)
    setenv("LD_LIBRARY_PATH", keep_format("%.*s:%s", (int)(slash + 1 - library), library, others),
           1);
}

static void set_environment(const struct launch *launch, int threads) {
  for (size_t i = 0; i < COUNT_OF(thread_counts); i++)
    setenv(thread_counts[i], make_label("%d", threads).text, 1);
  for (size_t i = 0; i < COUNT_OF(disturbing); i++) unsetenv(disturbing[i]);
  const char *preloaded = getenv("LD_PRELOAD");
  if (preloaded && strstr(preloaded, "libgemmscope")) unsetenv("LD_PRELOAD");
  put_own_folder_first(launch->path);
  FOR_EACH (setting, launch->environment) putenv((char *)*setting);
}

// In a process group of its own, a terminal's Ctrl-C and `fg` reach bench alone.
static void become_worker(const char *program, int socket, pid_t parent,
                          const struct launch *launch, int threads) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_TROUBLE);
  if (launch->is_quiet) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  dup2(socket, WORKER_SOCKET);
  fcntl(WORKER_SOCKET, F_SETFD, 0);
  set_environment(launch, threads);
  execl(program, program, (char *)NULL);
  _exit(EXIT_TROUBLE);
}

static enum outcome give_up(struct reply *reply, enum outcome outcome, struct label problem) {
  snprintf(reply->problem, sizeof reply->problem, "%s", problem.text);
  return outcome;
}

enum outcome process_start(struct process *process, const struct launch *launch, int threads,
                           struct reply *reply) {
  OWNED char *program = library_path("gemmscope/bench-worker");
  int sockets[2];
  if (access(program, X_OK) != 0 ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets)) {
    return give_up(reply, OUTCOME_FAILED, make_label("%s: %s", strerror(errno), program));
  }
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) become_worker(program, sockets[1], parent, launch, threads);
  close(sockets[1]);
  if (pid < 0) {
    close(sockets[0]);
    return give_up(reply, OUTCOME_FAILED, make_label("cannot fork: %s", strerror(errno)));
  }
  *process = (struct process){pid, sockets[0]};
  struct request request = {.kind = REQUEST_LOAD, .interface = launch->interface};
  snprintf(request.path, sizeof request.path, "%s", launch->path);
  return process_ask(process, &request, load_timeout_s, reply);
}

static int reap(struct process *process) {
  int status = 0;
  kill(-process->pid, SIGKILL);
  kill(process->pid, SIGKILL);
  while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) continue;
  close(process->socket);
  process->pid = 0;
  return status;
}

void process_end(struct process *process) {
  if (process->pid) reap(process);
}

static void stop(const struct process *process) {
  siginfo_t state;
  kill(process->pid, SIGSTOP);
  TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)process->pid, &state, WSTOPPED | WEXITED | WNOWAIT));
}

// Counts its own waiting, so that time spent suspended by Ctrl-Z is not taken for a hang.
static bool wait_for_reply(const struct process *process, double timeout_s) {
  enum { SLICE_MS = 250 };
  struct pollfd socket = {process->socket, POLLIN, 0};
  for (int64_t slice = 0; (double)slice * SLICE_MS < timeout_s * 1000 && !interruption(); slice++) {
    if (poll(&socket, 1, SLICE_MS) > 0) return true;
  }
  return false;
}

enum outcome process_ask(struct process *process, const struct request *request, double timeout_s,
                         struct reply *reply) {
  send(process->socket, request, sizeof *request, MSG_NOSIGNAL);
  kill(process->pid, SIGCONT);
  if (!wait_for_reply(process, timeout_s)) {
    process_end(process);
    if (interruption()) return give_up(reply, OUTCOME_INTERRUPTED, make_label("interrupted"));
    return give_up(reply, OUTCOME_HUNG, make_label("hung: no answer in %.0f s", timeout_s));
  }
  if (recv(process->socket, reply, sizeof *reply, 0) != sizeof *reply) {
    const int status = reap(process);
    return give_up(reply, OUTCOME_FAILED,
                   WIFSIGNALED(status) ? make_label("crashed: %s", strsignal(WTERMSIG(status)))
                                       : make_label("exited with status %d", WEXITSTATUS(status)));
  }
  stop(process);
  if (reply->ok) return OUTCOME_OK;
  if (reply->declined) return OUTCOME_DECLINED;
  return request->kind == REQUEST_VERIFY ? OUTCOME_WRONG : OUTCOME_FAILED;
}

enum outcome process_ask_afresh(struct process *process, const struct launch *launch, int threads,
                                const struct operand_spec *operands, const struct request *request,
                                struct reply *reply) {
  const double timeout_s = 20 + 200 * request->call_ns / 1e9;
  const struct request prepare = {.kind = REQUEST_PREPARE, .operands = *operands};
  enum outcome outcome = process_start(process, launch, threads, reply);
  if (outcome == OUTCOME_OK) outcome = process_ask(process, &prepare, timeout_s, reply);
  return outcome == OUTCOME_OK ? process_ask(process, request, timeout_s, reply) : outcome;
}
