"""The page, opened in headless Chromium."""

import json
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.support.harness import QUICK, Case
from tests.support.results import MARKUP, result, save, save_comparisons, save_history

MACHINE = {"cpu": "Some CPU", "usable_cores": 2, "peak_gflops": {"f32": 100}, "memory_gbps": 20}


class Page(Case):
    def open_page(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        quiet = "disable-gpu disable-quic disable-background-networking disable-component-update"
        for flag in ["headless", *quiet.split()] + ["no-sandbox"] * (os.getuid() == 0):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.add_argument("--window-size=1400,900")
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
        self.assertEqual(
            gap, "openblas takes 2.62 us longer than gemmscope: 1.57 in the kernel, 1.05 packing."
        )
        self.assertEqual(losses, [f"packing, 40%: {MARKUP}."] * 2)
        self.assert_quiet_and_offline()

    def test_a_history_marks_its_regression(self):
        self.bench("report --html r.html", *save_history(30, slower_from=17))
        self.open_page()
        (line,) = self.texts("#history li")
        self.assertIn("Regression at c000017", line)
        self.assert_quiet_and_offline()

    def open_results(self, results):
        machine = MACHINE | {"all_cores_memory_gbps": 30}
        self.bench("report --html r.html", save("r.json", results, machine=machine))
        self.open_page()

    def test_a_sweep_gets_lines_and_two_swept_sizes_a_heat_map(self):
        sweep = [result(8, peer=MARKUP, cols=n) for n in (10, 20, 30)]
        sizes = [(m, n) for m in (1, 2) for n in (1, 2, 3)]
        grid = [result(8, m + n / 10, peer=MARKUP, rows=m, cols=n, trans="TN") for m, n in sizes]
        self.open_results(sweep + grid)
        titles = self.texts("#speed figcaption")
        self.assertEqual(titles[0], "8 x 8 x cols f32 NN, 2 threads")
        self.assertEqual(titles[2], "rows x 8 x cols f32 TN, 2 threads")
        self.assertEqual(len(self.texts("#speed .interval")), 3)
        self.assertEqual(self.texts("#speed .value"), [f"{m + n / 10:.2f}" for m, n in sizes])
        self.assertIn(f"gemmscope over {MARKUP}:", self.texts("#speed .legend span"))
        self.assertIn(MARKUP, self.texts("#roofline .legend span"))
        self.assertIn("memory, 30 GB/s", [text.strip() for text in self.texts("#roofline text")])
        marks = self.browser.find_elements(By.CSS_SELECTOR, "#roofline .legend path")
        self.assertEqual(len({mark.get_attribute("d") for mark in marks}), 2)
        self.assertIn(f"as fast as {MARKUP}", self.texts("#headline")[0])
        self.assert_quiet_and_offline()

    def test_layers_get_bars_by_their_share_and_six_libraries_fit(self):
        layers = [result(512, name="first", calls=1), result(256, name=MARKUP, calls=24, lda=300)]
        for layer in layers:
            for name in "mkl", "blis", "onednn", "onednn-matmul":
                layer["libraries"][name] = layer["libraries"]["openblas"]
        self.open_results(layers)
        shares = [f"{MARKUP}: 75.0% of the time", "first: 25.0% of the time"]
        self.assertEqual(self.texts("#speed figcaption"), shares)
        table = self.browser.find_element(By.CSS_SELECTOR, "#results .scroll")
        self.assertEqual(table.get_property("scrollWidth"), table.get_property("clientWidth"))
        self.assert_quiet_and_offline()

    def test_comparisons_draw_each_shape_and_its_drift(self):
        changes = [0.04 * (10 <= i < 18) for i in range(30)]
        self.bench("report --html r.html", *save_comparisons(changes, label=MARKUP))
        self.open_page()
        self.assertEqual(self.texts("#history figcaption"), [MARKUP, "steady"])
        self.assertEqual(len(self.texts("#history rect.drift")), 1)
        self.assertIn(f"{MARKUP} +36.9%", self.texts("#history li")[0])
        self.assert_quiet_and_offline()
