// bench: times each shape on each library, and reports.
#include <gemmscope.h>
#include <unistd.h>

#include "bench/commands/session.h"
#include "bench/formats/formats.h"
#include "bench/formats/table.h"
#include "bench/timing/fairness.h"

enum { FEWEST_FOR_A_ROOFLINE = 4 };

// Traced calls are made in this process, whose engine reads its settings once.
static void give_engine_its_environment(const struct texts *environment) {
  static const char prefix[] = ENGINE_NAME ":";
  struct texts before = {0};
  FOR_EACH (entry, *environment) {
    if (strncmp(*entry, prefix, strlen(prefix)) != 0) continue;
    const char *setting = *entry + strlen(prefix);
    const char *variable = keep_format("%.*s", (int)strcspn(setting, "="), setting);
    APPEND(&before, getenv(variable) ? keep_format("%s=%s", variable, getenv(variable)) : variable);
    putenv((char *)setting);
  }
  gemmscope_get_tuning();
  while (before.count) putenv((char *)before.items[--before.count]);  // with no '=', that unsets it
  free(before.items);
}

bool session_is_recorded(const struct session *session, const struct peer *peer) {
  const char *recorded = session->workload.shapes.recorded.library;
  return same_file(recorded, peer->identity.core_file) || same_file(recorded, peer->launch.path);
}

// A recording may have thousands of shapes, and each gets time by its share of the run.
double session_seconds(const struct session *session, const struct shape *shape) {
  static const double all_s = 30;
  static const double least_s = 0.02;
  const double run_ns = session->workload.shapes.recorded.run_ns;
  if (session->options->time || run_ns == 0) return session->seconds_a_shape;
  return fmin(fmax(all_s * shape_wall_ns(shape) / run_ns, least_s), session->seconds_a_shape);
}

// A recorded program's own library runs as it did there.
static void widen_kernels(struct session *session) {
  for (struct peer *peer = session->peers.items; peer < session->peers.items + session->peers.count;
       peer++) {
    if (!session->options->as_shipped && !session_is_recorded(session, peer))
      peer_widen_kernels(peer);
  }
}

// A recording's own library, if it is on this machine.
static bool add_usual_peer(struct session *session) {
  struct peers *peers = &session->peers;
  const struct shape_list *list = &session->workload.shapes;
  const char *file = list->recorded.run_ns > 0 ? list->recorded.library : NULL;
  if (file && session_is_recorded(session, peers->items)) return true;
  if (file && access(file, R_OK) == 0) {
    const char *name = own_library_at(file).name;
    return peers_add_path(peers, name == peers->items[0].name ? "recorded" : name, file);
  }
  return peers->items[0].name == keep("openblas") || peers_add(peers, "openblas");
}

static bool find_libraries(struct session *session) {
  const struct options *options = session->options;
  struct peers *peers = &session->peers;
  if (!peers_add(peers, options->subject ? options->subject : ENGINE_NAME)) return false;
  if (!(options->vs ? peers_add_list(peers, options->vs) : add_usual_peer(session)) ||
      !peers_use_all_environment(peers))
    return false;
  for (struct peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
    if (peer->source == keep(ENGINE_NAME)) session->engine = peer;
  }
  if (!session->engine &&
      (options->counters || (options->trace && !trace_writer_for(options->trace))))
    return fail("--counters and a trace in ruy text follow gemmscope's own calls; add it to --vs");
  if (!workload_suits(&session->workload, peers, 1)) return false;
  widen_kernels(session);
  return true;
}

// Returns the exit status that these outcomes call for. A wrong result outranks a crash.
static int report_problems(const struct contest *contest, int status) {
  for (const struct contender *c = contest->contenders; c < contest->contenders + contest->count;
       c++) {
    if (c->outcome == OUTCOME_OK || c->outcome == OUTCOME_DECLINED) continue;
    note("%s at %s: %s", c->peer->name, shape_label(c->shape).text, c->problem.text);
    status = c->outcome == OUTCOME_WRONG || status == EXIT_FINDING ? EXIT_FINDING : EXIT_TROUBLE;
  }
  return status;
}

