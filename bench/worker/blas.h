// A call in BLAS's terms.
#ifndef BENCH_WORKER_BLAS_H
#define BENCH_WORKER_BLAS_H

#include "bench/worker/library.h"
#include "call/blas_routines.h"

// As dst's type stores it.
union stored_scalar {
  float f32;
  double f64;
  double _Complex any;
};

struct blas_terms {
  struct call c;
  int layout, trans[SIDES];
  union stored_scalar alpha, beta;
};

static inline struct blas_terms blas_terms_of(const struct call *call) {
  struct blas_terms terms = {*call, call->row_major ? BLAS_ROW_MAJOR : BLAS_COL_MAJOR};
  for (enum side side = LHS; side < SIDES; side++)
    terms.trans[side] = blas_flag_of_letter(call_trans_label(call).text[side]);
  const struct number_format *format =
      type_is_narrow(call->type) ? &number_formats[NUMBER_F32] : type_format(call->type, DST);
  format->store(&terms.alpha, 0, call->alpha);
  format->store(&terms.beta, 0, call->beta);
  return terms;
}

#endif
