"""libgemmscope_blas.so preloaded into other people's programs: Netlib's testers, and NumPy."""

import re
import sys
import sysconfig
from pathlib import Path

from tests.support.harness import BLAS, SOURCE, Case, files, load

NETLIB = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH") / "blas"


class Netlib(Case):
    def run_tester(self, program, input_file, symbol):
        done = self.call(
            NETLIB / program,
            input=(NETLIB / input_file).read_text(),
            LD_PRELOAD=BLAS,
            LD_LIBRARY_PATH=NETLIB,
            GEMMSCOPE_STATS=1,
        )
        report = done.stdout + "".join(Path(name).read_text() for name in files())
        self.assertNotIn("FAIL", report)
        self.assertRegex(report, rf"{symbol} +PASSED THE TESTS OF ERROR-EXITS")
        # Only our library prints statistics, so these calls went to it.
        self.assertGreater(int(re.search(r"statistics: (\d+) calls", done.stderr)[1]), 5000)
        return report

    def test_fortran(self):
        for letter in "sd":
            symbol = f"{letter}gemm".upper()
            report = self.run_tester(f"xblat3{letter}", f"{letter}blat3.in", symbol)
            self.assertRegex(report, rf"{symbol} +PASSED THE COMPUTATIONAL TESTS")

    def test_cblas(self):
        for letter in "sd":
            symbol = f"cblas_{letter}gemm"
            report = self.run_tester(f"x{letter}cblat3", f"{letter}in3", symbol)
            for layout in ("COLUMN", "ROW"):
                self.assertRegex(
                    report, rf"{symbol} +PASSED THE {layout}-MAJOR +COMPUTATIONAL TESTS"
                )


class NumPy(Case):
    def test_products_are_right_across_threads_and_forks_and_are_traced(self):
        script = SOURCE / "tests/guest/numpy_products.py"
        self.call(sys.executable, script, LD_PRELOAD=BLAS, RUY_TRACE=1, RUY_TRACE_FILE="t.json")
        calls = {name: load(name)["gemmscope"]["calls"] for name in files()}
        self.assertEqual(calls.pop("t.json"), 8 * (1 + 4))
        self.assertEqual(sum(calls.values()), 8 * 6)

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
