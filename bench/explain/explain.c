#include "bench/explain/explain.h"

#include <inttypes.h>

#include "bench/formats/explanation_text.h"

enum { GROUPS_SHOWN = 5, BAR_WIDTH = 30 };

struct limits explain_limits(enum element_type type, double bytes, int threads, struct unit unit) {
  const int cores = machine_usable_cores();
  return (struct limits){
      .peak_gflops = machine_peak_gflops(type),
      .bandwidth = machine_read_bandwidth(bytes, (int)fmax(fmin(threads, cores), 1)),
      .cores = cores,
      .page_fault_ns = machine_page_fault_ns(),
      .unit = unit};
}

const char *bench_command(const struct shape *shape, int threads, const char *options) {
  const struct call *call = &shape->call;
  return keep_format(
      "bench --rows %" PRId64 " --depth %" PRId64 " --cols %" PRId64 "%s --threads %d %s",
      call->rows, call->depth, call->cols, shape_options(shape).text, threads, options);
}

static void print_state(FILE *file, const struct call_group *group, enum state state,
                        struct unit unit) {
  const double share = group->state_ns[state] / (group->wall_ns * group->plan.threads);
  fprintf(file, "    %-18s %9s %5.1f%%", state_styles[state].name,
          time_label(unit, share * group->wall_ns / group->calls).text, 100 * share);
  if (group->cycles[state] > 0) {
    fprintf(file, "  %9.4g instructions, IPC %.2f", group->instructions[state] / group->calls,
            group->instructions[state] / group->cycles[state]);
  }
  const long bar = lround(share * BAR_WIDTH);
  for (long i = 0; i < bar; i++) fputs(i ? "#" : "  #", file);
  fputc('\n', file);
}

static int by_time_in_state(const void *a, const void *b, void *group) {
  const double *state_ns = ((const struct call_group *)group)->state_ns;
  return compare_numbers(state_ns[*(const enum state *)b], state_ns[*(const enum state *)a]);
}

void explain_states(FILE *file, const struct call_group *group, struct unit unit) {
  fprintf(file, "  Plan:  %s\n", plan_label(&group->plan).text);
  fprintf(file, "  Time:  %s for %s a traced call, of which\n",
          count_label(group->plan.threads, "thread").text,
          time_label(unit, group->wall_ns / group->calls).text);
  enum state order[STATE_COUNT];
  for (enum state state = 0; state < STATE_COUNT; state++) order[state] = state;
  qsort_r(order, STATE_COUNT, sizeof *order, by_time_in_state, (void *)group);
  for (int i = 0; i < STATE_COUNT && group->state_ns[order[i]] > 0; i++)
    print_state(file, group, order[i], unit);
}

static void print_speed(FILE *file, const struct call_group *group, const struct limits *limits) {
  const double calls_a_ns = group->calls / fmax(group->wall_ns, 1);
  const double gflops = call_operations(&group->shape.call) * calls_a_ns;
  const double traffic = compulsory_bytes(&group->shape.call) * calls_a_ns;
  const double peak = limits->peak_gflops * fmin(group->plan.threads, limits->cores);
  fprintf(file, "  Speed: %.1f GFLOP/s, %.0f%% of the FMA peak (%.1f)", gflops, 100 * gflops / peak,
          peak);
  if (limits->bandwidth > 0) {
    fprintf(file, "; %.1f GB/s, %.0f%% of the bandwidth (%.1f)", traffic,
            100 * traffic / limits->bandwidth, limits->bandwidth);
  }
  fputc('\n', file);
}

static struct limits limits_of(const struct call_group *group) {
  const struct call *call = &group->shape.call;
  return explain_limits(call->type, compulsory_bytes(call), group->plan.threads,
                        unit_for(group->wall_ns / group->calls));
}

static void print_losses(FILE *file, const char *title, const struct losses *losses, bool advises) {
  struct cause_record records[CAUSE_COUNT];
  for (size_t i = 0; i < losses->count; i++) {
    const struct loss *loss = &losses->items[i];
    const struct cause_style *style = &cause_styles[loss->cause];
    records[i] = (struct cause_record){style->name, loss->evidence,
                                       advises ? style->untested_advice : "", loss->share};
  }
  print_causes(file, title, records, losses->count, "Try (untested)");
}

// A trace has only the kind of a beta, and each matrix's own alignment.
static const char *command_to_test(const struct call_group *group) {
  enum { MALLOCS_OFFSET_BYTES = 16 };
  struct shape shape = group->shape;
  if (isnan(shape.call.beta)) shape.call.beta = 0.5;
  for (enum side m = LHS; m < MATRICES; m++) {
    if (2 * group->misaligned_ns[m] > group->wall_ns)
      shape.offset = MALLOCS_OFFSET_BYTES / call_bytes(&shape.call, LHS);
  }
  return bench_command(&shape, (int)fmax(group->plan.threads_allowed, group->plan.threads),
                       "--explain");
}

