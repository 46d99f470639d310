// Tells what phase an instruction belongs to from the loop around it, with no need of symbols.
#ifndef BENCH_SCOPE_LOOPS_H
#define BENCH_SCOPE_LOOPS_H

#include "bench/scope/instructions.h"
#include "bench/scope/phases.h"

// The instructions that have been reached so far. All zeros but for the code is an empty one.
struct flow {
  const struct code *code;
  struct node *items;
  size_t count;
  struct index index;
  size_t searches;
};

// Ask in rising order: the end of a kernel that has no loop is known by what came before it.
enum phase flow_phase_at(struct flow *flow, uint64_t address);

void flow_free(struct flow *flow);

#endif
