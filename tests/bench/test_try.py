"""bench try, on small programs and mock libraries."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.support.harness import (
    BENCH,
    BUILD,
    CALLER,
    Case,
    environment,
    files,
    helper_library,
    load,
    mock,
    timed,
)

# Its own library is the engine, stretched to 120% of its time.
PACED = (BUILD / "tests/paced_caller", "threads=1", "256x256x256x600")


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


class Try(Case):
    def try_with(self, libraries, *program, runs=1, **options):
        arguments = f"try --runs {runs} --json t.json --vs"
        return self.bench(arguments, libraries, "--", *program, **options)

    def test_a_slow_library_is_found_and_its_line_runs_as_printed(self):
        shutil.copy(helper_library("steady"), "my lib's.so")
        script = 'echo noise; "$0" 100x100x100x5'
        done = self.try_with("slow=./my lib's.so", "sh", "-c", script, CALLER, runs=6)
        self.assertIn("will run many times: 7 times", done.stderr.splitlines()[0])
        self.assertNotIn("noise\n", done.stdout + done.stderr)
        self.assertIn("Keep the program as it is", done.stdout)
        slow = load("t.json")["libraries"]["slow"]
        self.assertLessEqual(slow["speedup_low"], slow["speedup"])
        self.assertLessEqual(slow["speedup"], slow["speedup_high"])
        self.assertEqual((slow["verdict"], slow["reached_by"]), ("slower", "5 products"))
        self.assertGreaterEqual(slow["products_ns"], 1e8)
        self.assertIn(slow["line"], done.stdout)
        bound = self.call("sh", "-c", slow["line"], LD_DEBUG="bindings").stderr
        self.assertRegex(bound, r"to /proc/\d+/fd/9 .*`cblas_sgemm'")

    def test_the_line_has_every_variable_that_was_set(self):
        self.bench("try --runs 1 --json t.json --env steady:MOOD=a;b --vs", mock("steady"), "--",
                   CALLER, "3x4x5x1")
        self.assertRegex(load("t.json")["libraries"]["steady"]["line"], "^MOOD='a;b' LD_PRELOAD=")

    def test_a_failure_under_one_library_is_named_and_the_rest_are_kept(self):
        script = 'echo last words; exec "$0" 24x4x5x1'
        libraries = f"{mock('crash')},{mock('steady')}"
        done = self.try_with(libraries, "sh", "-c", script, CALLER, status=2)
        self.assertRegex(done.stderr, "signal: Killed with crash. Its last output:\nlast words")
        results = load("t.json")["libraries"]
        self.assertEqual(results["crash"]["last_output"], "last words")
        self.assertNotIn("speedup", results["crash"])
        self.assertGreater(results["steady"]["speedup"], 0)

    def test_a_library_that_cannot_stand_in_is_declined_with_the_cause(self):
        libraries = ",".join(map(mock, ("wrong", "plain64_blas", "steady")))
        self.try_with(libraries, CALLER, "3x4x5x1")
        results = load("t.json")["libraries"]
        self.assertIn("wrong results", results["wrong"]["declined"])
        self.assertIn("integers have 64 bits", results["plain64_blas"]["declined"])
        self.assertNotIn("declined", results["steady"])

    def test_a_library_that_no_call_reaches_gets_no_number(self):
        line = f"import ctypes; ctypes.CDLL('{helper_library('wheel_user')}').use_wheel()"
        done = self.try_with(mock("steady"), sys.executable, "-c", line, status=2)
        self.assertRegex(done.stdout, "no call reached it: the program calls scipy_.* libwheel.so")
        self.assertNotIn("speedup", load("t.json")["libraries"]["steady"])

    def test_a_program_that_cannot_be_timed_leaves_the_output_whole(self):
        Path("static.c").write_text("int main(void) { return 0; }")
        self.call("cc", "-static", "static.c", "-o", "static")
        Path("t.json").write_text("earlier")
        for program, cause in (
            (["no-such-program"], "status 127. Its last output:\ncannot run no-such-program"),
            (["sh", "-c", "echo oops >&2; exit 3"], "status 3. Its last output:\noops"),
            (["./static"], "nothing can be preloaded into ./static"),
        ):
            self.assertIn(cause, self.try_with("gemmscope", *program, status=2).stderr)
        self.assertEqual(Path("t.json").read_text(), "earlier")
        self.refused("try needs a program", "try")
        self.refused("bad --runs '0'", "try --runs 0 -- true")

    def test_input_from_a_file_is_read_again_by_each_run(self):
        Path("in").write_text("3x4x5x1\n")
        line = '"$0" try --runs 2 -- sh -c \'read word && "$0" $word\' "$1" <in'
        self.assertIn("Medians of 2 runs", self.call("sh", "-c", line, BENCH, CALLER).stdout)

    def test_ctrl_c_leaves_no_process_or_file_behind(self):
        script = "setsid sleep 100 & echo $! $$ >started; mv started pids; sleep 100"
        Path("tmp").mkdir()
        command = [BENCH, "try", "--", "sh", "-c", script]
        variables = environment(TMPDIR=Path("tmp").resolve())
        with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as bench:
            while "pids" not in files() and bench.poll() is None:
                time.sleep(0.01)
            bench.send_signal(signal.SIGINT)
            self.assertNotEqual(bench.wait(timeout=30), 0)
        self.assertEqual([is_running(p) for p in Path("pids").read_text().split()], [False] * 2)
        self.assertEqual(list(Path("tmp").iterdir()), [])

    @timed
    def test_a_planted_gain_and_a_planted_loss_are_found(self):
        libraries = f"gemmscope,{mock('paced_150')},{mock('paced_120')}"
        done = self.try_with(libraries, *PACED, runs=24)
        results = load("t.json")["libraries"]
        verdicts = [result["verdict"] for result in results.values()]
        self.assertEqual(verdicts, ["faster", "slower", "no difference"], done.stdout)
        self.assertIn("Use gemmscope: ", done.stdout)
