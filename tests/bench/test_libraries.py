"""Any library as the subject or a peer, each at its best."""

import csv
import re
from pathlib import Path

from tests.support.harness import QUICK, SOURCE, Case, files, helper_library, load, mock, timed

KERNEL = """
void my_kernel(int m, int n, int k, const float *a, int lda, const float *b, int ldb, float *c,
               int ldc) {
  for (int j = 0; j < n; j++) for (int i = 0; i < m; i++) {
    c[i + j * ldc] = 0;
    for (int p = 0; p < k; p++) c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
  }
}"""
FORTRAN = """
void dgemm_(char *ta, char *tb, int *m, int *n, int *k, double *alpha, double *a, int *lda,
            double *b, int *ldb, double *beta, double *c, int *ldc) {
  for (int j = 0; j < *n; j++) for (int i = 0; i < *m; i++) {
    double sum = 0, *out = &c[i + j * *ldc];
    for (int p = 0; p < *k; p++)
      sum += a[*ta == 'N' ? i + p * *lda : p + i * *lda]
           * b[*tb == 'N' ? p + j * *ldb : j + p * *ldb];
    *out = *alpha * sum + (*beta ? *beta * *out : 0);
  }
}"""
EVERY_FORM = "--rows 7 --depth 5 --cols 3 --trans NN,NT,TN,TT --layout col,row --pad 1"


def outcomes(name):
    speeds = [result["libraries"][name] for result in load("r.json")["results"]]
    return ["timed" if s["verified"] else s.get("declined") and "declined" for s in speeds]


class Sources(Case):
    def test_the_manuals_adapter_is_timed_where_it_accepts(self):
        manual = (SOURCE / "docs/libraries.md").read_text()
        Path("adapter.c").write_text(re.search("```c\n(.*?)```", manual, re.S)[1])
        Path("my_kernel.c").write_text(KERNEL)
        options = f"--square 9 --trans NN,TN --beta 0,1 {QUICK} --json r.json"
        table = self.bench(f"--subject mine=./adapter.c {options}", LDLIBS="my_kernel.c").stdout
        self.assertEqual(outcomes("mine"), ["timed"] + 3 * ["declined"])
        self.assertIn("mine declined", table)
        run = load("r.json")
        self.assertEqual((run["subject"], list(run["libraries"])), ("mine", ["mine", "openblas"]))
        self.assertEqual(files(), ["adapter.c", "my_kernel.c", "r.json"])

    def test_a_file_that_does_not_compile_shows_the_compilers_message(self):
        Path("bad.c").write_text("int f(void) { return undeclared_thing; }")
        Path("r.json").write_text("earlier")
        done = self.bench("--subject mine=bad.c --square 8 --json r.json", status=2)
        self.assertRegex(done.stderr, "(?s)undeclared_thing.*bad.c does not compile")
        self.assertEqual((done.stdout, Path("r.json").read_text()), ("", "earlier"))

    def test_fortran_names_alone_serve_both_layouts(self):
        Path("f.c").write_text(FORTRAN)
        options = f"{EVERY_FORM} --type f64,f32 --alpha 2 --beta 0.5 {QUICK} --json r.json"
        self.bench(f"--vs f=f.c {options}")
        self.assertEqual(outcomes("f"), 8 * ["timed"] + 8 * ["declined"])


