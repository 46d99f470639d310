"""Traces and statistics of a real program, switched on through the environment."""

import re
import resource
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

from tests.support.harness import CALLER, SANITIZED, Case, files, load

TIE_ORDER = """Execute ThreadStart ThreadLoopStart ThreadEnd BlockReserved BlockComputedCoords
    BlockPackedLhs BlockPackedRhs BlockFinished End""".split()
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def ruy_sections(text):
    sections = []
    for line in text.splitlines():
        if line.startswith("#"):
            continue
        name, value = line.split(":")
        if name == "thread_count":
            sections.append({"events": []})
        if name in TIE_ORDER:
            sections[-1]["events"].append((name, *map(int, value.split(","))))
        else:
            sections[-1][name] = float(value)
    return sections


def slices_in(path):
    """With `start` and `end` as a viewer computes them, and `ns` in whole nanoseconds."""
    return [
        e | {"start": e["ts"], "end": e["ts"] + e["dur"], "ns": round(e["dur"] * 1000)}
        for e in load(path)["traceEvents"]
        if e["ph"] == "X"
    ]


def traced_rows(path):
    return [s["args"]["rows"] for s in slices_in(path) if s["cat"] == "call"]


class Traced(Case):
    def trace(self, words, **variables):
        variables = {"RUY_TRACE": 1, "GEMMSCOPE_NUM_THREADS": 2} | variables
        return self.call(CALLER, *words.split(), **variables).stderr


class RuyText(Traced):
    def test_only_the_matching_shape_in_order_with_every_block_finished(self):
        text = self.trace("256x256x256x2 512x512x512x100 8x8x8x1", RUY_TRACE_FILTER_ROWS=512)
        sections = ruy_sections(text)
        self.assertEqual([s["rows"] for s in sections], [512] * 100)
        threads = set()
        for section in sections:
            events = section["events"]
            self.assertEqual((section["thread_count"], section["frequency"]), (2, 1e9))
            keys = [(e[1], TIE_ORDER.index(e[0])) for e in events]
            self.assertEqual(keys, sorted(keys))
            reserved = [e for e in events if e[0] == "BlockReserved"]
            finished = {e[2:]: e[1] for e in events if e[0] == "BlockFinished"}
            self.assertEqual(
                sorted(e[3] for e in reserved), list(range(int(section["num_blocks"])))
            )
            self.assertEqual(len(finished), len(reserved))
            for _, time, thread, block, *_ in reserved:
                self.assertGreater(finished[thread, block], time)
                threads.add(thread)
            self.assertEqual(sum((e[6] - e[4]) * (e[7] - e[5]) for e in reserved), 512 * 512)
        self.assertLessEqual(threads, {0, 1})

    def test_coordinates_are_the_callers_whatever_the_engine_transposed(self):
        (section,) = ruy_sections(self.trace("1x500x3000x1"))
        reserved = [e for e in section["events"] if e[0] == "BlockReserved"]
        self.assertEqual((max(e[6] for e in reserved), max(e[7] for e in reserved)), (1, 3000))

    def test_packing_inside_the_kernel_is_a_state_and_a_packed_line(self):
        text = self.trace("1024x1024x49x1", RUY_TRACE_FILE="t.txt", GEMMSCOPE_STATS=1,
                          GEMMSCOPE_TUNING="zen4", GEMMSCOPE_STRATEGY="tiles")
        self.assertRegex(text, r"(?m)^kernel packing LHS +[1-9]")
        self.assertRegex(text, r"(?m)^pack LHS +0 ")
        (section,) = ruy_sections(Path("t.txt").read_text())
        packed = [e for e in section["events"] if e[0] == "BlockPackedLhs"]
        self.assertEqual(len(packed), section["num_blocks"])

    def test_a_split_depth_is_appended(self):
        (section,) = ruy_sections(self.trace("8x200000x8x1"))
        reserved = [e for e in section["events"] if e[0] == "BlockReserved"]
        self.assertGreater(len(reserved), 1)
        self.assertEqual(sum(e[9] - e[8] for e in reserved), 200000)


