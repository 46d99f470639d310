"""The scope, on a stripped library whose phases are planted, and on real ones."""

import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

from tests.support.harness import BENCH, BLAS, QUICK, Case, helper_library, load, timed
from tests.support.results import MARKUP

PLANTED = f"--subject planted={helper_library('planted')} --vs none --square 4 --threads 1"
PHASES = ("packing", "kernel", "waiting")


def plant(copy, multiply, wait, habit=""):
    return {"PLANT_COPY": copy, "PLANT_MULTIPLY": multiply, "PLANT_WAIT": wait, "PLANT": habit}


class Scope(Case):
    def explain(self, options, *more, **variables):
        done = self.bench(f"{options} --no-findings --explain --json r.json", *more, **variables)
        return done.stdout, load("r.json")["results"][0]["libraries"]

    @timed
    def test_planted_shares_are_found_within_three_points(self):
        for shares in ((20, 70, 10), (45, 15, 40), (0, 100, 0)):
            _, found = self.explain(PLANTED, **plant(*(10 * share for share in shares)))
            for phase, share in zip(PHASES, shares):
                self.assertAlmostEqual(found["planted"]["phases"][phase], share / 100, delta=0.03)

    @timed
    def test_it_agrees_with_the_tracer_within_five_points(self):
        for shape in ("--square 512", "--rows 32 --depth 20000 --cols 32 --trans TN"):
            for by_names in ({}, {"GEMMSCOPE_SCOPE_BY_NAMES": 1}):
                text, found = self.explain(f"{shape} --threads 2 --vs copy={BLAS}", **by_names)
                self.assertEqual("by symbol names" in text, bool(by_names))
                self.assertEqual(found["copy"]["phase_threads"], 2)
                for phase, share in found["gemmscope"]["phases"].items():
                    self.assertAlmostEqual(found["copy"]["phases"][phase], share, delta=0.05)

    def test_a_library_that_cannot_be_sampled_keeps_its_timing_and_gets_no_shares(self):
        for habit, why in {
            "blocks": "blocks the signal",
            "blocks-in-calls": "blocks the signal",
            "takes": "takes the signal",
            "starts-threads": "starts new threads",
            "sleeps": "times as long|too few",
        }.items():
            with self.subTest(habit):
                text, found = self.explain(f"{PLANTED} --time 0.001", **plant(0, 60, 0, habit))
                self.assertRegex(text, f"planted could not be sampled: .*({why})")
                self.assertGreater(found["planted"]["gflops"], 0)
                self.assertFalse({"phases", "causes"} & set(found["planted"]))

    def test_stripped_code_that_is_not_decoded_gets_no_shares(self):
        variables = plant(100, 100, 0) | {"GEMMSCOPE_SCOPE_BY_NAMES": 1}
        text, _ = self.explain(f"{PLANTED} --time 0.001", **variables)
        self.assertIn("could not be sampled: its code can be neither decoded nor named", text)

    @timed
    def test_each_planted_cause_is_first_and_its_advice_gains(self):
        for habit, options, cause, advice in (
            ("minds-alignment", "--offset 4", "misaligned operands", "Align"),
            ("minds-transposes", "--trans TN", "packing", "Store A.* the other way round"),
        ):
            variables = plant(40, 20, 0, habit)
            _, found = self.explain(f"{PLANTED} {options}", **variables)
            first = found["planted"]["causes"][0]
            self.assertEqual(first["cause"], cause)
            self.assertRegex(first["advice"], advice)
            command = shlex.split(first["advice"].split(": bench ")[1])
            self.call(BENCH, *command, "--json", "after.json", **variables)
            after = load("after.json")["results"][0]["libraries"]["planted"]
            self.assertLess(after["time_ns"], found["planted"]["time_ns"] / 2)

    @timed
    def test_what_gains_nothing_is_not_advised(self):
        text, found = self.explain(f"{PLANTED} --offset 4", **plant(200, 100, 0))
        self.assertEqual([c["advice"] for c in found["planted"]["causes"] if c["advice"]], [])
        self.assertRegex(text, "Tried, with no sure gain: alignment, .*TN, NT, TT")

    @timed
    def test_a_slow_kernel_that_meets_subnormals_is_blamed_on_them(self):
        for habit, cause in (("", "kernel below peak"), ("meets-subnormals", "subnormal operands")):
            _, found = self.explain(PLANTED, **plant(0, 100, 0, habit))
            self.assertEqual(found["planted"]["causes"][0]["cause"], cause)

    @timed
    def test_a_serial_library_ran_on_one_thread(self):
        _, found = self.explain(PLANTED.replace("threads 1", "threads 2"), **plant(30, 40, 30))
        self.assertEqual(found["planted"]["causes"][0]["cause"], "ran on one thread")

    @timed
    def test_a_comparison_names_the_phase_that_grew_in_any_library(self):
        library = helper_library("planted")
        Path("head.so").write_bytes(library.read_bytes())
        options = f"compare {library} head.so --square 4 --threads 1 --env head:PLANT_WAIT=150"
        text = self.bench(options, status=1, **plant(100, 100, 50)).stdout
        self.assertRegex(text, r"slower: waiting \+\d+%")

    @timed
    def test_the_gap_is_one_sentence_whose_parts_add_up(self):
        library = helper_library("planted")
        options = PLANTED.replace("none", f"slow={library}") + " --env slow:PLANT_COPY=300"
        text, _ = self.explain(options, **plant(100, 100, 0))
        gap, packing = re.search(
            r"slow takes (\d+) us longer than planted: (\d+) packing", text
        ).groups()
        self.assertAlmostEqual(int(gap), 200, delta=20)
        self.assertAlmostEqual(int(packing), int(gap), delta=20)

    def test_one_picture_and_one_chrome_trace_have_every_library(self):
        name = "<b>&"
        options = f"--square 200 --threads 2 {QUICK} --vs openblas,{name}={BLAS}"
        self.bench(f"{options} --trace both.svg")
        labels = [text.strip() for text in ElementTree.parse("both.svg").getroot().itertext()]
        self.assertLessEqual({"gemmscope", "traced", "openblas", name}, set(labels))
        self.assertRegex(" ".join(labels), "(folded from samples|could not be sampled).*C by block")
        self.bench(f"{options} --trace both.json")
        events = load("both.json")["traceEvents"]
        processes = [e["args"]["name"] for e in events if e["name"] == "process_name"]
        self.assertIn("gemmscope (one traced call of each shape)", processes)
        self.assertIn("Plan:", self.bench("explain both.json").stdout)

    @timed
    def test_a_chrome_trace_needs_no_engine_and_its_phases_fill_the_call(self):
        self.bench(f"{PLANTED} {QUICK} --trace t.json", **plant(100, 100, 100))
        call, *phases = [e for e in load("t.json")["traceEvents"] if e["ph"] == "X"]
        self.assertIn("folded from samples", call["name"])
        self.assertAlmostEqual(sum(e["dur"] for e in phases), call["dur"], delta=0.01)
        for third, phase in enumerate(PHASES):
            middle = call["dur"] * (third + 0.5) / 3
            self.assertEqual([e["name"] for e in phases if e["ts"] <= middle][-1], phase)

    def test_an_explanation_travels_and_stays_text(self):
        self.explain("--square 100 --threads 1 --time 0.001 --vs none")
        stored = load("r.json")
        found = stored["results"][0]["libraries"]["gemmscope"]
        self.assertAlmostEqual(sum(found["phases"].values()), 1, places=5)
        found["causes"] = [{"cause": "packing", "share": 0.3, "evidence": MARKUP, "advice": "Do"}]
        Path("r.json").write_text(json.dumps(stored))
        self.assertIn(f"1. packing, 30%: {MARKUP}", self.bench("report r.json").stdout)
        self.bench("report r.json --markdown r.md --json again.json")
        self.assertRegex(Path("r.md").read_text(), r"(?s)\| kernel \|.*1\. packing, 30%: .*&lt;img")
        self.assertEqual(load("again.json")["results"][0]["libraries"]["gemmscope"], found)
        found["phases"]["kernel"] += 1
        Path("r.json").write_text(json.dumps(stored))
        self.refused("phases", "report r.json")
