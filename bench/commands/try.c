// bench try: times a whole program as it is, and with each library preloaded.
#include "bench/commands/commands.h"
#include "bench/formats/formats.h"

enum { MOST_RUNS = 10000 };

// "all" has libraries that are no BLAS, and nobody asked for those by name.
static void drop_unasked(struct peers *peers, const char *list) {
  size_t kept = 0;
  for (struct peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
    if (peer->launch.interface == INTERFACE_BLAS || strcasestr(list, peer->name)) {
      peers->items[kept++] = *peer;
    } else {
      free(peer->launch.environment.items);
    }
  }
  peers->count = kept;
}

static bool read_options(const struct options *options, struct trial *trial, struct peers *peers) {
  if (options->argument_count == 0)
    return fail("try needs a program: bench try --vs LIST -- PROGRAM...");
  if (options->runs && !parse_integer(options->runs, 1, MOST_RUNS, &trial->runs))
    return fail("bad --runs '%s': expected a whole number from 1 to %d", options->runs, MOST_RUNS);
  const char *list = options->vs ? options->vs : ENGINE_NAME;
  if (!option_number("budget", options->budget, 0.001, 1e6, &trial->budget_s) ||
      !peers_begin(peers, &options->environment) || !peers_add_list(peers, list) ||
      !peers_use_all_environment(peers)) {
    return false;
  }
  drop_unasked(peers, list);
  trial->argv = options->arguments;
  trial->command = shell_line(options->arguments);
  return peers->count > 0 || fail("try needs a library in --vs");
}

static int run_trial(const struct options *options, struct trial *trial, struct peers *peers) {
  note(
      "%s will run many times: %s, for each of %zu ways. Its output is hidden, and its input is "
      "%s.",
      trial->argv[0],
      trial->runs ? count_label((double)trial->runs + 1, "time").text
                  : "until the intervals settle",
      peers->count + 1, program_gets_input() ? "read again each time" : "empty");
  if (!trial_prepare(trial, peers)) return EXIT_TROUBLE;
  trial_time(trial);
  if (interruption() && !trial->rounds) return EXIT_TROUBLE;  // leave an earlier output as it is
  FILE *out = outputs_table_stream(options);
  write_trial_text(out, trial);
  fflush(out);
  bool has_failure = false;
  for (size_t i = 0; i < trial->count; i++) has_failure |= trial->candidates[i].failure != NULL;
  const bool written = write_output(options->json, write_trial_file, trial);
  return written && !has_failure && trial->rounds ? 0 : EXIT_TROUBLE;
}

int command_try(const struct options *options) {
  OWNED struct trial *trial = allocate(1, sizeof *trial);
  OWNED struct peers *peers = allocate(1, sizeof *peers);
  catch_interruptions();
  const int status =
      read_options(options, trial, peers) ? run_trial(options, trial, peers) : EXIT_TROUBLE;
  trial_free(trial);
  peers_free(peers);
  return status;
}
