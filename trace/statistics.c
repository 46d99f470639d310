#include "trace/statistics.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// Chan, Golub and LeVeque's pairwise update.
void running_merge(struct running *into, const struct running *from) {
  if (from->count == 0) return;
  if (into->count == 0 || from->min < into->min) into->min = from->min;
  if (into->count == 0 || from->max > into->max) into->max = from->max;
  const double gap = from->mean - into->mean;
  const double share = (double)from->count / (double)(into->count + from->count);
  into->squares += from->squares + gap * gap * (double)into->count * share;
  into->mean += gap * share;
  into->count += from->count;
  into->total += from->total;
}

double running_deviation(const struct running *running) {
  return running->count > 1 ? sqrt(running->squares / (double)(running->count - 1)) : 0;
}

void statistics_add_spans(struct statistics *statistics, const struct trace_thread *thread,
                          int64_t start_ns) {
  for (int32_t i = 0; i < thread->span_count; i++) {
    const struct trace_span *span = &thread->spans[i];
    running_add(&statistics->states[span->state], span->end_ns - start_ns);
    start_ns = span->end_ns;
    if (span->counts.cycles > 0) {
      running_add(&statistics->instructions[span->state], span->counts.instructions);
      running_add(&statistics->cycles[span->state], span->counts.cycles);
    }
  }
}

void statistics_merge(struct statistics *into, const struct statistics *from) {
  for (int state = 0; state < STATE_COUNT; state++) {
    running_merge(&into->states[state], &from->states[state]);
    running_merge(&into->instructions[state], &from->instructions[state]);
    running_merge(&into->cycles[state], &from->cycles[state]);
  }
  for (int i = 0; i < MEASURE_COUNT; i++) running_merge(&into->measures[i], &from->measures[i]);
}

static int by_total_time(const void *a, const void *b) {
  const int64_t first = ((const struct shape_row *)a)->wall_ns.total;
  const int64_t second = ((const struct shape_row *)b)->wall_ns.total;
  return (first < second) - (first > second);
}

static uint16_t *slot_for(struct shape_table *table, const struct call *shape, int threads) {
  for (uint64_t at = call_hash(shape);; at++) {
    uint16_t *slot = &table->slots[at % SHAPE_TABLE_SLOTS];
    if (!*slot) return slot;
    const struct shape_row *row = &table->rows[*slot - 1];
    if (row->threads == threads && call_equal(&row->shape, shape)) return slot;
  }
}

static void give_up_cheaper_half(struct shape_table *table) {
  qsort(table->rows, (size_t)table->count, sizeof *table->rows, by_total_time);
  while (table->count > SHAPE_TABLE_MAX_SHAPES / 2) {
    running_merge(&table->others, &table->rows[--table->count].wall_ns);
  }
  memset(table->slots, 0, sizeof table->slots);
  for (int i = 0; i < table->count; i++) {
    *slot_for(table, &table->rows[i].shape, table->rows[i].threads) = (uint16_t)(i + 1);
  }
}

struct shape_row *shape_table_add(struct shape_table *table, const struct trace_call *call) {
  uint16_t *slot = slot_for(table, &call->shape, call->plan.threads);
  if (!*slot && table->count == SHAPE_TABLE_MAX_SHAPES) {
    give_up_cheaper_half(table);
    slot = slot_for(table, &call->shape, call->plan.threads);
  }
  if (!*slot) {
    table->rows[table->count] =
        (struct shape_row){.shape = call->shape, .threads = call->plan.threads};
    *slot = (uint16_t)++table->count;
  }
  struct shape_row *row = &table->rows[*slot - 1];
  running_add(&row->wall_ns, call->wall_ns);
  return row;
}

void shape_table_clear(struct shape_table *table) {
  if (table->count) memset(table, 0, offsetof(struct shape_table, rows));
}

struct shape_row *shape_table_sorted(const struct shape_table *table) {
  const size_t count = (size_t)table->count;
  struct shape_row *rows = calloc(count + 1, sizeof *rows);
  if (rows)
    qsort(memcpy(rows, table->rows, count * sizeof *rows), count, sizeof *rows, by_total_time);
  return rows;
}
