"""What the tests of whole programs share. ctest sets BUILD and SANITIZED."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
BENCH = BUILD / "bin/bench"
CALLER = BUILD / "tests/caller"
BLAS = BUILD / "lib/libgemmscope_blas.so"
SANITIZED = os.environ.get("SANITIZED") == "1"
QUICK = "--time 0.001 --no-findings"
OURS = ("RUY_TRACE", "GEMMSCOPE_", "OMP_", "OPENBLAS_NUM_THREADS")

# For a test whose verdict rests on measured time. Those run alone, in `./dev test --full`.
timed = unittest.skipUnless(os.environ.get("TIMED") == "1", "depends on timing")


def helper_library(name):
    return BUILD / "tests" / f"lib{name}.so"


def mock(name):
    return f"{name}={helper_library(name)}"


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(OURS)}
    return inherited | {k: str(v) for k, v in variables.items()}


class Case(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def call(self, *command, status=0, input="", **variables):
        done = subprocess.run(
            [str(word) for word in command],
            env=environment(**variables),
            input=input,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def bench(self, arguments, *more, **options):
        return self.call(BENCH, *arguments.split(), *more, **options)

    def refused(self, cause, arguments, *more, **options):
        done = self.bench(arguments, *more, status=2, **options)
        self.assertIn(cause, done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertEqual(done.stdout, "")


def load(path):
    return json.loads(Path(path).read_text())


def files():
    return sorted(os.listdir())
