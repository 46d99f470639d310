// The scope's pure parts: phases from instructions and from names, and folding.
#include "bench/scope/fold.h"
#include "bench/scope/loops.h"
#include "bench/scope/symbols.h"
#include "tests/support/check.h"

// x86-64 instructions. JUMP_BACK(n) is a jne to n bytes before itself.
#define LOAD 0xc5, 0xfc, 0x10, 0x07       // vmovups (%rdi), %ymm0
#define STORE 0xc5, 0xfc, 0x11, 0x06      // vmovups %ymm0, (%rsi)
#define SCALE 0xc5, 0xfc, 0x59, 0xc1      // vmulps %ymm1, %ymm0, %ymm0
#define FMA 0xc4, 0xe2, 0x7d, 0xb8, 0xd1  // vfmadd231ps %ymm1, %ymm0, %ymm2
#define STEP 0x48, 0x83, 0xc7, 0x20       // add $32, %rdi
#define PREFETCH 0x0f, 0x18, 0x0f         // prefetcht0 (%rdi)
#define POLL 0x83, 0x3f, 0x00             // cmpl $0, (%rdi)
#define PAUSE 0xf3, 0x90
#define SYSTEM_CALL 0x0f, 0x05
#define COPY_STRING 0xf3, 0xa4  // rep movsb
#define RETURN 0xc3
#define JUMP_BACK(n) 0x75, 0x100 - (n)-2

#define CODE(...) \
  (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]) { __VA_ARGS__ }

// The code straddles two pages, and the samples are taken at `first` and then at `offset`.
static enum phase phase_after(const uint8_t *bytes, size_t count, uint64_t first, uint64_t offset) {
  enum { START = 2 * CODE_PAGE_BYTES - 6 };
  struct code_page pages[2] = {{.address = CODE_PAGE_BYTES},
                               {.address = 2 * (uint64_t)CODE_PAGE_BYTES}};
  for (size_t i = 0; i < count; i++)
    pages[(START + i) / CODE_PAGE_BYTES - 1].bytes[(START + i) % CODE_PAGE_BYTES] = bytes[i];
  struct code code = code_of(pages, 2);
  struct flow flow = {.code = &code};
  flow_phase_at(&flow, START + first);
  const enum phase phase = flow_phase_at(&flow, START + offset);
  flow_free(&flow);
  index_free(&code.page_index);
  return phase;
}

static enum phase phase_at(const uint8_t *bytes, size_t count, uint64_t offset) {
  return phase_after(bytes, count, offset, offset);
}

TEST(a_loop_has_the_phase_of_what_it_does) {
  assert_int_equal(phase_at(CODE(LOAD, FMA, STEP, JUMP_BACK(13), RETURN), 9), PHASE_KERNEL);
  assert_int_equal(phase_at(CODE(LOAD, STORE, STEP, JUMP_BACK(12), RETURN), 8), PHASE_PACKING);
  assert_int_equal(phase_at(CODE(LOAD, SCALE, STORE, JUMP_BACK(12), RETURN), 4), PHASE_PACKING);
  assert_int_equal(phase_at(CODE(PAUSE, POLL, JUMP_BACK(5), RETURN), 2), PHASE_WAITING);
  assert_int_equal(phase_at(CODE(POLL, JUMP_BACK(3), RETURN), 0), PHASE_WAITING);
  assert_int_equal(phase_at(CODE(PREFETCH, STEP, JUMP_BACK(7), RETURN), 0), PHASE_OTHER);
  assert_int_equal(phase_at(CODE(STORE, STEP, JUMP_BACK(8), RETURN), 0), PHASE_OTHER);
}

TEST(the_innermost_loop_counts) {
#define COPY_THEN_MULTIPLY \
  CODE(LOAD, STORE, JUMP_BACK(8), FMA, JUMP_BACK(5), STORE, JUMP_BACK(21), RETURN)
  assert_int_equal(phase_at(COPY_THEN_MULTIPLY, 4), PHASE_PACKING);
  assert_int_equal(phase_at(COPY_THEN_MULTIPLY, 10), PHASE_KERNEL);
  assert_int_equal(phase_at(COPY_THEN_MULTIPLY, 17), PHASE_KERNEL);
}