static int time_case(struct session *session, const struct table *table, size_t index, int status) {
  const struct workload *workload = &session->workload;
  const struct shape *shape = workload_case_shape(workload, index);
  progress("[%zu/%zu] timing %s", index + 1, workload_case_count(workload),
           call_sizes_label(&shape->call).text);
  struct contest contest = {.rotate_bytes = workload->rotate_bytes,
                            .is_stored = session->options->json != NULL};
  for (size_t p = 0; p < session->peers.count; p++)
    contest_add(&contest, &session->peers.items[p], shape, workload_case_threads(workload, index));
  if (contest_run(&contest, session_seconds(session, shape))) {
    run_add_contest(&session->run, &contest);
    progress(NULL);
    table_print_row(table, &session->run.results.items[index]);
    status = report_problems(&contest, status);
  }
  contest_free(&contest);
  return status;
}

// Once the table's reader has gone, only files are worth going on for.
static bool should_stop(const struct session *session) {
  return interruption() || (ferror(session->out) && !outputs_wanted(session->options));
}

static int time_cases(struct session *session) {
  struct run *run = &session->run;
  const size_t count = workload_case_count(&session->workload);
  struct table table = table_open(session->out, run);
  FOR_EACH (shape, session->workload.shapes) table_fit(&table, shape);
  table_print_heading(&table);
  int status = 0;
  for (size_t i = 0; i < count && !should_stop(session); i++)
    status = time_case(session, &table, i, status);
  run->interrupted = run->results.count < count;
  if (run->interrupted && interruption())
    note("interrupted after %zu of %zu measurements", run->results.count, count);
  session_hold_against_recording(session);
  table_close(&table);
  return status;
}

static int measure_and_report(struct session *session) {
  const struct options *options = session->options;
  struct run *run = &session->run;
  *run = run_begin(
      &session->peers,
      keep_format("bench%s%s", options->argv[1] ? " " : "", shell_line(options->argv + 1)),
      options->commit);
  run->shard = session->workload.shard;
  run->shards = session->workload.shards;
  FOR_EACH (sentence, session->workload.not_timed) APPEND(&run->not_timed, *sentence);
  int status = time_cases(session);
  if (!run->results.count && interruption())
    return EXIT_TROUBLE;  // leave earlier outputs as they are
  if ((options->json || options->html) && run->results.count >= FEWEST_FOR_A_ROOFLINE)
    machine_measure_bandwidths(&run->machine);
  if (!options->no_findings && !should_stop(session)) session_find(session);
  const bool explains =
      options->explain || options->trace || options->counters || gemmscope_trace_requested();
  if (explains && !should_stop(session) && !session_explain(session) && !status)
    status = EXIT_TROUBLE;
  fflush(session->out);
  const bool written =
      outputs_write(options, &(struct history){&(struct step){.run = *run, .has_run = true}, 1});
  return status || written ? status : EXIT_TROUBLE;
}

static int run_session(struct session *session) {
  const struct options *options = session->options;
  const struct workload_options *asked = &options->workload;
  if (!peers_begin(&session->peers, &options->environment)) return EXIT_TROUBLE;
  give_engine_its_environment(&options->environment);
  if (!workload_from_options(options, "quick", &session->workload)) return EXIT_TROUBLE;
  session->seconds_a_shape = session->workload.is_sweep || asked->suite || asked->shapes ? 1 : 0.5;
  if (!option_number("time", options->time, 0.0001, 3600, &session->seconds_a_shape))
    return EXIT_TROUBLE;
  if (!options->list) return find_libraries(session) ? measure_and_report(session) : EXIT_TROUBLE;
  if (options->json || options->csv || options->html || options->markdown || options->trace ||
      options->explain) {
    note("--list times nothing, so it has no other output; redirect it to keep it");
    return EXIT_TROUBLE;
  }
  write_shape_file(stdout, &session->workload.shapes);
  return 0;
}

int command_run(const struct options *options) {
  OWNED struct session *session = allocate(1, sizeof *session);
  session->options = options;
  session->out = outputs_table_stream(options);
  catch_interruptions();
  const int status = run_session(session);
  run_free(&session->run);
  peers_free(&session->peers);
  workload_free(&session->workload);
  return status;
}