class Known(Case):
    def run_beside(self, name, options):
        if f"{name}: not found" in self.bench("info").stdout:
            self.skipTest(f"{name} is not installed")
        self.bench(f"--vs {name} {options} {QUICK} --json r.json")
        return outcomes(name)

    def test_libxsmm_takes_what_it_is_meant_for(self):
        found = self.run_beside("libxsmm", f"{EVERY_FORM} --type f64 --beta 1")
        self.assertEqual((found.count("timed"), found.count("declined")), (4, 4))
        self.assertEqual(self.run_beside("libxsmm", "--square 32,200"), ["timed", "declined"])

    def test_onednn_computes_every_form_in_both_ways(self):
        for name in ("onednn", "onednn-matmul"):
            found = self.run_beside(name, f"{EVERY_FORM} --alpha 1,2 --beta 0,0.5")
            self.assertEqual(found, 32 * ["timed"])

    def test_info_says_how_to_get_a_missing_one(self):
        text = self.bench("info", CONDA_PREFIX="/no/such", CC="false").stdout
        self.assertRegex(text, "libxsmm: .*(LIBXSMM|install libxsmm-dev)")
        self.assertRegex(text, "onednn: .*(oneDNN|install conda-forge's onednn)")

    def test_six_libraries_fit_120_columns_and_the_best_is_the_fastest(self):
        names = "a-rather-long-name second third fourth".split()
        peers = ",".join(f"{name}={helper_library('steady')}" for name in names)
        Path("s.csv").write_text("name,m,k,n\nmobilenet-first-pointwise,8,8,8\nb,2,1200,3\n")
        table = self.bench(f"--shapes s.csv --vs openblas,{peers} {QUICK} --json r.json").stdout
        self.assertLessEqual(max(len(line) for line in table.splitlines()), 120)
        self.assertRegex(table, r"mobilenet-first-pointwise +8x8x8 f32 NN .*\d")
        for result in load("r.json")["results"]:
            ratios = [speed["ratio"] for speed in result["libraries"].values() if "ratio" in speed]
            self.assertIn(result.get("ratio_to_best"), (min(ratios), None))  # none if unstable


class Fairness(Case):
    def setUp(self):
        super().setUp()
        if "avx2" not in self.bench("info --vs none").stdout:
            self.skipTest("this CPU has no wider kernels to prefer")

    def record_of(self, name, options="", **variables):
        outputs = "--json r.json --csv r.csv --markdown r.md --html r.html"
        command = f"--square 8 --vs {mock(name)} {QUICK} {outputs} {options}"
        self.table = self.bench(command, **variables).stdout
        return load("r.json")["libraries"][name]

    def assert_in_every_output(self, words):
        for name in files():
            self.assertIn(words, Path(name).read_text().replace("\\", ""), name)
        self.assertIn(words, self.table)

    def test_wider_kernels_are_used_and_named(self):
        self.assertFalse(self.record_of("narrow")["narrow_kernel"])
        self.assert_in_every_output("BLIS_ARCH_TYPE=")

    def test_wider_kernels_that_are_wrong_are_not_used(self):
        self.assertEqual(self.record_of("wrong_when_wide")["kernel"], "generic")
        self.assertIn("against its generic kernels", self.table)

    def test_a_users_choice_stands_and_is_named(self):
        self.assertEqual(self.record_of("narrow", "--as-shipped")["kernel"], "generic")
        given = self.record_of("narrow", "--env narrow:BLIS_ARCH_TYPE=penryn")
        self.assertEqual(given["kernel"], "penryn")
        self.assert_in_every_output("BLIS_ARCH_TYPE=penryn")
        self.assertEqual(self.record_of("narrow", BLIS_ARCH_TYPE="atom")["kernel"], "atom")
        self.assert_in_every_output("BLIS_ARCH_TYPE=atom")

    def test_the_gate_and_a_recorded_programs_own_library_run_as_they_ship(self):
        narrow = helper_library("narrow")
        text = self.bench("compare --square 8 --time 0.01 --threshold 900", narrow, narrow).stdout
        self.assertIn("kernel generic", text)
        Path("s.csv").write_text(f"m,k,n,recorded_library\n4,4,4,{narrow}\n")
        self.assertEqual(self.record_of("narrow", "--shapes s.csv")["kernel"], "generic")

    def test_a_setting_reaches_only_its_library(self):
        self.bench(f"--square 8 {QUICK} --env gemmscope:GEMMSCOPE_ISA=portable --csv r.csv")
        ours, peer = csv.DictReader(Path("r.csv").read_text().splitlines())
        self.assertEqual(ours["kernel"], "portable")
        self.assertNotIn("GEMMSCOPE_ISA", peer["settings"])


class Threads(Case):
    def used(self, options):
        self.table = self.bench(f"{options} --threads 2 --json r.json").stdout
        return {k: v["threads_used"] for k, v in load("r.json")["results"][0]["libraries"].items()}

    def test_a_serial_library_is_seen_to_use_one_thread(self):
        self.assertEqual(self.used(f"--square 16 --vs {mock('steady')} {QUICK}")["steady"], 1)
        self.assertRegex(self.table, r"\)\??/1")

    @timed
    def test_threaded_libraries_are_seen_to_use_two(self):
        self.assertEqual(self.used("--square 600"), {"gemmscope": 2, "openblas": 2})
