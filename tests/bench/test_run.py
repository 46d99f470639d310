"""Timing shapes: what is reported, what is refused, and peers that misbehave."""

import csv
import os
import signal
import subprocess
import time
from pathlib import Path

from tests.support.harness import BENCH, QUICK, Case, environment, files, load, mock, timed


def sizes(path):
    return [(r["rows"], r["depth"], r["cols"]) for r in load(path)["results"]]


class Results(Case):
    def test_the_table_and_both_files_agree_beside_openblas(self):
        options = "--type f64 --trans TN --layout row --alpha 2 --beta 0.5 --pad 3 --threads 2"
        table = self.bench(
            f"--rows 33 --depth 20 --cols 9 {options} {QUICK} --json r.json --csv r.csv"
        ).stdout
        (result,) = load("r.json")["results"]
        self.assertEqual(
            [result[k] for k in ("type", "trans", "threads", "lda")], ["f64", "TN", 2, 36]
        )
        ours, peer = result["libraries"]["gemmscope"], result["libraries"]["openblas"]
        self.assertTrue(ours["verified"] and peer["verified"])
        self.assertAlmostEqual(ours["gflops"] * ours["time_ns"] / (2 * 33 * 20 * 9), 1, places=3)
        self.assertTrue(peer["ratio_low"] <= peer["ratio"] <= peer["ratio_high"])
        self.assertGreaterEqual(len(ours["process_ns"]), 6)
        self.assertRegex(table, r"33x20x9 f64 TN row .*\d\.\d\dx \(")
        rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
        self.assertAlmostEqual(float(rows[1]["ratio"]) / peer["ratio"], 1, places=3)

    @timed
    def test_a_peer_of_known_speed_is_reported_at_no_more_than_that_speed(self):
        self.bench(f"--square 16 --time 0.3 --vs {mock('steady')} --json r.json")
        peer = load("r.json")["results"][0]["libraries"]["steady"]
        self.assertTrue(0.02 < peer["gflops"] <= 0.1 and peer["ratio"] > 1, peer)

    def test_lists_and_ranges_are_crossed_and_shards_partition_them(self):
        sweep = f"--rows 2:8:x2 --depth 3,5 --cols 1:7:6 --vs none {QUICK}"
        for shard in (1, 2):
            self.bench(f"{sweep} --shard {shard}/2 --json {shard}.json")
        self.bench("report 2.json 1.json --json all.json")
        crossed = [(r, d, c) for r in (2, 4, 8) for d in (3, 5) for c in (1, 7)]
        self.assertEqual(sorted(sizes("all.json")), crossed)

    def test_cold_operands_still_verify(self):
        self.bench(f"--square 300 --cold --vs none {QUICK} --json r.json")
        self.assertTrue(load("r.json")["results"][0]["libraries"]["gemmscope"]["verified"])

    def test_the_filter_selects_what_is_run_and_traced(self):
        done = self.bench(
            f"--square 20,30 {QUICK} --json r.json", RUY_TRACE=1, RUY_TRACE_FILTER_ROWS=30
        )
        self.assertEqual(sizes("r.json"), [(30, 30, 30)])
        self.assertIn("left out 1 of 2", done.stderr)
        self.assertEqual(
            {line for line in done.stderr.splitlines() if "rows:" in line}, {"rows:30"}
        )

    def test_a_random_suite_depends_on_its_seed_alone(self):
        for name, seed in (("a", 5), ("b", 5), ("c", 6)):
            self.bench(
                f"--suite random --seed {seed} --vs none {QUICK} --json {name}",
                RUY_TRACE_FILTER="1-60x1-60x1-60",
            )
        self.assertEqual(sizes("a"), sizes("b"))
        self.assertNotEqual(sizes("a"), sizes("c"))

    def test_every_listed_option_is_crossed(self):
        options = "--type f32,f64 --trans NN,TN --layout col,row --beta 0,1 --pad 0,3"
        listed = self.bench(f"--square 4,5 {options} --list").stdout.splitlines()
        self.assertEqual(len(set(listed[1:])), 64)

    def test_info_names_the_machine_and_the_peers(self):
        self.assertRegex(
            self.bench("info").stdout, r"(?s)CPU.*Kernels.*FMA peak.*Counters.*OpenBLAS"
        )


class BadInput(Case):
    def test_one_message_and_no_change_to_an_output(self):
        Path("r.json").write_text("earlier")
        for arguments, cause in {
            "--square 0": "'0'",
            "--square -4": "'-4'",
            "--rows big --depth 1 --cols 1": "'big'",
            "--rows 8 --cols 8": "--depth is missing",
            "--square 9:1:1": "9:1:1",
            "--square 1:9:x1": "1:9:x1",
            "--sqare 8": "unknown option '--sqare'",
            "--suite huge": "unknown suite",
            "--trans XY": "--trans",
            "--threads 0": "--threads",
            "--time nan": "--time",
            "--shard 3/2": "--shard",
            "--square 8 --lda 7": "lda",
            "--vs nothing=/no/such.so": "'nothing'",
            "--vs m=libm.so.6": "cblas_sgemm",
            "--csv no/folder.csv": "no/folder.csv",
            "--csv r.json": "two outputs",
            "--shapes missing.csv": "missing.csv",
            "--rows 1:999:1 --depth 1:999:1 --cols 1:999:1": "limit",
            "--square 2000000": "memory",
            "--subject nothing=/no/such.so": "'nothing'",
            "--subject nothing=/no/such.c": "no file /no/such.c",
            "--subject eigen": "unknown library 'eigen'",
            "--subject openblas --vs openblas": "is taken",
            "--env blis:BLIS_ARCH_TYPE=skx": "for no library",
            "--env openblas": "NAME:VARIABLE=VALUE",
            "--subject openblas --trace t.txt": "add it to --vs",
            "--list": "times nothing",
        }.items():
            with self.subTest(arguments):
                self.refused(cause, f"{arguments} --json r.json")
        self.refused("match none", "--square 8", RUY_TRACE_FILTER="9x9x9")
        self.refused("bad RUY_TRACE_FILTER", "--square 8", RUY_TRACE_FILTER="9")
        self.assertEqual((files(), Path("r.json").read_text()), (["r.json"], "earlier"))


