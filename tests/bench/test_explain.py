"""Explanations of real traces."""

import re
from pathlib import Path

from tests.support.harness import CALLER, QUICK, Case, load
from tests.support.results import save


class Explain(Case):
    def test_the_breakdown_sums_to_the_whole_on_a_run_and_from_its_file(self):
        live = self.bench(f"--square 300 --threads 2 {QUICK} --explain --trace t.json").stdout
        self.assertRegex(live, r"(gemmscope|openblas) (takes|could not be sampled)|unreliable")
        for text in (live, self.bench("explain t.json").stdout):
            shares = re.findall(r"^    \w.* +([\d.]+)%", text, re.M)
            self.assertAlmostEqual(sum(map(float, shares)), 100, delta=0.5)
            self.assertRegex(text, r"(?s)Plan: +tiles.*Time: +2 threads")
            self.assertIn("FMA peak", text)
            explanation = text[re.search(r"threads=2|traced calls,", text).start() :]
            self.assertEqual(len(set(re.findall(r"\d ([num]?s)\b", explanation))), 1, explanation)

    def traced(self, *words):
        self.call(CALLER, *words, RUY_TRACE=1, RUY_TRACE_FILE="t.json")
        return [e["args"] for e in load("t.json")["traceEvents"] if e.get("cat") == "call"]

    def test_a_trace_has_each_calls_own_alignment_and_subnormals(self):
        for shape in ("8x8x8x1", "300x100x300x1"):
            calls = self.traced("threads=2", "subnormal=7", shape, "subnormal=0", "offset=4", shape)
            facts = [(call.get("subnormals"), call.get("misaligned_a")) for call in calls]
            self.assertEqual(facts, [(True, None), (None, 16)])

    def test_many_shapes_start_with_the_whole_program_and_advice_is_called_untested(self):
        self.traced("threads=1", *(f"{size}x3x2x50" for size in range(2, 12)))
        text = self.bench("explain t.json").stdout
        self.assertRegex(text, r"(?s)^[^:]*whole program: 500 calls of 10 shapes.*?  1\. too small")
        self.assertEqual(text.count("Plan:"), 5)
        self.assertEqual(set(re.findall(r"Try[^:]*", text)), {"Try (untested)"})

    def test_truncated_foreign_and_oversized_files_are_refused(self):
        self.call(CALLER, "99x99x99x3", RUY_TRACE=1, RUY_TRACE_FILE="t.json")
        whole = Path("t.json").read_text()
        Path("cut.json").write_text(whole[: len(whole) // 2])
        Path("foreign.json").write_text('{"traceEvents": []}')
        Path("newer.json").write_text(whole.replace('"format":1', '"format":2'))
        with open("huge.json", "w") as huge:
            huge.truncate(2 << 30)
        for path, cause in {
            "cut.json": "cut",
            "foreign.json": "gemmscope",
            save("result.json", []): "trace",
            "newer.json": "newer",
            "huge.json": "limit",
        }.items():
            self.refused(cause, "explain", path)
