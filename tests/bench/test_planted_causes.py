"""Each cause, planted in a real run, is named first. Needs two cores with nothing else on them."""

import os
import re
import subprocess

from tests.support.harness import BENCH, CALLER, Case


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

    def explain_trace(self, *command):
        self.call(*command, RUY_TRACE=1, RUY_TRACE_FILE="t.json")
        return self.bench("explain t.json").stdout

    def test_threads_confined_to_one_core(self):
        one = ("taskset", "-c", min(os.sched_getaffinity(0)))
        for shape in ("200x200x200x300", "1000x1000x1000x10"):
            text = self.explain_trace(*one, CALLER, "threads=2", shape)
            self.assert_first("threads confined to one core", text)
        options = "--subject openblas --vs none --square 1000 --threads 2 --explain"
        text = self.call(*one, BENCH, *options.split()).stdout
        self.assert_first("threads confined to one core", text)

    def test_misaligned_operands_in_a_trace(self):
        text = self.explain_trace(CALLER, "threads=1", "offset=4", "128x64x2x20000")
        self.assert_first("misaligned operands", text)

    def test_subnormal_operands_where_they_are_slow(self):
        usual = self.explain_trace(CALLER, "threads=1", "200x200x200x200")
        text = self.explain_trace(CALLER, "threads=1", "subnormal=199", "200x200x200x200")
        speeds = [float(re.search(r"Speed: ([\d.]+)", t)[1]) for t in (usual, text)]
        if speeds[1] > speeds[0] / 4:
            self.skipTest("this CPU takes subnormals at full speed")
        self.assert_first("subnormal operands", text)