class BadPeers(Case):
    def run_beside(self, name, status, words):
        done = self.bench(
            f"--square 24,8 {QUICK} --vs {mock(name)},openblas --json r.json", status=status
        )
        self.assertRegex(done.stderr, rf"{name} at 24x24x24.*{words}")
        results = [r["libraries"] for r in load("r.json")["results"]]
        self.assertFalse(results[0][name]["verified"])
        self.assertFalse({"gflops", "ratio"} & set(results[0][name]))
        self.assertTrue(all(r["openblas"]["ratio"] > 0 for r in results))
        return results

    def test_one_wrong_element_is_exit_1_and_never_a_speed(self):
        self.run_beside("wrong", 1, "wrong result")
        self.run_beside("wrong_later", 1, "wrong result")

    def test_one_term_missing_from_four_million_is_wrong(self):
        deep = f"--rows 2 --depth 4000000 --cols 1 {QUICK} --threads 1"
        done = self.bench(f"{deep} --vs {mock('drops_a_term')},openblas", status=1)
        self.assertRegex(done.stderr, "^bench: drops_a_term at .*wrong result[^\n]*\n$")

    def test_a_crash_is_named_and_its_other_shapes_are_kept(self):
        self.assertTrue(self.run_beside("crash", 2, "crashed")[1]["crash"]["verified"])

    def test_a_hang_is_named(self):
        self.run_beside("hang", 2, "hung")


def workers_of(session):
    def in_session(folder):
        try:
            state, _, _, its_session = (folder / "stat").read_text().rsplit(")")[-1].split()[:4]
            return int(its_session) == session and state != "Z"
        except OSError:
            return False

    return [folder for folder in Path("/proc").glob("[0-9]*") if in_session(folder)]


class Interruption(Case):
    def stop_after_one_shape(self, signal_number):
        command = [BENCH, *"--square 40:400:1 --time 0.3 --json r.json".split()]
        with subprocess.Popen(
            command, env=environment(), stdout=subprocess.PIPE, start_new_session=True
        ) as bench:
            while b"40x40x40" not in bench.stdout.readline():
                self.assertIsNone(bench.poll())
            time.sleep(0.1)
            os.killpg(bench.pid, signal_number)
            bench.communicate()
        self.assertEqual(bench.returncode, -signal_number)
        deadline = time.time() + 20
        while workers_of(bench.pid):
            self.assertLess(time.time(), deadline)

    def test_ctrl_c_keeps_the_measured_shapes_and_leaves_nothing_else(self):
        self.stop_after_one_shape(signal.SIGINT)
        self.assertEqual((files(), sizes("r.json")[0]), (["r.json"], (40, 40, 40)))

    def test_stopped_workers_die_with_a_killed_bench(self):
        self.stop_after_one_shape(signal.SIGKILL)
        self.assertEqual(files(), [])


class Unreliable(Case):
    @timed
    def test_an_erratic_peer_is_marked_and_kept_out_of_the_mean(self):
        options = f"--square 8,9 --threads 1 --time 0.5 --no-findings --vs {mock('erratic')}"
        table = self.bench(f"{options} --json r.json").stdout
        self.assertRegex(table, r"\)\?\s+unreliable, though timed twice: erratic")
        run = load("r.json")
        self.assertTrue(all(r["libraries"]["erratic"]["unstable"] for r in run["results"]))
        self.assertNotIn("geomean", run["summary"][0])

    @timed
    def test_a_short_timing_on_an_idle_machine_is_seldom_unreliable(self):
        options = "--square 256 --threads 2 --vs none --time 0.1 --json r.json"
        tables = [self.bench(options).stdout for _ in range(20)]
        self.assertLessEqual(sum("unreliable," in table for table in tables), 4)

    @timed
    def test_a_busy_machine_gives_no_clean_ratio(self):
        cores = len(os.sched_getaffinity(0))
        for _ in range(cores):
            loop = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(loop.wait)
            self.addCleanup(loop.kill)
        table = self.bench(f"--square 1000 --threads {cores} --time 0.3").stdout
        self.assertRegex(table, "unreliable.*waited for a core")


class Findings(Case):
    def findings_on(self, name):
        self.bench(f"--square 16:32:4 --threads 1 --time 0.3 --vs {mock(name)} --json r.json")
        found = load("r.json")["findings"]
        return [pair for pair in zip(found[::2], found[1::2]) if f" {name} " in pair[0]]

    @timed
    def test_a_planted_cliff_is_found_with_a_command_that_shows_it(self):
        ((sentence, command),) = self.findings_on("cliff")
        self.assertRegex(sentence, "^cliff: cliff runs 24x24x24 ")
        self.assertIn("24x24x24", self.bench(command.split(maxsplit=1)[1] + f" {QUICK}").stdout)

    @timed
    def test_a_planted_step_is_found(self):
        ((sentence, _),) = self.findings_on("step")
        self.assertRegex(sentence, "^cliff: step steps down at 24x24x24 .* and stays down")

    @timed
    def test_a_steady_library_gets_no_finding(self):
        self.assertEqual(self.findings_on("steady"), [])
