#include "bench/explain/explain.h"

#include <gemmscope.h>

#include "bench/cli/commands.h"
#include "bench/results/document.h"
#include "bench/timing/machine.h"

enum { MOST_GROUPS_EXPLAINED = 10, LOSSES_SHOWN = 4, BAR_WIDTH = 30 };

struct limits explain_limits(const struct call_group *group) {
  gemmscope_machine machine;
  gemmscope_get_machine(&machine);
  const int threads = group->threads < machine.usable_cores ? group->threads : machine.usable_cores;
  return (struct limits){machine_peak_gflops(group->shape.element_bytes),
                         machine_read_bandwidth(compulsory_bytes(&group->shape), threads), 0,
                         machine.usable_cores,
                         group->page_faults > 0 ? machine_page_fault_ns() : 0};
}

static void print_state(FILE *file, const struct profile *profile, const struct call_group *group,
                        int state) {
  const double share = group->state_ns[state] / (group->wall_ns * group->threads);
  fprintf(file, "    %-10s %9s %5.1f%%", profile->states[state],
          duration_label(group->state_ns[state] / group->calls).text, 100 * share);
  if (group->cycles[state] > 0) {
    fprintf(file, "  %9.4g instructions, IPC %.2f", group->instructions[state] / group->calls,
            group->instructions[state] / group->cycles[state]);
  }
  const long bar = lround(share * BAR_WIDTH);
  for (long i = 0; i < bar; i++) fputs(i ? "#" : "  #", file);
  fputc('\n', file);
}

static void print_breakdown(FILE *file, const struct profile *profile,
                            const struct call_group *group) {
  fprintf(file, "  Time:  %d thread%s x %s = %s a call\n", group->threads,
          group->threads == 1 ? "" : "s", duration_label(group->wall_ns / group->calls).text,
          duration_label(group->wall_ns / group->calls * group->threads).text);
  bool printed[MOST_STATES] = {false};
  for (int row = 0; row < profile->state_count; row++) {
    int largest = -1;
    for (int state = 0; state < profile->state_count; state++) {
      if (!printed[state] && (largest < 0 || group->state_ns[state] > group->state_ns[largest]))
        largest = state;
    }
    if (largest < 0 || group->state_ns[largest] == 0) break;
    printed[largest] = true;
    print_state(file, profile, group, largest);
  }
}

static void print_speed(FILE *file, const struct call_group *group, const struct limits *limits,
                        const json_t *result) {
  const double calls_a_ns = group->calls / fmax(group->wall_ns, 1);
  const double gflops = shape_flops(&group->shape) * calls_a_ns;
  const double traffic = compulsory_bytes(&group->shape) * calls_a_ns;
  const double peak = limits->peak_gflops * fmin(group->threads, limits->cores);
  fprintf(file, "  Speed: %.1f GFLOP/s, %.0f%% of the FMA peak (%.1f)", gflops, 100 * gflops / peak,
          peak);
  if (limits->bandwidth > 0) {
    fprintf(file, "; %.1f GB/s, %.0f%% of the bandwidth (%.1f)", traffic,
            100 * traffic / limits->bandwidth, limits->bandwidth);
  }
  fputc('\n', file);
  const char *name;
  const json_t *entry;
  json_object_foreach (json_object_get(result, "libraries"), name, entry) {
    if (number_at(entry, "ratio") > 0)
      fprintf(file, "         %.2fx %s, untraced\n", number_at(entry, "ratio"), name);
  }
}

void explain_group(FILE *file, const struct profile *profile, const struct call_group *group,
                   const struct limits *limits, const json_t *result) {
  fprintf(file, "\n%s: %.0f traced call%s, %s in all", shape_label(&group->shape).text,
          group->all_calls, group->all_calls == 1 ? "" : "s", duration_label(group->all_ns).text);
  if (group->calls == 0) {
    fputs("\n  None was kept whole. Raise GEMMSCOPE_TRACE_MIB, or set RUY_TRACE_FILTER.\n", file);
    return;
  }
  if (group->calls < group->all_calls) fprintf(file, "; %.0f kept whole", group->calls);
  fprintf(file, "\n  Plan:  %s\n", plan_label(group->plan).text);
  print_breakdown(file, profile, group);
  print_speed(file, group, limits, result);
  struct loss losses[MOST_LOSSES];
  const int count = find_losses(profile, group, limits, losses);
  fputs(count ? "  Largest losses, as shares of the cores' time:\n"
              : "  Nothing is wrong: no loss reaches 5%.\n",
        file);
  for (int i = 0; i < count && i < LOSSES_SHOWN; i++) {
    fprintf(file, "  %d. %s, %.0f%%: %s.\n     Try: %s\n", i + 1, losses[i].cause,
            100 * losses[i].share, losses[i].evidence, losses[i].advice);
  }
}

void explain_caveats(FILE *file, const struct profile *profile) {
  const char *counters = text_at(profile->footer, "counters");
  if (strcmp(counters, "on") != 0)
    fprintf(file, "\nInstructions and cycles unavailable: %s\n", counters);
  if (integer_at(profile->footer, "dropped_calls")) {
    fprintf(file, "%lld calls dropped at the trace's memory cap are %s.\n",
            integer_at(profile->footer, "dropped_calls"),
            json_object_get(profile->footer, "shapes") ? "in the totals only" : "not counted here");
  }
}

static void explain_profile(const struct profile *profile) {
  json_auto_t *machine = machine_describe();
  printf("Peak and bandwidth are measured now, on %s with %s kernels.\n", text_at(machine, "cpu"),
         text_at(machine, "isa"));
  const char *traced_isa = text_at(profile->groups[0].plan, "isa");
  if (*traced_isa && strcmp(traced_isa, text_at(machine, "isa")) != 0) {
    printf("The trace used %s kernels, so its speeds do not compare with them.\n", traced_isa);
  }
  double rest_ns = 0;
  for (size_t i = 0; i < profile->count; i++) {
    if (i < MOST_GROUPS_EXPLAINED) {
      const struct limits limits = explain_limits(&profile->groups[i]);
      explain_group(stdout, profile, &profile->groups[i], &limits, NULL);
    } else {
      rest_ns += profile->groups[i].all_ns;
    }
  }
  if (profile->count > MOST_GROUPS_EXPLAINED) {
    printf("\n%zu more shapes took %s in all.\n", profile->count - MOST_GROUPS_EXPLAINED,
           duration_label(rest_ns).text);
  }
  const json_t *others = json_object_get(profile->footer, "other_shapes");
  if (integer_at(others, "calls")) {
    printf("%lld calls of shapes too many to list took %s.\n", integer_at(others, "calls"),
           duration_label(number_at(others, "total_ns")).text);
  }
  explain_caveats(stdout, profile);
}

int command_explain(const struct options *options) {
  struct profile profile = {0};
  const bool loaded = options->argument_count == 1
                          ? profile_load(options->arguments[0], &profile)
                          : fail("explain takes one file: bench explain TRACE.json");
  if (loaded) explain_profile(&profile);
  profile_free(&profile);
  return loaded ? 0 : EXIT_TROUBLE;
}
