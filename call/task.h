// A call with its data, and with the values that do not affect its speed: what any of the API's or
// BLAS's argument lists comes down to. Nothing in it has been checked.
#ifndef CALL_TASK_H
#define CALL_TASK_H

#include "call/product.h"

struct task {
  struct call call;
  const void *lhs, *rhs;
  void *dst;
  double alpha, beta;  // their real parts
  struct refinements refinements;
  struct batch batch;
  const struct operand *prepacked[SIDES];  // in place of that matrix; null for none
};

#endif
