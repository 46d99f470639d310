"""Reports and exports, with the page opened in headless Chromium."""

import csv
import json
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.support.harness import BENCH, QUICK, SANITIZED, SOURCE, Case, load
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


class Page(Case):
    def open_page(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        quiet = "disable-gpu disable-quic disable-background-networking disable-component-update"
        for flag in ["headless", *quiet.split()] + ["no-sandbox"] * (os.getuid() == 0):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.addCleanup(self.browser.quit)
        self.browser.get(Path("r.html").resolve().as_uri())

    def texts(self, selector):
        return [e.text for e in self.browser.find_elements(By.CSS_SELECTOR, selector)]

    def assert_quiet_and_offline(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        urls = {
            e["params"]["request"]["url"]
            for e in events
            if e["method"] == "Network.requestWillBeSent"
        }
        self.assertEqual({u for u in urls if not u.startswith("data:")}, {self.browser.current_url})

    def test_the_table_sorts_and_names_stay_text(self):
        save(
            "r.json",
            [result(8, 9.5, name=MARKUP), result(9, 11, name="b"), result(10, 0.5, name="c")],
        )
        self.bench("report r.json --html r.html")
        self.open_page()
        heading = self.browser.find_element(By.XPATH, "//button[.='Ratio to openblas']")
        for expected in (["c", MARKUP, "b"], ["b", MARKUP, "c"]):
            heading.click()
            self.assertEqual(self.texts("#results td:first-child"), expected)
        self.assert_quiet_and_offline()

    def test_a_traced_run_shows_its_breakdown_and_timeline(self):
        self.bench(f"--square 200 {QUICK} --trace t.txt --html r.html")
        self.open_page()
        self.assertIn("kernel", self.texts("#traces .legend span"))
        self.assertGreater(self.browser.execute_script("return document.images[0].naturalWidth"), 0)
        self.assert_quiet_and_offline()

    def test_an_explanation_has_a_bar_for_each_library_and_stays_text(self):
        explained = result(64)
        for entry in explained["libraries"].values():
            entry["phases"] = {"kernel": 0.6, "packing": 0.4, "waiting": 0, "other": 0}
            entry["causes"] = [{"cause": "packing", "share": 0.4, "evidence": MARKUP, "advice": ""}]
        self.bench("report --html r.html", save("r.json", [explained]))
        self.open_page()
        self.assertEqual(len(self.texts("#explanations .stack")), 2)
        gap, *losses = self.texts("#explanations li")
        self.assertEqual(gap, "openblas takes 2.62 us longer than gemmscope: 1.57 in the kernel, 1.05 packing.")
        self.assertEqual(losses, [f"packing, 40%: {MARKUP}."] * 2)
        self.assert_quiet_and_offline()

    def test_a_history_marks_its_regression(self):
        self.bench("report --html r.html", *save_history(30, slower_from=17))
        self.open_page()
        (line,) = self.texts("#history li")
        self.assertIn("Regression at c000017", line)
        self.assert_quiet_and_offline()