static void explain_group(FILE *file, const struct call_group *group) {
  const struct unit unit =
      unit_for(group->calls > 0 ? group->wall_ns / group->calls : group->all_ns);
  fprintf(file, "\n%s: %s, %s in all", shape_label(&group->shape).text,
          count_label(round(group->all_calls), "traced call").text,
          time_label(unit, group->all_ns).text);
  if (group->calls == 0) {
    fputs("\n  None was kept whole. Raise GEMMSCOPE_TRACE_MIB, or set RUY_TRACE_FILTER.\n", file);
    return;
  }
  if (group->calls < group->all_calls) fprintf(file, "; %.0f kept whole", group->calls);
  fputc('\n', file);
  const struct limits limits = limits_of(group);
  explain_states(file, group, unit);
  print_speed(file, group, &limits);
  struct losses losses;
  find_traced_losses(group, &limits, &losses);
  print_losses(file, "Largest losses", &losses, true);
  if (losses.count) fprintf(file, "  To time changes to this call: %s\n", command_to_test(group));
}

struct program_loss {
  enum cause cause;
  double lost_ns, most_ns;
  const struct call_group *worst;
};

static int largest_first(const void *a, const void *b) {
  return compare_numbers(((const struct program_loss *)b)->lost_ns,
                         ((const struct program_loss *)a)->lost_ns);
}

// Each shape's shares are weighted by its time.
static void add_up_losses(const struct profile *profile, struct program_loss totals[CAUSE_COUNT]) {
  for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
    totals[cause] = (struct program_loss){.cause = cause};
  FOR_EACH (group, *profile) {
    if (group->calls == 0) continue;
    const struct limits limits = limits_of(group);
    struct losses losses;
    find_traced_losses(group, &limits, &losses);
    for (const struct loss *loss = losses.items; loss < losses.items + losses.count; loss++) {
      struct program_loss *total = &totals[loss->cause];
      const double lost_ns = loss->share * group->all_ns;
      total->lost_ns += lost_ns;
      if (lost_ns > total->most_ns) total->worst = group;
      total->most_ns = fmax(total->most_ns, lost_ns);
    }
  }
  qsort(totals, CAUSE_COUNT, sizeof *totals, largest_first);
}

static void explain_program(FILE *file, const struct profile *profile) {
  static const double smallest_share = 0.02;
  double all_ns = profile->unlisted_ns;
  double calls = profile->unlisted_calls;
  FOR_EACH (group, *profile) {
    all_ns += group->all_ns;
    calls += group->all_calls;
  }
  const struct unit unit = unit_for(all_ns);
  fprintf(file, "\nThe whole program: %s of %s, %s in all\n",
          count_label(round(calls), "call").text, count_label((double)profile->count, "shape").text,
          time_label(unit, all_ns).text);
  struct program_loss totals[CAUSE_COUNT];
  add_up_losses(profile, totals);
  struct losses losses = {.count = 0};
  for (const struct program_loss *total = totals;
       total < totals + CAUSE_COUNT && total->lost_ns > smallest_share * all_ns; total++) {
    struct loss *loss = &losses.items[losses.count++];
    *loss = (struct loss){.cause = total->cause, .share = total->lost_ns / all_ns};
    snprintf(loss->evidence, sizeof loss->evidence, "%.40s, of which %.0f%% in %.159s",
             time_label(unit, total->lost_ns).text, 100 * total->most_ns / total->lost_ns,
             shape_label(&total->worst->shape).text);
  }
  print_losses(file, "Largest losses", &losses, false);
}

void explain_caveats(FILE *file, const struct profile *profile) {
  if (strcmp(profile->counters, "on") != 0)
    fprintf(file, "\nInstructions and cycles unavailable: %s\n", profile->counters);
  if (profile->dropped_calls) {
    fprintf(file, "%" PRId64 " calls dropped at the trace's memory cap are %s.\n",
            profile->dropped_calls,
            profile->has_totals ? "in the totals only" : "not counted here");
  }
}

void explain_profile(FILE *file, const struct profile *profile) {
  const struct machine machine = machine_describe();
  fprintf(file, "Peak and bandwidth are measured now, on %s with %s kernels.\n", machine.cpu,
          machine.isa);
  const char *traced_isa = profile->items[0].plan.isa;
  if (traced_isa && traced_isa != machine.isa) {
    fprintf(file, "The trace used %s kernels, so its speeds do not compare with them.\n",
            traced_isa);
  }
  if (profile->count > 1) explain_program(file, profile);
  double rest_ns = 0;
  FOR_EACH (group, *profile) {
    if (group < profile->items + GROUPS_SHOWN) {
      explain_group(file, group);
    } else {
      rest_ns += group->all_ns;
    }
  }
  if (profile->count > GROUPS_SHOWN) {
    fprintf(file, "\n%zu more shapes took %s in all.\n", profile->count - GROUPS_SHOWN,
            duration_label(rest_ns).text);
  }
  if (profile->unlisted_calls > 0) {
    fprintf(file, "%.0f calls of shapes too many to list took %s.\n", profile->unlisted_calls,
            duration_label(profile->unlisted_ns).text);
  }
  explain_caveats(file, profile);
}