TEST(code_with_no_loop_has_a_phase_too) {
  assert_int_equal(phase_at(CODE(SYSTEM_CALL, RETURN), 0), PHASE_WAITING);
  assert_int_equal(phase_at(CODE(SYSTEM_CALL, RETURN), 2), PHASE_WAITING);
  assert_int_equal(phase_at(CODE(COPY_STRING, RETURN), 0), PHASE_PACKING);
  assert_int_equal(phase_after(CODE(LOAD, FMA, STORE, RETURN), 0, 9), PHASE_KERNEL);
  assert_int_equal(phase_at(CODE(STEP, RETURN), 0), PHASE_OTHER);
  assert_int_equal(phase_at(CODE(RETURN), 3 * (uint64_t)CODE_PAGE_BYTES), PHASE_OTHER);
}

TEST(any_bytes_get_some_phase) {
  uint64_t seed = 1;
  for (int i = 0; i < 200; i++) {
    uint8_t bytes[1000];
    for (size_t at = 0; at < sizeof bytes; at++) bytes[at] = (uint8_t)draw_below(&seed, 256);
    assert_true(phase_at(bytes, sizeof bytes, (uint64_t)draw_below(&seed, 1000)) < PHASE_COUNT);
  }
}

TEST(names_decide_only_what_was_not_decoded_or_misleads) {
  assert_int_equal(phase_of_name("sgemm_kernel_NEOVERSEN1", PHASE_COUNT), PHASE_KERNEL);
  assert_int_equal(phase_of_name("sgemm_incopy_NEOVERSEN1", PHASE_COUNT), PHASE_PACKING);
  assert_int_equal(phase_of_name("gomp_barrier_wait_end", PHASE_COUNT), PHASE_WAITING);
  assert_int_equal(phase_of_name("", PHASE_COUNT), PHASE_OTHER);
  assert_int_equal(phase_of_name("sgemm_small_kernel_tn", PHASE_PACKING), PHASE_PACKING);
  assert_int_equal(phase_of_name("sgemm_beta_HASWELL", PHASE_PACKING), PHASE_OTHER);
}

enum { A_THREAD = 3000, THREADS = 3 };

// Thread 0 packs for a quarter and multiplies, thread 1 waits for half, and thread 2 only waits.
// Every signal comes late by the same time.
static struct scope fold_threads(size_t samples_a_thread) {
  static struct seen seen[THREADS * A_THREAD];
  uint64_t seed = 2;
  for (size_t i = 0; i < THREADS * samples_a_thread; i++) {
    const int thread = (int)(i % THREADS);
    const int64_t at_ns = draw_below(&seed, 100000);
    const enum phase first = thread == 0 ? PHASE_PACKING : PHASE_WAITING;
    const int64_t first_ns = thread == 0 ? 25000 : thread == 1 ? 50000 : 100000;
    seen[i] = (struct seen){{.since_call_ns = at_ns + 30000, .thread = thread, .cpu = thread},
                            at_ns < first_ns ? first : PHASE_KERNEL};
  }
  struct scope scope = {.problem = "", .in_order = true};
  fold_samples(seen, THREADS * samples_a_thread, &scope);
  return scope;
}

TEST(folding_keeps_shares_and_order_and_drops_idle_threads) {
  const struct scope scope = fold_threads(A_THREAD);
  assert_int_equal(scope.threads, 2);
  assert_false(scope.on_one_cpu);
  assert_true(fabs(scope.shares[PHASE_PACKING] - 0.125) < 0.02);
  assert_true(fabs(scope.shares[PHASE_WAITING] - 0.25) < 0.02);
  const struct stretch *first = &scope.timeline.items[0];
  assert_true(first->shares[PHASE_PACKING] == 1 && fabs(first->end - 0.25) < 0.03);
  assert_true(fabs(scope.timeline.items[scope.timeline.count - 1].end - 1) < 1e-9);
  free(scope.timeline.items);
}

TEST(too_few_samples_give_no_shares) {
  for (size_t count = 0; count < 200; count += 99) {
    const struct scope scope = fold_threads(count);
    assert_non_null(strstr(scope.problem, "too few samples"));
    free(scope.timeline.items);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_has_the_phase_of_what_it_does),
      cmocka_unit_test(the_innermost_loop_counts),
      cmocka_unit_test(code_with_no_loop_has_a_phase_too),
      cmocka_unit_test(any_bytes_get_some_phase),
      cmocka_unit_test(names_decide_only_what_was_not_decoded_or_misleads),
      cmocka_unit_test(folding_keeps_shares_and_order_and_drops_idle_threads),
      cmocka_unit_test(too_few_samples_give_no_shares),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
