"""Files that version 0.1.0 wrote, which every later version must read whole."""

import csv
import json

from tests.support.harness import BLAS, SOURCE, Case, load
from tests.support.results import assert_holds

RELEASED = SOURCE / "tests/released"


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}/{name}")}
    return {path}


class Released(Case):
    def test_a_result_file(self):
        again = json.loads(self.bench("report --json -", RELEASED / "result.json").stdout)
        assert_holds(self, again, load(RELEASED / "result.json"))

    def test_a_shape_file(self):
        listed = self.bench("--list --shapes", RELEASED / "shapes.csv").stdout
        stored = (RELEASED / "shapes.csv").read_text()
        assert_holds(self, *(list(csv.DictReader(t.splitlines())) for t in (listed, stored)))

    def test_a_chrome_trace(self):
        text = self.bench("explain", RELEASED / "trace.json").stdout
        events = load(RELEASED / "trace.json")["traceEvents"]
        calls = [event["args"] for event in events if event.get("cat") == "call"]
        shapes = ["{rows}x{depth}x{cols}".format(**call) for call in calls]
        self.assertGreater(len(set(shapes)), 1)
        for shape in shapes:
            self.assertRegex(text, rf"{shape} .*\b{shapes.count(shape)} traced call")

    def test_a_comparison_still_has_every_key(self):
        options = "--square 24 --time 0.01 --threshold 900 --json c.json"
        self.bench(f"compare {options}", BLAS, BLAS)
        self.assertLessEqual(keys(load(RELEASED / "comparison.json")), keys(load("c.json")))
        self.assertEqual(load("c.json")["comparison_schema"], 1)
