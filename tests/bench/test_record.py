"""bench record, and the replay of what it wrote."""

import csv
import sys
from pathlib import Path

from tests.support.harness import CALLER, QUICK, SOURCE, Case, files, helper_library, load


def recorded(*fields):
    rows = csv.DictReader(Path("s.csv").read_text().splitlines())
    return {"{rows}x{depth}x{cols}".format(**r): " ".join(r[f] for f in fields) for r in rows}


class Record(Case):
    def record(self, *command, **options):
        return self.bench("record -o s.csv --", *command, **options)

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

        replay = self.bench(f"--shapes s.csv {QUICK} --vs none --json r.json").stdout
        self.assertRegex(replay, "the workload takes .* with gemmscope")
        self.assertEqual(
            {(r["layout"], r["lda"]) for r in load("r.json")["results"]},
            {("row", 9), ("col", 7), ("col", 3)},
        )

    def test_the_manuals_numpy_script_is_recorded_and_computes_the_same(self):
        program = (sys.executable, SOURCE / "docs/train.py")
        self.assertEqual(self.record(*program).stdout, self.call(*program).stdout)
        self.assertIn("768x768x128", recorded("calls"))
