"""bench record, and the replay of what it wrote."""

import csv
import re
import shutil
import sys
from pathlib import Path

from tests.support.harness import CALLER, QUICK, SOURCE, Case, files, helper_library, load, mock
from tests.support.harness import timed


def recorded(*fields):
    rows = csv.DictReader(Path("s.csv").read_text().splitlines())
    return {"{rows}x{depth}x{cols}".format(**r): " ".join(r[f] for f in fields) for r in rows}


class Recording(Case):
    def record(self, *command, **options):
        return self.bench("record -o s.csv --", *command, **options)


class Record(Recording):
    def test_counts_are_exact_across_threads_forks_and_programs(self):
        words = "3x4x5x7 fork 6x7x8x11 spawn 3x4x5x2 callers=4 300x200x100x25 3x4x5x1000"
        summary = self.record(CALLER, *words.split()).stderr
        self.assertEqual(recorded("calls"), {"3x4x5": "4009", "6x7x8": "11", "300x200x100": "100"})
        times = [int(ns) for ns in recorded("total_ns").values()]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertIn("Next: bench --shapes s.csv", summary)

    def test_input_output_and_status_pass_through_and_a_crash_loses_nothing(self):
        done = self.record("sh", "-c", 'cat; "$0" 3x4x5x2 exit=7', CALLER, input="hello", status=7)
        self.assertEqual((done.stdout, recorded("calls")), ("hello", {"3x4x5": "2"}))
        self.record(CALLER, "3x4x5x9", "crash", status=128 + 9)
        self.assertEqual(recorded("calls"), {"3x4x5": "9"})

    def test_no_call_gets_reasons_and_no_file(self):
        self.assertRegex(self.record("true").stderr, "no GEMM call was seen.*statically")
        self.refused("cannot run", "record -o s.csv -- no-such-program")
        self.assertEqual(files(), [])

    def test_a_privately_loaded_wheel_gets_its_arguments_and_each_call_counts_once(self):
        program = (
            sys.executable,
            "-c",
            f"import ctypes; ctypes.CDLL('{helper_library('wheel_user')}').use_wheel()",
        )
        done = self.record(*program)
        self.assertEqual(done.stdout, self.call(*program).stdout)
        fields = ("type", "trans", "layout", "lda", "beta", "calls")
        expected = {"3x7x5": "f64 NT row 9 0.5 1", "4x6x5": "f64 TN col 7 0.125 1"}
        self.assertEqual(recorded(*fields), expected | {"3x4x1": "f32 NN col 3 2.5 1"})
        self.assertEqual(recorded("routine")["3x4x1"], "gemv")

        replay = self.bench(f"--shapes s.csv {QUICK} --top all --vs none --json r.json").stdout
        self.assertRegex(replay, "the workload takes .* with gemmscope")
        self.assertEqual(
            {(r["layout"], r["lda"]) for r in load("r.json")["results"]},
            {("row", 9), ("col", 7), ("col", 3)},
        )

    def test_the_manuals_numpy_script_is_recorded_and_computes_the_same(self):
        program = (sys.executable, SOURCE / "docs/train.py")
        self.assertEqual(self.record(*program).stdout, self.call(*program).stdout)
        self.assertIn("768x768x128", recorded("calls"))

    def test_every_routine_that_numpy_calls_is_replayed(self):
        lines = """import numpy
a = numpy.ones((30, 20)); a.T @ a; a @ a[0]; (a * 1j) @ numpy.ones((20, 7), complex)"""
        self.record(sys.executable, "-c", lines)
        kinds = {"20x30x20": "syrk f64", "30x20x1": "gemv f64", "30x20x7": "gemm cf64"}
        self.assertEqual(recorded("routine", "type"), kinds)
        self.bench(f"--shapes s.csv {QUICK} --top all --json r.json")
        libraries = [list(result["libraries"]) for result in load("r.json")["results"]]
        self.assertEqual(libraries, [["gemmscope", "openblas"]] * 3)

    def test_mkls_low_precision_and_packed_calls_pass_through_and_are_replayed(self):
        lines = f"""from ctypes import *
CDLL('{helper_library("mock_mkl")}', RTLD_GLOBAL)
names, c, f = CDLL(None), (c_float * 1)(), c_float
names.cblas_gemm_bf16bf16f32(102, 112, 111, 3, 5, 4, f(1), c, 4, c, 4, f(1), c, 3); print(c[0])
for layout, m in (102, 6), (101, 7):
    names.cblas_gemm_s8u8s32(
        layout, 111, 111, 173, m, 5, 4, f(1), c, 8, -2, c, 8, 3, f(0), c, 9, byref(c_int(10)))
    print(c[0])
names.cblas_sgemm_compute(102, 151, 111, 8, 5, 4, c, 0, c, 4, f(0), c, 8); print(c[0])"""
        done = self.record(sys.executable, "-c", lines)
        self.assertEqual(done.stdout.split(), ["13.0", "194.0", "194.0", "12.0"])
        kinds = {"3x4x5": "bf16 none", "6x4x5": "i8u8 none", "7x4x5": "u8i8 none"}
        self.assertEqual(recorded("type", "prepack"), kinds | {"8x4x5": "f32 a"})
        self.bench(f"--shapes s.csv {QUICK} --top all --vs none --json r.json")
        self.assertEqual(len(load("r.json")["results"]), 4)


