// bench try's table, and its file.
#include "bench/formats/formats.h"
#include "bench/formats/json.h"

enum { SCHEMA = 1 };

static double median_ns(const struct candidate *c) {
  return median_of(c->wall_ns.items, c->wall_ns.count);
}

static void print_row(FILE *file, int width, const struct candidate *c, bool is_as_is) {
  fprintf(file, "%-*s", width, c->name);
  if (!candidate_is_timed(c)) {
    fprintf(file, "  %s%s\n",
            c->declined  ? "declined: "
            : c->failure ? "failed: it "
                         : "not timed",
            c->declined  ? c->declined
            : c->failure ? c->failure
                         : "");
    return;
  }
  const struct label speedup = make_label("%.2fx (%.2f-%.2f) %s", c->speedup.value, c->speedup.low,
                                          c->speedup.high, finding_names[c->finding]);
  fprintf(file, " %9s  %-32s %11s  %s\n", duration_label(median_ns(c)).text,
          is_as_is ? "" : speedup.text,
          c->products_ns > 0 ? duration_label(c->products_ns).text : "-", c->reached_by);
}

void write_trial_text(FILE *file, const void *content) {
  const struct trial *trial = content;
  const struct candidate *end = trial->candidates + trial->count;
  int width = 0;
  for (const struct candidate *c = trial->candidates; c < end; c++) {
    if (*c->description) fprintf(file, "%s: %s\n", c->name, c->description);
    if ((int)strlen(c->name) > width) width = (int)strlen(c->name);
  }
  fprintf(file, "\n%-*s %9s  %-32s %11s  reached by\n", width, "", "time", "speed-up (interval)",
          "in products");
  for (const struct candidate *c = trial->candidates; c < end; c++)
    print_row(file, width, c, c == trial->candidates);
  if (trial->rounds) {
    fprintf(file, "Medians of %s of each%s.\n", count_label((double)trial->rounds, "run").text,
            trial->is_settled ? "" : "; more, by --runs or --budget, would narrow the intervals");
  }
  fprintf(file, "\n%s\n", trial_verdict(trial));
  const struct candidate *winner = trial_winner(trial);
  if (winner) fprintf(file, "  %s\n", winner->line);
  for (const struct candidate *c = trial->candidates + 1; c < end; c++) {
    if (c != winner && candidate_is_timed(c))
      fprintf(file, "\nTo run it with %s:\n  %s\n", c->name, c->line);
  }
}

static json_t *candidate_to_json(const struct candidate *c, bool is_as_is) {
#define FIELD(key, name) OPTIONAL(struct candidate, key, name)
  static const struct member members[] = {FIELD("version", description),
                                          FIELD("declined", declined),
                                          FIELD("error", failure),
                                          FIELD("last_output", last_output),
                                          FIELD("line", line),
                                          FIELD("reached_by", reached_by),
                                          FIELD("products_ns", products_ns),
                                          FIELD("samples_ns", wall_ns),
                                          {NULL}};
  static const struct member speedup_members[] = {FIELD("speedup", speedup.value),
                                                  FIELD("speedup_low", speedup.low),
                                                  FIELD("speedup_high", speedup.high),
                                                  FIELD("confidence", speedup.confidence),
                                                  {NULL}};
  json_t *json = json_object();
  members_to_json(json, members, c);
  if (c->wall_ns.count) json_object_set_new(json, "time_ns", json_real(median_ns(c)));
  if (is_as_is || !candidate_is_timed(c)) return json;
  members_to_json(json, speedup_members, c);
  json_object_set_new(json, "verdict", json_string(finding_names[c->finding]));
  return json;
}

void write_trial_file(FILE *file, const void *content) {
  const struct trial *trial = content;
  json_t *libraries = json_object();
  for (size_t i = 1; i < trial->count; i++)
    json_object_set_new(libraries, trial->candidates[i].name,
                        candidate_to_json(&trial->candidates[i], false));
  json_auto_t *json = json_pack(
      "{si so so si so so}", "try_schema", SCHEMA, "command", text_to_json(trial->command),
      "verdict", text_to_json(trial_verdict(trial)), "runs", (int)trial->rounds, "as_is",
      candidate_to_json(trial->candidates, true), "libraries", libraries);
  json_write_by_lines(file, json);
}
