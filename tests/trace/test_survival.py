"""A trace's file: whole whenever the program ends, true past the cap, and kind to what is there."""

import os
import random
import re
import signal
import stat
import subprocess
import time
import unittest
from collections import Counter
from pathlib import Path

from tests.support.harness import CALLER, Case, environment, files, load

TRACED = {"RUY_TRACE": 1, "RUY_TRACE_FILE": "t.json", "GEMMSCOPE_NUM_THREADS": 2}


def kept_calls(path):
    return [e["args"] for e in load(path)["traceEvents"] if e.get("cat") == "call"]


def counted(path):
    footer = load(path)["gemmscope"]
    assert footer["calls"] == len(kept_calls(path))
    return footer["calls"] + footer["dropped_calls"]


def totals(path):
    return {row["rows"]: row["calls"] for row in load(path)["gemmscope"]["shapes"]}


class Traced(Case):
    def trace(self, words, status=0, **variables):
        return self.call(CALLER, *words.split(), status=status, **TRACED | variables)

    def start(self, words, **variables):
        program = subprocess.Popen([CALLER, *words.split()], env=environment(**TRACED | variables))
        self.addCleanup(program.wait)
        self.addCleanup(program.kill)
        while not (files() and Path("t.json").exists() and Path("t.json").stat().st_size):
            self.assertIsNone(program.poll())
        return program


class Endings(Traced):
    def test_a_killed_program_leaves_nine_tenths_of_its_calls_and_of_their_time(self):
        for calls in (1, 7, 333, 30000):
            self.trace(f"9x9x9x{calls} crash", -signal.SIGKILL, GEMMSCOPE_STATS=1,
                       GEMMSCOPE_STATS_FILE="stats.txt")
            self.assertGreaterEqual(counted("t.json"), 0.9 * calls)
            said = re.search(r"statistics: (\d+) calls", Path("stats.txt").read_text())
            self.assertGreaterEqual(int(said[1]), 0.9 * calls)
        self.trace("9x9x9x1000 900x900x900x1 crash", -signal.SIGKILL)
        self.assertEqual(totals("t.json"), {9: 1000, 900: 1})

    def test_the_file_is_whole_at_whatever_moment_a_signal_comes(self):
        moments = random.Random(1)
        for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGUSR1) * 4:
            Path("t.json").unlink(missing_ok=True)
            program = self.start("exit-on-usr1 8x8x8x2000000000", GEMMSCOPE_TRACE_MIB=2)
            time.sleep(moments.uniform(0, 0.03))
            program.send_signal(number)
            self.assertEqual(program.wait(), 0 if number == signal.SIGUSR1 else -number)
            self.assertGreater(counted("t.json"), 0)

    def test_no_signal_handler_is_installed(self):
        def caught(**variables):
            return self.trace("99x99x99x3 handlers", GEMMSCOPE_NUM_THREADS=1, **variables).stdout

        self.assertEqual(caught(), caught(RUY_TRACE=0))

    def test_each_image_of_an_exec_keeps_its_own_trace(self):
        self.trace("11x9x9x1 exec 22x9x9x1 exec 33x9x9x1")
        self.assertEqual(totals("t.json"), {11: 1})
        self.assertEqual(sorted(min(totals(name)) for name in files()), [11, 22, 33])

    def test_a_forked_child_counts_what_it_drops_and_draws_its_costliest_shape(self):
        self.trace("fork 8x8x8x10000", GEMMSCOPE_TRACE_MIB=1)
        (name,) = (name for name in files() if name.endswith(".json"))
        self.assertGreaterEqual(counted(name), 9000)
        self.assertGreater(load(name)["gemmscope"]["dropped_calls"], 0)
        self.trace("fork 8x8x8x200+500x500x500x3", RUY_TRACE_FILE="t.svg")
        (picture,) = Path().glob("t.*.svg")
        self.assertIn("500x500x500", picture.read_text())

    def test_a_write_that_fails_leaves_the_last_whole_file(self):
        done = self.call("sh", "-c", 'ulimit -f 32; exec "$0" fork 8x8x8x1000', CALLER, **TRACED)
        self.assertEqual(done.stderr.count("cannot write"), 1)
        (name,) = files()
        self.assertTrue(0 < counted(name) < 1000)