class Context(Recording):
    def test_the_library_threads_alignment_and_caller_are_kept(self):
        line = "import numpy; a = numpy.ones((64, 64)); a @ a.copy()"
        summary = self.record(sys.executable, "-c", line, OPENBLAS_NUM_THREADS=1).stderr
        context = recorded("thread_limit", "recorded_caller", "recorded_version")["64x64x64"]
        self.assertRegex(context, "^1 _multiarray_umath.* OpenBLAS 0.* kernel ")
        self.assertRegex(summary, r"\d+% +1  64x64x64 f64")
        suggested = re.search("Next: bench (.*--vs openblas=/.*)", summary)[1]
        self.bench(f"{suggested} {QUICK} --json r.json")
        self.assertEqual([result["threads"] for result in load("r.json")["results"]], [1])

        self.record(CALLER, "offset=3", "90x80x7x2")
        self.assertEqual(recorded("offset", "recorded_caller"), {"90x80x7": "3 caller: multiply"})

    def test_a_call_from_a_parallel_region_has_one_thread_of_its_team(self):
        Path("team.c").write_text("""void cblas_sgemm(int, int, int, int, int, int, float, float *,
            int, float *, int, float, float *, int);
            int main(void) {
            #pragma omp parallel num_threads(3)
              cblas_sgemm(102, 111, 111, 1, 1, 1, 1, &(float){1}, 1, &(float){1}, 1, 0,
                          &(float){1}, 1);
            }""")
        self.call("cc", "-fopenmp", "team.c", "-lopenblas", "-o", "team")
        self.assertIn("1 of 3", self.record("./team").stderr)
        self.assertEqual(recorded("calls", "thread_limit", "recorded_team"), {"1x1x1": "3 1 3"})

    def test_loaded_kernels_that_it_cannot_see_are_named(self):
        shutil.copy(helper_library("steady"), "libdnnl.so.3")
        line = "import ctypes; ctypes.CDLL('./libdnnl.so.3')"
        summary = self.record(sys.executable, "-c", line).stderr
        self.assertRegex(summary, "at most 0% of the .* CPU time.*\n  oneDNN.*ONEDNN_VERBOSE")


class Replay(Case):
    """A call of the mock `steady` takes 20 ns for each multiply-add."""

    def replay(self, rows, more=""):
        header = "rows,depth,cols,calls,total_ns,thread_limit,recorded_run_ns,recorded_library"
        lines = [f"{size},100,10,10,{ns},1,1e9,{helper_library('steady')}" for size, ns in rows]
        Path("s.csv").write_text("\n".join([header, *lines]))
        return self.bench(f"--shapes s.csv {QUICK} --json r.json {more}").stdout

    def sizes(self):
        return [result["rows"] for result in load("r.json")["results"]]

    def test_it_stops_at_99_percent_of_the_time_unless_told(self):
        rows = [(3, 5e5), (1, 9e7), (2, 9.5e6)]
        for more, sizes in ("", {1, 2}), ("--top 1", {1}), ("--top all", {1, 2, 3}):
            self.replay(rows, more)
            self.assertEqual(set(self.sizes()), sizes)
        self.refused("bad --top '0'", "--shapes s.csv --top 0")

    def test_many_shapes_that_are_alike_are_timed_as_one_with_the_time_of_all(self):
        self.replay([(size, 1e7 * (1 + (size > 63))) for size in range(32, 128)])
        calls = {result["rows"] // 64: result["calls"] for result in load("r.json")["results"]}
        self.assertEqual(calls, {0: 320, 1: 640})

    @timed
    def test_it_ends_with_the_whole_programs_gain(self):
        text = self.replay([(2500, 5e8)])
        self.assertIn("50% of the program's 1.00 s run", text)
        gain = re.search(r"With gemmscope, the whole program should run (.*)x as fast", text)[1]
        self.assertTrue(1.8 < float(gain) <= 2, text)
        self.assertIn("bench try --vs gemmscope -- PROGRAM", text.splitlines()[-1])
        other = self.replay([(1, 5e8)], f"--vs {mock('slower')}")
        self.assertIn("needs its own library", other)

    @timed
    def test_a_replay_that_disagrees_says_so_and_tries_cold(self):
        text = self.replay([(10, 5e8)])
        self.assertIn("disagrees with the recording by over 1.5x on 1 shape, 100%", text)
        self.assertRegex(text, "took 50.0 ms a call there.*--cold gives .* does not close the gap")
        self.assertRegex(text, r"should run 1\.0\dx")
