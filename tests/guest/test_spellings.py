"""The drop-in library and the recorder over small BLAS libraries of our own, loaded privately."""

import re
import sys
from pathlib import Path

from tests.support.harness import BLAS, BUILD, Case, helper_library, load

NARROW = ("plain", "scipy", "mkl", "blis")
WIDE = ("plain64", "openblas64", "mkl64", "numpy")
RECORDER = BUILD / "lib/gemmscope/libgemmscope_record.so"

PREAMBLE = f"""
import _ctypes, ctypes, os
def load(name, mode=ctypes.RTLD_LOCAL):
    module = ctypes.CDLL("{helper_library('%s_user')}" % name, mode)
    module.use_blas.argtypes = ctypes.c_int, ctypes.c_int, ctypes.c_int64
    return module
"""


class Preloaded(Case):
    def python(self, *lines):
        return sys.executable, "-c", PREAMBLE + "\n".join(lines)

    def output(self, *lines, **variables):
        return self.call(*self.python(*lines), **{"LD_PRELOAD": BLAS} | variables).stdout.split()

    def plans(self, *lines):
        self.output(*lines, RUY_TRACE=1, RUY_TRACE_FILE="t.json", OMP_NUM_THREADS=4)
        calls = [e["args"] for e in load("t.json")["traceEvents"] if e.get("cat") == "call"]
        return [(c["plan"]["provider"], c["plan"]["threads"]) for c in calls]


class Names(Preloaded):
    def exports(self, library):
        names = self.call("nm", "-D", "--defined-only", "--just-symbols", library).stdout.split()
        return {name for name in names if not name.startswith("gemmscope_")}

    def test_we_replace_what_the_recorder_sees_but_low_precision_and_packed_calls(self):
        seen = self.exports(RECORDER)
        some = {"cblas_sgemm", "scipy_zgemm_64_", "SSYRK", "dgemv_", "cblas_cgemm_batch_strided_64"}
        self.assertLessEqual(some, seen)
        left = {name for name in seen if re.search("s[bh]gemm|f32|s32|compute", name, re.I)}
        self.assertEqual(self.exports(BLAS), seen - left)
        self.assertEqual(self.exports(BLAS.with_name("libgemmscope.so")), set())

    def test_every_spelling_is_replaced(self):
        lines = [f"print(load('{n}').use_blas({w}, 2, 5))" for n in NARROW + WIDE for w in (0, 1)]
        lines += [f"print(load('mkl').use_blas({way}, 2, 5))" for way in (2, 3)]
        self.assertEqual(self.output(*lines, LD_PRELOAD=""), ["-1"] * len(lines))
        self.assertEqual(self.output(*lines), ["11"] * len(lines))

    def test_integers_are_read_at_the_width_of_the_blas_that_the_call_would_have_reached(self):
        lines = [
            f"print(load('plain').use_blas({way}, 2, 5), load('{name}').use_blas({way}, 2, {lda}))"
            for name in WIDE
            for way in (0, 1)
            for lda in (2**31, 2**32 + 5)
        ]
        self.assertEqual(self.output(*lines), ["11"] * 2 * len(lines))

    def test_another_librarys_own_sgemm_is_passed_on_untouched(self):
        line = "print(load('mkl').use_blas(2, 2, 5), load('foreign').use_blas(1, 2, 3))"
        self.assertEqual(self.output(line), ["11", "193"])
        recorded = self.bench("record -o s.csv --", *self.python(line))
        self.assertEqual(recorded.stdout.split(), ["-1", "193"])
        recorded = Path("s.csv").read_text()
        self.assertRegex(recorded, r"^rows.*\n2,2,2,f32,NN,col,5,2,2,1,0,1,\d+,.*\n$")

    def test_the_recorder_never_lists_a_wide_size_by_its_low_half(self):
        line = f"load('plain64').use_blas(1, 2, {2**32 + 5})"
        summary = self.bench("record -o s.csv --", *self.python(line)).stderr
        self.assertIn("1 call with a size past 2147483647", summary)

    def test_with_nothing_to_forward_to_the_engine_computes_a_recorded_call(self):
        done = self.bench("record -o s.csv --", BUILD / "tests/weak_user")
        self.assertEqual(done.stdout, "42\n")
        self.assertIn("1,1,1,f32", Path("s.csv").read_text())


class Limits(Preloaded):
    def test_each_call_obeys_the_limit_of_its_own_blas_as_it_is_then(self):
        for name in NARROW[1:] + WIDE[1:]:
            plans = self.plans(
                f"a, b = load('{name}'), load('plain')",
                "for limit in 1, 3, 1:",
                "    a.mock_set_limit(limit), b.mock_set_limit(2)",
                "    a.use_blas(0, 400, 400), b.use_blas(0, 400, 400)",
            )
            self.assertEqual([threads for _, threads in plans], [1, 2, 3, 2, 1, 2], name)

    def test_a_runtime_that_comes_late_is_found_and_outlives_its_handle(self):
        plans = self.plans(
            "a = load('plain')",
            "a.mock_set_limit(2), a.use_blas(0, 400, 400)",
            "openmp = ctypes.CDLL('libgomp.so.1')",
            "a.use_blas(0, 400, 400)",
            "_ctypes.dlclose(openmp._handle)",
            "a.use_blas(0, 400, 400)",
        )
        self.assertEqual(plans, [("own", 2), ("openmp", 2), ("openmp", 2)])

    def test_a_constructor_may_wait_for_a_thread_that_multiplies(self):
        self.assertEqual(self.output("load('plain')", MULTIPLY_WHILE_LOADING=1), ["11"])


class Handlers(Case):
    def test_a_program_hears_of_a_bad_argument_as_it_would_from_its_own_blas(self):
        for program, heard in {
            "mkl_on_mkl": "cblas_sgemm 4",
            "fortran_on_mkl": "cblas_sgemm 4",
            "fortran_on_plain": "SGEMM  4",
            "mkl_on_gemmscope": "cblas_sgemm 5",
        }.items():
            done = self.call(BUILD / f"tests/handler_{program}", LD_PRELOAD=BLAS)
            self.assertEqual((done.stdout, done.stderr), (heard + "\n", ""), program)


class Archive(Case):
    def test_only_the_api_is_global(self):
        names = self.call("nm", "-g", "--defined-only", "-j", BLAS.with_name("libgemmscope.a"))
        self.assertIn("gemmscope_sgemm", names.stdout)
        self.assertEqual(re.findall(r"^(?!gemmscope[_.])\S+", names.stdout, re.M), [])
