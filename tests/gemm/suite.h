// Runs tests once for each type that the instruction set named on the command line has kernels for.
#ifndef TESTS_GEMM_SUITE_H
#define TESTS_GEMM_SUITE_H

#include "gemm/settings.h"
#include "tests/support/check.h"
#include "tests/support/observe.h"

extern enum element_type type;
extern struct target usual[TYPE_COUNT];
extern int effort;  // percent of the full number of random cases

// Arguments: the instruction set, and the effort. Returns the status to exit with.
int run_for_each_type(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

// Between them, these reach every strategy with ragged edges.
enum { VARIED = 4 * 13 };
struct sample varied(int index);

// A random gemv, syrk, batch or prepacked product, as far as the type has those.
struct sample random_routine(uint64_t *seed, int64_t largest, double most_work);

// These run the sample, which is open. The caller frees the copy.
void *copy_of_result(const struct sample *s);
void assert_result_is(const struct sample *s, const void *expected);

#endif