class Accounting(Traced):
    WORK = "4x4x4x3 300x300x300x5 400x400x900x1 8x100000x8x2 1x900x900x2 callers=3 200x200x200x10"

    def test_states_sum_to_the_wall_time_and_slices_nest(self):
        self.trace(self.WORK, RUY_TRACE_FILE="t.json", GEMMSCOPE_NUM_THREADS=4)
        slices = slices_in("t.json")
        calls = {s["args"]["call"]: s["args"] for s in slices if s["cat"] == "call"}
        self.assertEqual(len(calls), 43)
        spent = Counter()
        open_ends = defaultdict(list)
        for s in sorted(slices, key=lambda s: (s["start"], -s["end"])):
            ends = open_ends[s["tid"]]
            while ends and ends[-1] <= s["start"]:
                ends.pop()
            self.assertTrue(not ends or s["end"] <= ends[-1], s)
            ends.append(s["end"])
        for s in slices:
            if s["cat"] in ("call", "worker"):
                number = s["args"]["call"]
            elif s["cat"] == "phase":
                spent[number, s["tid"]] += s["ns"]
        self.assertEqual(len(spent), sum(c["plan"]["threads"] for c in calls.values()))
        for (call, _), total in spent.items():
            self.assertEqual(total, calls[call]["wall_ns"])

    def test_concurrent_callers_get_their_own_named_lanes(self):
        self.trace("callers=3 200x200x200x10", RUY_TRACE_FILE="t.json")
        names = {
            e["tid"]: e["args"]["name"]
            for e in load("t.json")["traceEvents"]
            if e["name"] == "thread_name"
        }
        lanes = Counter(names[s["tid"]] for s in slices_in("t.json") if s["cat"] == "call")
        self.assertEqual(lanes, {"caller": 10, "caller 2": 10, "caller 3": 10})

    def statistic(self, text, name):
        """The count and the total time of the first table's rows of that name."""
        overall = text.split("Thread:")[0]
        rows = [rest.split() for rest in re.findall(rf"^{name}  +(.*)", overall, re.M)]
        return sum(int(r[0]) for r in rows), sum(float(r[7]) * UNITS[r[8]] for r in rows)

    def assert_agrees(self, text, name, durations):
        count, total = self.statistic(text, name)
        self.assertEqual(count, len(durations), name)
        self.assertAlmostEqual(sum(durations) / total, 1, delta=0.002, msg=name)

    def test_chrome_json_agrees_with_the_statistics(self):
        text = self.trace(self.WORK, RUY_TRACE_FILE="t.json", GEMMSCOPE_STATS="threads")
        durations = defaultdict(list)
        for s in slices_in("t.json"):
            if s["cat"] in ("phase", "call"):
                durations[s["name"]].append(s["ns"])
        self.assertLessEqual({"kernel", "pack LHS", "reduce", "4x4x4 f32 NN"}, set(durations))
        for name, values in durations.items():
            self.assert_agrees(text, name, values)
        self.assertIn("Thread: worker 1", text)

    def test_ruy_text_agrees_with_the_statistics(self):
        text = self.trace(self.WORK, RUY_TRACE_FILE="t.txt", GEMMSCOPE_STATS=1)
        sections = ruy_sections(Path("t.txt").read_text())
        self.assert_agrees(text, "call", [s["events"][-1][1] for s in sections])
        blocks = re.search(r"^blocks reserved .* (\d+) +\S+$", text, re.M).group(1)
        self.assertEqual(int(blocks), sum(s["num_blocks"] for s in sections))

    def test_the_picture_agrees_with_the_statistics(self):
        text = self.trace("400x400x900x1", RUY_TRACE_FILE="t.SVG", GEMMSCOPE_STATS=1)
        durations = defaultdict(list)
        for title in ElementTree.parse("t.SVG").iterfind(".//{*}title"):
            if found := re.match(r"([\w -]+): ([\d.]+) (\w+)", title.text):
                durations[found[1]].append(float(found[2]) * UNITS[found[3]])
        for name in ("plan", "kernel", "pack LHS"):
            self.assert_agrees(text, name, durations[name])

    def test_a_million_calls_stay_inside_the_cap(self):
        text = self.trace("4x4x4x1000000", RUY_TRACE_FILE="t.txt", GEMMSCOPE_STATS=1)
        peak_mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        self.assertTrue(SANITIZED or peak_mib < 64 + 16, peak_mib)
        self.assertEqual(self.statistic(text, "call")[0], 1000000)
        kept = 0
        with open("t.txt") as trace:
            for line in trace:
                kept += line.startswith("End:")
        self.assertEqual(kept + int(re.match(r"# (\d+) calls dropped", line)[1]), 1000000)


class Files(Traced):
    def test_no_child_clobbers_its_parents_file(self):
        self.trace("11x9x9x1 fork 22x9x9x2 spawn 33x9x9x1 11x9x9x1", RUY_TRACE_FILE="t.json")
        self.assertEqual(traced_rows("t.json"), [11, 11])
        children = [name for name in files() if re.fullmatch(r"t\.\d+\.json", name)]
        self.assertEqual(sorted(map(traced_rows, children)), [[22, 22], [33]])
        self.assertEqual(len(files()), 3)

    def test_percent_p_is_the_process_id(self):
        self.trace("9x9x9x1", RUY_TRACE_FILE="t-%p.json")
        (name,) = files()
        self.assertEqual(name, f"t-{slices_in(name)[0]['pid']}.json")

    def test_switched_off_it_says_and_writes_nothing(self):
        for value in ("", "0", "off", "FALSE"):
            self.assertEqual(self.trace("9x9x9x1", RUY_TRACE=value, RUY_TRACE_FILE="t.json"), "")
        self.assertEqual(files(), [])

    def test_a_problem_is_one_line_and_the_product_is_still_computed(self):
        Path("t.json").write_text("earlier")
        for words, variables in {
            "matched no call": {"RUY_TRACE_FILTER": "7x7x7"},
            "bad RUY_TRACE_FILTER": {"RUY_TRACE_FILTER": "7x7"},
            "bad RUY_TRACE_FILTER_COLS": {"RUY_TRACE_FILTER_COLS": "many"},
            "cannot write": {"RUY_TRACE_FILE": "missing/t.json"},
            "bad GEMMSCOPE_NUM_THREADS": {"RUY_TRACE": 0, "GEMMSCOPE_NUM_THREADS": "-2"},
            "GEMMSCOPE_TUNING='z80': expected one of": {"RUY_TRACE": 0, "GEMMSCOPE_TUNING": "z80"},
            "GEMMSCOPE_STRATEGY": {"RUY_TRACE": 0, "GEMMSCOPE_STRATEGY": "guess"},
            "GEMMSCOPE_ISA": {"RUY_TRACE": 0, "GEMMSCOPE_ISA": "mmx"},
        }.items():
            (line,) = self.trace(
                "99x99x99x2", **{"RUY_TRACE_FILE": "t.json"} | variables
            ).splitlines()
            self.assertIn(words, line)
        self.assertEqual(Path("t.json").read_text(), "earlier")
