// Turns what was measured into records.
#include <gemmscope.h>
#include <inttypes.h>

#include "bench/results/run.h"
#include "bench/support/files.h"
#include "bench/timing/fairness.h"

static const char *fingerprint_of(const struct peer *peer) {
  const char *file = peer_was_compiled(peer) ? peer->launch.path : peer->identity.core_file;
  return keep_format("%016" PRIx64, file_fingerprint(file));
}

static struct library_record describe_library(const struct peer *peer) {
  const struct library_identity *id = &peer->identity;
  return (struct library_record){
      .name = peer->name,
      .file = keep(basename(peer_was_compiled(peer) ? peer->source : id->file)),
      .version = keep(id->version.text),
      .kernel = keep(id->kernel.text),
      .fingerprint = fingerprint_of(peer),
      .chosen_setting = keep(peer->chosen_setting),
      .settings = peer_users_settings(peer),
      .narrow_kernel = peer_kernel_is_narrow(peer)};
}

static const char *build_name(const char *fingerprint) {
  return keep_format("build %.12s", fingerprint);
}

const char *peer_build_name(const struct peer *peer) { return build_name(fingerprint_of(peer)); }

const char *date_now(void) {
  char date[32];
  struct tm utc;
  strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
  return keep(date);
}

struct run run_begin(const struct peers *peers, const char *command, const char *commit) {
  struct run run = run_empty();
  run.version = keep(gemmscope_version());
  run.date = date_now();
  run.command = keep(command);
  run.subject = peers->items[0].name;
  run.machine = machine_describe();
  for (size_t i = 0; i < peers->count; i++)
    APPEND(&run.libraries, describe_library(&peers->items[i]));
  const bool about_engine = peers->items[0].source == keep(ENGINE_NAME);
  run.commit = commit         ? keep(commit)
               : about_engine ? keep(embedded_file("commit"))
                              : build_name(run.libraries.items->fingerprint);
  return run;
}

static struct samples copy_of(const struct samples *samples) {
  struct samples copy = {0};
  FOR_EACH (value, *samples) samples_add(&copy, *value);
  return copy;
}

static struct speed describe_speed(const struct contest *contest, int index) {
  const struct contender *contender = &contest->contenders[index];
  struct speed speed = {.library = contender->peer->name, .problem = keep(contender->problem.text)};
  if (contender->outcome != OUTCOME_OK) {
    speed.status = contender->outcome == OUTCOME_DECLINED ? STATUS_DECLINED
                   : contender->outcome == OUTCOME_WRONG  ? STATUS_WRONG
                                                          : STATUS_FAILED;
    return speed;
  }
  const double operations = call_operations(&contender->shape->call);
  const struct estimate time = contest_estimate(contest, index, -1);
  speed.time_ns = time.value;
  speed.gflops = (struct estimate){.value = operations / time.value,
                                   .low = operations / time.high,
                                   .high = operations / time.low};
  speed.problem = keep(contest_instability(contest, index));
  speed.unstable = *speed.problem != '\0';
  speed.threads_used = (int)samples_quantile(&contender->threads_used, 0.5);
  speed.samples_ns = copy_of(&contender->call_ns);
  speed.process_ns = rounds_batch_medians(contest_rounds(contest, index, -1));
  speed.process_cpu_ns = copy_of(&contender->cpu_ns);
  return speed;
}

void run_add_contest(struct run *run, const struct contest *contest) {
  const struct contender *subject = &contest->contenders[0];
  struct result result = {.shape = *subject->shape,
                          .threads = subject->threads,
                          .cold = contest->rotate_bytes > 0,
                          .process_ends = copy_of(&contest->batch_ends)};
  for (int i = 0; i < contest->count; i++) APPEND(&result.speeds, describe_speed(contest, i));
  run_add_result(run, result);
}
