"""Each cause, planted in a real run, is named first. Needs two cores with nothing else on them."""

import os
import re
import subprocess

from tests.support.harness import CALLER, Case


class PlantedCauses(Case):
    def setUp(self):
        super().setUp()
        cores = os.sched_getaffinity(0)
        if len(cores) < 2:
            self.skipTest("one core")
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores), max(cores)})

    def assert_first(self, cause, text):
        self.assertEqual(re.findall(r"^  1\. ([^,]+),", text, re.M), [cause], text)

    def explain(self, shape):
        return self.bench(f"{shape} --threads 2 --vs none --time 0.3 --explain").stdout

    def test_a_matrix_vector_product(self):
        self.assert_first("memory-bound", self.explain("--rows 4096 --depth 4096 --cols 1"))

    def test_a_packing_heavy_shape(self):
        self.assert_first("packing", self.explain("--rows 200000 --depth 12 --cols 8 --trans TN"))

    def test_a_busy_loop_stealing_a_core(self):
        with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
            try:
                text = self.explain("--square 1000")
            finally:
                busy.kill()
        self.assert_first("descheduled threads", text)

    def test_calls_spaced_so_that_workers_fall_asleep(self):
        variables = {"RUY_TRACE": 1, "RUY_TRACE_FILE": "t.json", "GEMMSCOPE_NUM_THREADS": 2}
        self.call(CALLER, "pause=3000", "160x160x160x600", **variables)
        self.assert_first("wake-up", self.bench("explain t.json").stdout)

    def test_a_tiny_shape(self):
        self.assert_first("too small to thread", self.explain("--square 8"))
