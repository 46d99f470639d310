#include "bench/explain/explain.h"

#include <inttypes.h>

enum { MOST_GROUPS_EXPLAINED = 10, LOSSES_SHOWN = 4, BAR_WIDTH = 30 };

struct limits explain_limits(const struct call_group *group) {
  const int cores = machine_usable_cores();
  const int threads = (int)fmax(fmin(group->plan.threads, cores), 1);
  return (struct limits){
      .peak_gflops = machine_peak_gflops(group->shape.call.type),
      .bandwidth = machine_read_bandwidth(compulsory_bytes(&group->shape.call), threads),
      .cores = cores,
      .page_fault_ns = group->page_faults > 0 ? machine_page_fault_ns() : 0};
}

static void print_state(FILE *file, const struct call_group *group, enum state state) {
  const double share = group->state_ns[state] / (group->wall_ns * group->plan.threads);
  fprintf(file, "    %-10s %9s %5.1f%%", state_styles[state].name,
          duration_label(group->state_ns[state] / group->calls).text, 100 * share);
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

static void print_breakdown(FILE *file, const struct call_group *group) {
  const double call_ns = group->wall_ns / group->calls;
  fprintf(file, "  Time:  %s x %s = %s a call\n", count_label(group->plan.threads, "thread").text,
          duration_label(call_ns).text, duration_label(call_ns * group->plan.threads).text);
  enum state order[STATE_COUNT];
  for (enum state state = 0; state < STATE_COUNT; state++) order[state] = state;
  qsort_r(order, STATE_COUNT, sizeof *order, by_time_in_state, (void *)group);
  for (int i = 0; i < STATE_COUNT && group->state_ns[order[i]] > 0; i++)
    print_state(file, group, order[i]);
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

void explain_group(FILE *file, const struct call_group *group, const struct limits *limits,
                   const struct texts *comparisons) {
  fprintf(file, "\n%s: %s, %s in all", shape_label(&group->shape).text,
          count_label(round(group->all_calls), "traced call").text,
          duration_label(group->all_ns).text);
  if (group->calls == 0) {
    fputs("\n  None was kept whole. Raise GEMMSCOPE_TRACE_MIB, or set RUY_TRACE_FILTER.\n", file);
    return;
  }
  if (group->calls < group->all_calls) fprintf(file, "; %.0f kept whole", group->calls);
  fprintf(file, "\n  Plan:  %s\n", plan_label(&group->plan).text);
  print_breakdown(file, group);
  print_speed(file, group, limits);
  for (size_t i = 0; comparisons && i < comparisons->count; i++)
    fprintf(file, "         %s\n", comparisons->items[i]);
  struct loss losses[CAUSE_COUNT];
  const int count = find_losses(group, limits, losses);
  fputs(count ? "  Largest losses, as shares of the cores' time:\n"
              : "  Nothing is wrong: no loss reaches 5%.\n",
        file);
  for (int i = 0; i < count && i < LOSSES_SHOWN; i++) {
    fprintf(file, "  %d. %s, %.0f%%: %s.\n     Try: %s\n", i + 1, cause_names[losses[i].cause],
            100 * losses[i].share, losses[i].evidence, losses[i].advice);
  }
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
  double rest_ns = 0;
  FOR_EACH (group, *profile) {
    if (group < profile->items + MOST_GROUPS_EXPLAINED) {
      const struct limits limits = explain_limits(group);
      explain_group(file, group, &limits, NULL);
    } else {
      rest_ns += group->all_ns;
    }
  }
  if (profile->count > MOST_GROUPS_EXPLAINED) {
    fprintf(file, "\n%zu more shapes took %s in all.\n", profile->count - MOST_GROUPS_EXPLAINED,
            duration_label(rest_ns).text);
  }
  if (profile->unlisted_calls > 0) {
    fprintf(file, "%.0f calls of shapes too many to list took %s.\n", profile->unlisted_calls,
            duration_label(profile->unlisted_ns).text);
  }
  explain_caveats(file, profile);
}