class Cap(Traced):
    def test_costly_shapes_are_kept_early_and_late_and_totals_are_exact(self):
        self.trace("600x600x600x3 8x8x8x100000 700x700x700x20 9x9x9x50000", GEMMSCOPE_TRACE_MIB=1)
        self.assertEqual(totals("t.json"), {600: 3, 8: 100000, 700: 20, 9: 50000})
        self.assertLessEqual({600, 8, 700}, set(Counter(c["rows"] for c in kept_calls("t.json"))))
        self.assertEqual(files(), ["t.json"])
        self.assertRegex(self.bench("explain t.json").stdout, "700x700x700 f32 NN: 20 traced calls")

    def test_calls_that_differ_in_leading_dimension_beta_or_threads_have_rows_of_their_own(self):
        call = "300x300x300x2"
        words = f"{call} pad=8 {call} beta=1 {call} threads=1 {call}"
        text = self.trace(words, GEMMSCOPE_STATS=1).stderr
        rows = [line.split() for line in text.splitlines() if line.startswith("300x")]
        self.assertEqual(
            sorted((row[3], row[-5], row[-4], row[-1]) for row in rows),
            [("2", "1", "308", "1"), ("2", "2", "300", "0"), ("2", "2", "308", "0"),
             ("2", "2", "308", "1")],
        )


class Names(Traced):
    def test_a_script_of_three_programs_leaves_three_files_and_the_next_run_starts_over(self):
        self.call("sh", "-c", '"$0" 11x9x9x1; "$0" 22x9x9x1; "$0" 33x9x9x1; :', CALLER, **TRACED)
        self.assertEqual(totals("t.json"), {11: 1})
        self.assertEqual(sorted(min(totals(name)) for name in files()), [11, 22, 33])
        self.trace("44x9x9x1")
        self.assertEqual((totals("t.json"), len(files())), ({44: 1}, 3))

    def test_a_running_program_keeps_its_name_from_another(self):
        self.start("11x9x9x1 pause=100000000 9x9x9x1")
        time.sleep(0.01)
        self.trace("22x9x9x1")
        self.assertEqual((totals("t.json"), len(files())), ({11: 1}, 2))


class WhatIsThere(Traced):
    def test_permissions_and_links_are_kept(self):
        Path("t.json").touch(0o600)
        os.link("t.json", "hard.json")
        os.symlink("later.json", "soft.json")
        Path("private.json").touch(0o600)
        for name in ("t.json", "soft.json", "private.json"):
            self.trace("9x9x9x3000", RUY_TRACE_FILE=name)
        self.assertEqual([counted(name) for name in files()], [3000] * 5)
        self.assertTrue(Path("soft.json").is_symlink() and Path("hard.json").samefile("t.json"))
        for name in ("t.json", "private.json"):
            self.assertEqual(stat.S_IMODE(os.stat(name).st_mode), 0o600)

    def test_a_read_only_file_is_left_alone(self):
        Path("t.json").write_text("keep")
        os.chmod("t.json", 0o444)
        powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        done = self.call(*powerless, CALLER, "9x9x9x3", **TRACED)
        self.assertIn("Permission denied", done.stderr)
        self.assertEqual((files(), Path("t.json").read_text()), (["t.json"], "keep"))

    def test_a_pipe_gets_the_trace_and_one_with_no_reader_is_an_error(self):
        os.mkfifo("t.json")
        self.assertIn("cannot write", self.trace("9x9x9x3").stderr)
        reader = os.open("t.json", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.trace("9x9x9x3")
        self.assertIn(b'"calls":3,', os.read(reader, 1 << 16))

    def test_a_redirected_standard_output_keeps_both_the_trace_and_the_programs_text(self):
        for name in ("/dev/stdout", "out.txt"):
            command = '"$0" 9x9x9x1 handlers > out.txt'
            self.call("sh", "-c", command, CALLER, **TRACED | {"RUY_TRACE_FILE": name})
            self.assertRegex(Path("out.txt").read_text(), r"(?s)^thread_count.*End: \d+\nSigCgt")

    @unittest.skipUnless(Path("/dev/fd").exists(), "needs /dev/fd")
    def test_a_descriptor_that_the_host_has_reused_is_never_touched(self):
        for name in ("t.json", "/dev/fd/3"):
            command = '"$0" 64x64x64x2 daemon 64x64x64x2 fork 64x64x64x2 3> log'
            self.call("sh", "-c", command, CALLER, **TRACED | {"RUY_TRACE_FILE": name})
            self.assertEqual(Path("data").read_text(), "precious")
