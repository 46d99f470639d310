"""Reports and exports."""

import csv
import json
import shutil
import statistics
from pathlib import Path

from tests.support.harness import BENCH, QUICK, SANITIZED, SOURCE, Case, load, timed
from tests.support.results import MARKUP, assert_holds, result, save, save_history


class Exports(Case):
    FIRST = "24x24x24 f32 NN threads=1"

    def setUp(self):
        super().setUp()
        shutil.copy(SOURCE / "tests/released/result.json", "r.json")
        self.ours, self.peer = load("r.json")["results"][0]["libraries"].values()

    def export(self, form):
        return json.loads(self.bench(f"report r.json --export {form}").stdout)

    def test_gbench_has_a_row_a_repetition(self):
        rows = [r for r in self.export("gbench")["benchmarks"] if r["name"] == self.FIRST]
        self.assertEqual([r["real_time"] for r in rows], self.ours["process_ns"])
        self.assertTrue(all(r["time_unit"] == "ns" and r["cpu_time"] > 0 for r in rows))

    def test_gbench_has_nine_repetitions_of_a_new_run_and_their_aggregates(self):
        self.bench(f"--square 24 --threads 1 --vs none {QUICK} --json r.json")
        Path("r.json").write_text(Path("r.json").read_text().replace('"unstable"', '"ignored"'))
        rows = self.export("gbench")["benchmarks"]
        self.assertEqual({r["run_name"] for r in rows}, {self.FIRST})
        self.assertEqual([r.get("repetition_index") for r in rows], [*range(9)] + [None] * 4)
        for kind in "real_time", "cpu_time":
            times = [r[kind] for r in rows[:9]]
            mean, stddev = statistics.mean(times), statistics.stdev(times)
            expected = dict(mean=mean, median=statistics.median(times), stddev=stddev, cv=stddev / mean)
            for row, (name, value) in zip(rows[9:], expected.items()):
                self.assertEqual((row["name"], row["run_type"]), (f"{self.FIRST}_{name}", "aggregate"))
                self.assertAlmostEqual(row[kind], value, delta=value / 1000)

    @timed
    def test_gbench_cpu_time_counts_every_thread(self):
        self.bench("--square 256 --threads 2 --vs none --json r.json")
        median = self.export("gbench")["benchmarks"][-3]
        self.assertAlmostEqual(median["cpu_time"] / median["real_time"], 2, delta=0.15)

    def test_github_action_has_unique_names_where_bigger_is_better(self):
        rows = self.export("github-action")
        self.assertEqual([r["value"] for r in rows[:2]], [self.ours["gflops"], self.peer["ratio"]])
        self.assertEqual(tuple(rows[0]), ("name", "unit", "value", "range"))
        self.assertIn("Haswell kernels are narrower", rows[1]["extra"])
        self.assertEqual(len({r["name"] for r in rows}), 8)

    def test_bencher_has_bounds(self):
        measure = self.export("bencher")[self.FIRST]["ratio-to-openblas"]
        keys = {"value": "ratio", "lower_value": "ratio_low", "upper_value": "ratio_high"}
        self.assertEqual(measure, {theirs: self.peer[ours] for theirs, ours in keys.items()})


class Subject(Case):
    def setUp(self):
        super().setUp()
        three = result(8, ratio=2.0)
        three["libraries"]["mkl"] = result(8, ratio=0.8)["libraries"]["openblas"]
        save("r.json", [three])

    def test_the_best_peer_is_the_fastest_of_the_others(self):
        run = json.loads(self.bench("report r.json --json -").stdout)
        self.assertEqual((run["subject"], run["results"][0]["ratio_to_best"]), ("gemmscope", 0.8))
        self.assertEqual(run["summary"][-1]["library"], "the best peer")

    def test_another_subject_changes_every_ratio_and_export(self):
        self.bench("report r.json --subject openblas --json o.json")
        (only,) = load("o.json")["results"]
        ratios = {name: speed.get("ratio") for name, speed in only["libraries"].items()}
        self.assertEqual(ratios, {"gemmscope": 0.5, "openblas": None, "mkl": 0.4})
        (measures,) = json.loads(self.bench("report o.json --export bencher").stdout).values()
        values = {name: measure["value"] for name, measure in measures.items()}
        others = {"ratio-to-gemmscope": 0.5, "ratio-to-mkl": 0.4, "ratio-to-best": 0.4}
        self.assertEqual(values, {"gflops": 50} | others)
        self.refused("no library named 'blis'", "report r.json --subject blis")

    def test_an_unstable_timing_is_marked_everywhere_and_is_in_no_total(self):
        erratic = result(8, ratio=1800.0)
        erratic["libraries"]["openblas"] |= {"unstable": True, "threads_used": 2}
        save("r.json", [erratic, result(9), result(10)])
        self.bench("report r.json --json o.json --csv o.csv --markdown o.md")
        self.assertEqual(load("o.json")["summary"][0]["geomean"], 1.5)
        self.assertRegex(Path("o.md").read_text(), "1800.*unreliable")
        rows = list(csv.DictReader(Path("o.csv").read_text().splitlines()))
        self.assertEqual([r["unstable"] for r in rows[1::2]], ["true", "false", "false"])
        self.assertNotIn("1800", self.bench("report r.json --export bencher").stdout)


class Stored(Case):
    def test_the_reference_results_open_whole(self):
        paths = sorted((SOURCE / "results").glob("*.json"))
        self.assertTrue(paths)
        for path in paths:
            again = json.loads(self.bench("report --json -", path).stdout)
            assert_holds(self, again["results"], load(path)["results"])


class Text(Case):
    def test_names_stay_text_in_csv_and_markdown(self):
        save("r.json", [result(8, name=MARKUP, peer="@<b>")], cpu="<i>")
        self.bench("report r.json --csv r.csv --markdown r.md")
        row = list(csv.DictReader(Path("r.csv").read_text().splitlines()))[1]
        self.assertEqual((row["name"], row["library"]), ("'" + MARKUP, "'@<b>"))
        self.assertNotRegex(Path("r.md").read_text(), r"(?<!\\)(<[a-z/]|\*a|\[b|> \|)")

    def test_a_history_is_ordered_by_date_and_marks_only_the_regression(self):
        text = self.bench("report --markdown -", *reversed(save_history(5, slower_from=3))).stdout
        marked = [line for line in text.splitlines() if "c00000" in line and "**" in line]
        self.assertEqual(len(marked), 1, text)
        self.assertIn("c000003", marked[0])


class Scaling(Case):
    def cost(self, shapes):
        """CPU time and peak memory, the least of three runs."""
        save("r.json", [result(size + 1, calls=size + 1) for size in range(shapes)])
        command = "report r.json r.json --html r.html --markdown r.md --csv r.csv".split()
        runs = [
            self.call("time", "-f", "%U %S %M", BENCH, *command).stderr.split()[-3:]
            for _ in range(3)
        ]
        return min(float(user) + float(system) for user, system, _ in runs), min(
            int(r[2]) for r in runs
        )

    def test_ten_times_the_shapes_is_far_from_a_hundred_times_the_cost(self):
        if SANITIZED:
            self.skipTest("a sanitizer's costs are its own")
        (time, memory), (more_time, more_memory) = self.cost(1000), self.cost(10000)
        self.assertLess(more_time, 30 * (time + 0.02))  # each of two times is cut to 10 ms
        self.assertLess(more_memory / memory, 12)
