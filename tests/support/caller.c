// A stand-in for a user's program. It calls cblas_sgemm as its arguments say, in order:
//   ROWSxDEPTHxCOLSxCALLS  multiply; after `fork`, several may be joined by +
//   pause=US, callers=N    sleep before each later call; make later calls on N threads at once
//   pad=N, beta=N, threads=N
//   offset=N, subnormal=N  start A so many elements off a cache line; make so many of its rows tiny
//   fork, spawn            run the next argument in a child that ends in _exit, or in a new program
//   exec                   run the rest in a new image
//   daemon                 close every descriptor, and open the file "data"
//   handlers               print which signals are caught
//   exit-on-usr1, crash, exit=STATUS
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gemmscope.h"
#include "tests/support/cblas.h"

enum { MOST_CALLERS = 16, COL_MAJOR = 102, NO_TRANS = 111 };

static int pause_us, pad, beta, offset, subnormal_rows;
static int callers = 1;
static pthread_barrier_t all_started;

static float *ones(int rows, int cols) {
  const size_t count = (size_t)rows * (size_t)cols;
  void *memory;
  if (posix_memalign(&memory, 64, count * sizeof(float)) != 0) abort();
  float *matrix = memory;
  for (size_t i = 0; i < count; i++) matrix[i] = 1;
  return matrix;
}

static void *multiply(void *word) {
  enum { ROWS, DEPTH, COLS, CALLS };
  int n[4];
  char *at = word;
  for (int i = 0; i < 4; i++) n[i] = (int)strtol(at + (i > 0), &at, 10);
  float *lhs = ones(n[ROWS] + pad, n[DEPTH] + offset);
  float *a = lhs + offset;
  for (int i = 0; i < subnormal_rows * n[DEPTH]; i++)
    a[1 + i % subnormal_rows + i / subnormal_rows * (n[ROWS] + pad)] = 1e-42F;
  float *b = ones(n[DEPTH], n[COLS]);
  float *c = ones(n[ROWS], n[COLS]);
  for (int call = 0; call < n[CALLS]; call++) {
    if (pause_us) usleep((useconds_t)pause_us);
    c[0] = 0;
    cblas_sgemm(COL_MAJOR, NO_TRANS, NO_TRANS, n[ROWS], n[COLS], n[DEPTH], 1, a, n[ROWS] + pad, b,
                n[DEPTH], (float)beta, c, n[ROWS]);
    if (c[0] != (float)n[DEPTH]) abort();
    if (call == 0) pthread_barrier_wait(&all_started);
  }
  free(lhs);
  free(b);
  free(c);
  return NULL;
}

static void multiply_on_callers(char *word) {
  pthread_t others[MOST_CALLERS] = {0};
  pthread_barrier_init(&all_started, NULL, (unsigned)callers);
  for (int i = 1; i < callers; i++) pthread_create(&others[i], NULL, multiply, word);
  multiply(word);
  for (int i = 1; i < callers; i++) pthread_join(others[i], NULL);
  pthread_barrier_destroy(&all_started);
}

static void run_in_child(const char *program, char *word) {
  const pid_t child = fork();
  if (child == 0 && program) _exit(execl(program, program, word, (char *)NULL));
  if (child == 0) {
    for (char *part; (part = strsep(&word, "+"));) multiply_on_callers(part);
    _exit(0);
  }
  int status;
  if (waitpid(child, &status, 0) != child || status != 0) abort();
}

static void print_handlers(void) {
  FILE *file = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, file);) {
    if (strncmp(line, "SigCgt", 6) == 0) fputs(line, stdout);
  }
  fclose(file);
}

static void exit_from_handler(int number) {
  (void)number;
  exit(0);  // NOLINT(bugprone-signal-handler): programs do
}

static bool is(const char *word, const char *name) {
  return strncmp(word, name, strlen(name)) == 0 &&
         (!word[strlen(name)] || word[strlen(name)] == '=');
}

static bool set(const char *word, int value) {
  if (is(word, "pause")) pause_us = value;
  if (is(word, "callers")) callers = value;
  if (is(word, "pad")) pad = value;
  if (is(word, "offset")) offset = value;
  if (is(word, "subnormal")) subnormal_rows = value;
  if (is(word, "beta")) beta = value;
  if (is(word, "threads")) gemmscope_set_num_threads(value);
  if (is(word, "exit")) exit(value);
  if (is(word, "crash")) raise(SIGKILL);
  if (is(word, "handlers")) print_handlers();
  if (is(word, "exit-on-usr1")) signal(SIGUSR1, exit_from_handler);
  if (is(word, "daemon")) {
    closefrom(3);
    fputs("precious", fopen("data", "w"));
  }
  return *word > '9';
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    const char *equals = strchr(argv[i], '=');
    if (is(argv[i], "fork") || is(argv[i], "spawn")) {
      run_in_child(argv[i][0] == 's' ? argv[0] : NULL, argv[i + 1]);
      i++;
    } else if (is(argv[i], "exec")) {
      argv[i] = argv[0];
      return execv(argv[0], argv + i);
    } else if (!set(argv[i], equals ? (int)strtol(equals + 1, NULL, 10) : 0)) {
      multiply_on_callers(argv[i]);
    }
  }
  return 0;
}
