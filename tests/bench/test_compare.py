"""The gate, on libraries and on result files."""

import shutil
from pathlib import Path

from tests.support.harness import BLAS, Case, helper_library, load, timed
from tests.support.results import result, save


class Libraries(Case):
    def compare(self, base, head, options, status):
        self.bench(
            f"compare {options} --threads 1 --time 0.2 --json c.json", base, head, status=status
        )
        return load("c.json")["shapes"]

    @timed
    def test_only_the_slowed_shape_is_slower_and_the_reverse_is_faster(self):
        steady, cliff = helper_library("steady"), helper_library("cliff")
        unchanged, slowed = self.compare(steady, cliff, "--square 16,24 --threshold 50", 1)
        self.assertEqual(slowed["verdict"], "slower")
        self.assertIn(unchanged["verdict"], ("same", "inconclusive"))
        self.assertEqual(self.compare(cliff, steady, "--square 24", 0)[0]["verdict"], "faster")

    @timed
    def test_slowed_packing_is_caught_and_named(self):
        options = "--rows 512 --depth 256 --cols 200 --trans TN"
        (shape,) = self.compare(BLAS, helper_library("slow_packing"), options, 1)
        self.assertRegex(shape["detail"], r"^pack LHS \+\d+%")

    def test_a_wrong_result_fails_the_gate(self):
        (shape,) = self.compare(BLAS, helper_library("wrong"), "--square 16", 1)
        self.assertEqual(shape["verdict"], "wrong")

    def test_the_default_suite_has_what_base_has_on_one_thread_and_on_all(self):
        own = helper_library("slow_packing")
        only = {"RUY_TRACE_FILTER": "24x24x24,200x200x200,256x256x256"}
        options = "compare --time 0.01 --threshold 900 --json c.json"
        self.bench(options, BLAS, own, **only)
        shapes = [shape["shape"].split() for shape in load("c.json")["shapes"]]
        self.assertEqual([words[1] for words in shapes], ["f32", "f32", "cf64", "f16"])
        self.assertEqual(shapes[1][-1], "threads=1")
        Path("k.c").write_text("void sgemm_(void); void use(void) { sgemm_(); }")
        self.call("cc", "-shared", "-fPIC", "k.c", "-o", "k.so", "-lopenblas")
        text = self.bench(f"{options} --strict ./k.so ./k.so", **only).stdout
        self.assertIn("Not timed: 1 shape of types or routines that base lacks.", text)

    def test_each_side_gets_its_own_dependencies_or_a_refusal(self):
        Path("front.c").write_text("")
        for side, build in (("base", "steady"), ("head", "wrong")):
            Path(side).mkdir()
            shutil.copy(helper_library(build), f"{side}/libback.so")
            link = f"-shared front.c -o {side}/libfront.so -Wl,--no-as-needed -L{side} -lback"
            self.call("cc", *link.split())
        command = "compare base/libfront.so head/libfront.so --square 8 --time 0.01"
        found_first = {"LD_LIBRARY_PATH": Path("base").resolve()}
        self.assertIn("wrong", self.bench(command, status=1, **found_first).stdout)
        Path("head/libback.so").unlink()
        self.refused("both multiply with", command, **found_first)


