"""libgemmscope_blas.so preloaded into other people's programs: Netlib's testers, and NumPy."""

import re
import sys
import sysconfig
from pathlib import Path

from tests.support.harness import BLAS, SOURCE, Case, files, load

NETLIB = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH") / "blas"


# For each type's letter and level of BLAS, the routines that we replace.
REPLACED = [(letter, 3, ["gemm", "syrk"] if letter in "sd" else ["gemm"]) for letter in "sdcz"]
REPLACED += [(letter, 2, ["gemv"]) for letter in "sd"]


class Netlib(Case):
    def run_tester(self, program, input_file, routines):
        done = self.call(
            NETLIB / program,
            input=(NETLIB / input_file).read_text(),
            LD_PRELOAD=BLAS,
            LD_LIBRARY_PATH=NETLIB,
            GEMMSCOPE_STATS=1,
        )
        report = done.stdout + "".join(Path(name).read_text() for name in files())
        self.assertNotIn("FAIL", report)
        # Only our library prints statistics, so these calls went to it.
        self.assertGreater(int(re.search(r"statistics: (\d+) calls", done.stderr)[1]), 1000)
        for routine in set(routines) - {"gemm"}:
            self.assertIn(f" {routine} ", done.stderr)
        return report

    def test_fortran(self):
        for letter, level, routines in REPLACED:
            report = self.run_tester(f"xblat{level}{letter}", f"{letter}blat{level}.in", routines)
            for routine in routines:
                for part in ("TESTS OF ERROR-EXITS", "COMPUTATIONAL TESTS"):
                    self.assertRegex(report, f"{letter}{routine} +PASSED THE {part}".upper())

    def test_cblas(self):
        parts = [f"{layout}-MAJOR +COMPUTATIONAL TESTS" for layout in ("COLUMN", "ROW")]
        for letter, level, routines in REPLACED:
            report = self.run_tester(f"x{letter}cblat{level}", f"{letter}in{level}", routines)
            for routine in routines:
                for part in ["TESTS OF ERROR-EXITS", *parts]:
                    self.assertRegex(report, f"cblas_{letter}{routine} +PASSED THE {part}")


class NumPy(Case):
    def test_products_are_right_across_threads_and_forks_and_are_traced(self):
        script = SOURCE / "tests/guest/numpy_products.py"
        self.call(sys.executable, script, LD_PRELOAD=BLAS, RUY_TRACE=1, RUY_TRACE_FILE="t.json")
        calls = {name: load(name)["gemmscope"]["calls"] for name in files()}
        self.assertEqual(calls.pop("t.json"), 22 * (1 + 4))
        self.assertEqual(sum(calls.values()), 22 * 6)

    def test_openblas_num_threads_keeps_one_core_busy_and_lifting_it_brings_the_rest_back(self):
        program = """if True:
            import ctypes, numpy
            a = numpy.ones((500, 500))
            a @ a
            ctypes.CDLL("libopenblas.so.0").openblas_set_num_threads(2)
            a @ a"""
        variables = {"RUY_TRACE": 1, "OPENBLAS_NUM_THREADS": 1, "OMP_NUM_THREADS": 2}
        text = self.call(sys.executable, "-c", program, LD_PRELOAD=BLAS, **variables).stderr
        found = re.findall("(?:thread_count|provider): ?(.*)", text)
        self.assertEqual(found, ["1", "2", "openblas"])

    def test_a_bad_argument_is_a_line_even_beside_a_blas_whose_handler_exits(self):
        program = """if True:
            import ctypes
            ctypes.CDLL("libopenblas.so.0", ctypes.RTLD_GLOBAL)
            ctypes.CDLL(None).cblas_sgemm(102, 111, 111, -1, 1, 1, 0, 1, 0, 1, 0, 1)
            print("still here")"""
        done = self.call(sys.executable, "-c", program, LD_PRELOAD=BLAS)
        self.assertEqual(done.stdout, "still here\n")
        self.assertIn("cblas_sgemm: parameter 4", done.stderr)
