"""bench on every type and routine, on batches and on prepacked operands."""

import csv
from pathlib import Path

from tests.support.harness import QUICK, Case, load

TYPES = "f32,f64,cf32,cf64,bf16,f16,i8,u8,i8u8,u8i8"
SIZES = "--rows 37 --depth 21 --cols 5 --threads 1"

SLOPPY = """
#include <complex.h>
void cblas_ssyrk(int layout, int uplo, int trans, int n, int k, float alpha, const float *a,
                 int lda, float beta, float *c, int ldc) {
  for (int i = 0; i < n * n; i++) {  // both triangles
    c[i] = 0;
    for (int d = 0; d < k; d++) c[i] += a[i % n + d * lda] * a[i / n + d * lda];
  }
}
void cblas_cgemm(int layout, int ta, int tb, int m, int n, int k, const void *alpha,
                 const float complex *a, int lda, const float complex *b, int ldb, const void *beta,
                 float complex *c, int ldc) {
  for (int i = 0; i < m * n; i++) {  // never conjugates
    c[i] = 0;
    for (int d = 0; d < k; d++) c[i] += a[d + i % m * lda] * b[d + i / m * ldb];
  }
}
void cblas_gemm_s8u8s32(int layout, int ta, int tb, int offset, int m, int n, int k, float alpha,
                        const signed char *a, int lda, char oa, const unsigned char *b, int ldb,
                        char ob, float beta, int *c, int ldc, const int *oc) {
  for (int i = 0; i < m * n; i++) {  // takes B as signed
    c[i] = 0;
    for (int d = 0; d < k; d++) c[i] += a[i % m + d * lda] * (signed char)b[d + i / m * ldb];
  }
}
"""


class Routines(Case):
    def results(self, options):
        self.bench(f"{options} {QUICK} --json r.json")
        return load("r.json")["results"]

    def listed(self, options):
        return list(csv.DictReader(self.bench(f"{options} --list").stdout.splitlines()))

    def assert_timed(self, results, library, count):
        self.assertEqual(sum("gflops" in r["libraries"][library] for r in results), count)

    def test_every_type_is_checked_and_timed_plain_batched_and_prepacked(self):
        results = self.results(f"{SIZES} --type {TYPES} --trans CN --batch 3 --prepack none,b")
        self.assert_timed(results, "gemmscope", 20)
        self.assert_timed(results, "openblas", 8)
        self.assertEqual({r["trans"] for r in results}, {"TN", "CN"})
        self.assertEqual(set(load("r.json")["machine"]["peak_gflops"]), set(TYPES.split(",")))

    def test_gemv_and_syrk_are_checked_and_timed_and_read_back(self):
        options = "--rows 37 --depth 21 --threads 1 --trans NN,TN --layout col,row --beta 1"
        results = self.results(f"{options} --routine gemv --ldb 2 --ldc 3")
        results += self.results(f"{options} --routine syrk --triangle lower,upper --csv r.csv")
        for library in ("gemmscope", "openblas"):
            self.assert_timed(results, library, 12)
        self.assertIn("37x21x37 f32 TN row syrk upper", self.bench("report r.json").stdout)
        self.assertEqual(len(self.listed("--shapes r.csv")), 8)

    def test_a_library_that_is_wrong_in_the_new_ways_is_caught(self):
        Path("sloppy.c").write_text(SLOPPY)
        for options, status, expected in (
            ("--type cf32 --trans TN", 0, "GFLOP/s"),
            ("--type cf32 --trans CN", 1, "wrong result"),
            ("--routine syrk", 1, "it wrote outside C"),
            ("--type i8u8", 1, "wrong result"),
            ("--routine gemv", 2, "has no f32 gemv"),
        ):
            command = f"--subject mine=sloppy.c --vs none {SIZES} {QUICK} {options}"
            done = self.bench(command, status=status)
            self.assertIn(expected, done.stdout + done.stderr, options)

    def test_the_random_suite_takes_every_routine_and_type(self):
        rows = self.listed(f"--suite random --type {TYPES} --routine gemm,gemv,syrk --batch 1,9")
        kinds = {(r["type"], r["routine"], r["batch"]) for r in rows}
        self.assertEqual(len(kinds), 10 * 3 * 2)
        self.assertEqual({r["cols"] for r in rows if r["routine"] == "gemv"}, {"1"})
        self.assertEqual({r["triangle"] for r in rows}, {"", "lower", "upper"})

    def test_what_makes_no_product_is_refused_with_its_cause(self):
        self.refused("8-bit product has alpha 1", f"{SIZES} --type i8 --alpha 2")
        self.refused("none, a or b", f"{SIZES} --prepack c")
        Path("shapes").write_text("rows,depth,cols,routine\n4,5,6,gemv\n")
        self.refused("line 2: gemv has 1 col", "--shapes shapes")
        done = self.bench(f"--rows 1 --depth 40000 --cols 1 --type u8 --vs none {QUICK}")
        self.assertIn("could overflow i32", done.stdout)

    def test_each_is_traced_and_explained_as_what_it_is(self):
        Path("shapes").write_text(
            "rows,depth,cols,type,routine,batch,prepack\n8,8,8,f32,gemm,500,\n"
            "200,90,200,f64,syrk,,\n300,200,1,f32,gemv,,\n200,100,9,i8u8,gemm,,a\n"
        )
        self.bench(f"--shapes shapes --vs none --threads 2 {QUICK} --trace t.json")
        explained = self.bench("explain t.json").stdout
        for label in ("batch=500", "f64 NT syrk lower", "f32 NN gemv", "i8u8 NN prepack=a"):
            self.assertIn(label, explained)
        events = load("t.json")["traceEvents"]
        blocks = [e["args"] for e in events if "end_item" in e.get("args", {})]
        self.assertEqual(sum(b["end_item"] - b["start_item"] for b in blocks), 3 * 500)