class Files(Case):
    def compare(self, base, head, status, options="", **head_fields):
        save("base.json", base)
        save("head.json", head, **head_fields)
        return self.bench(f"compare base.json head.json {options}", status=status)

    def test_a_common_peer_cancels_a_slower_machine(self):
        text = self.compare([result(8)], [result(8, gflops=40)], 0, cpu="Older CPU").stdout
        self.assertRegex(text, "8x8x8.* same")
        self.assertIn("The CPU differs", text)

    def test_a_lower_ratio_is_slower_even_on_a_faster_machine(self):
        base, head = [result(8)], [result(8, ratio=1.3, gflops=300)]
        self.assertRegex(
            self.compare(base, head, 1, "--markdown -").stdout, r"\+15\.4%.*\*\*slower"
        )
        self.compare(base, head, 0, "--threshold 20")

    def test_the_verdict_comes_first_and_last_with_the_worst_shapes_and_both_commits(self):
        base = [result(size) for size in range(100, 140)]
        head = [result(100, 1.3), result(101, 1.0, gflops=50), *base[2:]]
        text = self.compare(base, head, 1, "--base-commit old --json c.json", commit="new").stdout
        lines = text.splitlines()
        verdict = "FAIL: of 40 shapes, at a threshold of 5%: 2 slower, 38 same."
        self.assertEqual((lines[0], lines[-1]), (verdict, verdict))
        self.assertRegex(lines[3], r"^101x101x101 .* 20.6 us +41.2 us +\+50.0%")
        self.assertRegex(lines[4], "^100x100x100 ")
        self.assertEqual(lines[6], "Base is old, and head is new.")
        self.assertIs(load("c.json")["passed"], False)
        self.assertTrue(self.compare(base, base, 0, "--markdown -").stdout.startswith("## PASS"))

    def test_absolute_times_never_make_a_regression(self):
        base, head = [result(8, peer=None)], [result(8, gflops=10, peer=None)]
        self.assertRegex(
            self.compare(base, head, 0, cpu="Older CPU").stdout, "8x8x8.* inconclusive"
        )
        self.compare(base, head, 1, "--strict")

    def test_a_pass_that_is_mostly_inconclusive_says_so_in_its_headline(self):
        for shapes, warns in (([result(8), result(9)], False), ([result(8)], True)):
            base = [*shapes, result(10, peer=None), result(11, peer=None)]
            headline = self.compare(base, base, 0).stdout.splitlines()[0]
            self.assertEqual("proves little" in headline, warns, headline)

    def test_shapes_on_one_side_are_listed_and_none_in_common_is_an_error(self):
        text = self.compare([result(8), result(9)], [result(8), result(10)], 0).stdout
        self.assertRegex(text, r"(?s)Only in base:\s+9x9x9.*Only in head:\s+10x10x10")
        text = self.compare([result(8)], [result(8, threads=4)], 2).stderr
        self.assertRegex(text, "(?s)thread count differs.*no shape in common")

    def test_a_shape_that_head_lacks_fails_a_strict_gate(self):
        base, head = [result(8), result(9)], [result(8)]
        text = self.compare(base, head, 1, "--strict", interrupted=True).stdout
        self.assertRegex(text, "9x9x9.* inconclusive: head did not time it")

    def test_a_peer_that_itself_changed_gives_no_verdict(self):
        text = self.compare([result(8)], [result(8, ratio=2.1)], 0).stdout
        self.assertRegex(text, r"8x8x8.* inconclusive: the peer openblas itself changed.*\+40%")
        for name, version in (("base.json", "1"), ("head.json", "2")):
            save(name, [result(8)], libraries={"openblas": {"version": version}})
        text = self.bench("compare base.json head.json").stdout
        self.assertRegex(text, "8x8x8.* inconclusive.*version differs")

    def test_weighted_times_are_summed(self):
        base = [result(8, calls=8), result(16, calls=1)]
        head = [result(8, 0.75, gflops=50, calls=8), result(16, 3, gflops=200, calls=1)]
        self.assertRegex(self.compare(base, head, 1).stdout, r"overall +\+25\.0%")

    def test_an_option_that_cannot_apply_to_files_is_refused(self):
        save("r.json", [result(8)])
        self.refused("--trans applies to libraries", "compare r.json r.json --trans TN")

    @timed
    def test_a_subject_made_slower_is_slower_in_the_gate_and_the_history(self):
        for build in ("steady", "slower"):
            subject = f"--subject mine={helper_library(build)} --vs peer={helper_library('steady')}"
            self.bench(f"{subject} --square 16 --threads 1 --commit {build} --json {build}.json")
        text = self.bench("compare steady.json slower.json", status=1).stdout
        self.assertRegex(text, r"16x16x16.*\+(39|40)\.\d%.* slower")
        history = self.bench("report steady.json slower.json --markdown -").stdout
        self.assertRegex(history, r"slower.*\*\*")

    def test_damaged_newer_and_oversized_files_are_refused(self):
        good = save("good.json", [result(8)])
        Path("cut.json").write_text(Path(good).read_text()[:-9])
        with open("huge.json", "w") as huge:
            huge.truncate(300 << 20)
        for path, cause in {
            "cut.json": "not a whole JSON file",
            "huge.json": "limit",
            save("newer.json", [], schema=2): "newer",
            save("negative.json", [result(8, gflops=-1)]): "bad or missing gflops",
            save("text.json", [result("8")]): "bad or missing rows",
            BLAS: "two of a kind",
        }.items():
            self.refused(cause, "compare", good, path)
