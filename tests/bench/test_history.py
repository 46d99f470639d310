"""bench report on several commits' files, and the workflow's store of them."""

from pathlib import Path

from tests.support.harness import SOURCE, Case
from tests.support.results import MARKUP, result, save, save_comparisons

DRIFT = "Drift from c000002 to c000010: {} +36.9%, over 8 commits."
CHANGES = [0, 0] + [0.04] * 8 + [0, 0]


def level_after(commits):
    return 1.04 ** min(max(commits - 2, 0), 8)


class History(Case):
    def findings(self, paths):
        return self.bench("report", *paths).stdout.split("History:\n")[1].splitlines()

    def test_comparisons_in_any_order_show_a_drift(self):
        paths = save_comparisons(CHANGES)
        self.assertEqual(self.findings(reversed(paths)), [DRIFT.format("changing")])

    def test_comparisons_with_one_base_show_the_same(self):
        paths = save_comparisons([level_after(i + 1) - 1 for i in range(12)], base="c000000")
        self.assertEqual(self.findings(paths), [DRIFT.format("changing")])

    def test_stored_runs_show_the_same(self):
        paths = [
            save(f"{i}.json", [result(8, 1.5 / level_after(i))], commit=f"c{i:06}")
            for i in range(13)
        ]
        labels = ("8x8x8 f32 NN threads=2", "overall")
        self.assertEqual(sorted(self.findings(paths)), [DRIFT.format(label) for label in labels])

    def test_a_commits_run_and_comparison_are_one_step(self):
        latest = save("r.json", [result(8)], commit="c000002", date="2026-01-02T00:01:00Z")
        text = self.bench("report --markdown -", latest, *save_comparisons([0, 0.3], MARKUP)).stdout
        self.assertEqual(text.count("| c00000"), 3)
        self.assertRegex(text, r"Regression at c000002: .*\+30\.0%")
        self.assertIn("## gemmscope at c000002", text)
        self.assertNotRegex(text, r"(?<!\\)(<[a-z/]|\*a|\[b)")

    def test_released_comparisons_open_and_damaged_ones_are_refused(self):
        released = SOURCE / "tests/released/comparison.json"
        text = self.bench("report", released, released).stdout
        self.assertIn("No regression or drift in 3 commits.", text)
        self.refused("need a result file", "report --csv r.csv", released)
        self.refused("is a comparison, not a result file", "compare", released, released)
        for old, new, cause in (
            ('"comparison_schema": 1', '"comparison_schema": 2', "newer"),
            ('"inconclusive"', '"fine"', "shape 1 has a bad or missing verdict"),
            ('"change": 0.009657745', '"change": -3', "shape 1 has a bad or missing change"),
        ):
            Path("bad.json").write_text(released.read_text().replace(old, new))
            self.refused(cause, "report bad.json")

    def test_the_workflow_keeps_every_commits_comparison(self):
        self.call("git", "init", "--bare", "--initial-branch=main", "origin")
        for number, comparison in enumerate(save_comparisons([0, 0.3])):
            clone = f"job{number}"
            self.call("git", "clone", "origin", clone)
            Path(clone, "source").write_text(clone)
            for words in ("add .", "-c user.name=t -c user.email= commit -m t", "push origin HEAD"):
                self.call("git", "-C", clone, *words.split())
            latest = save("r.json", [result(8)], commit=f"c{number + 1:06}", date="2026-02")
            script = SOURCE / ".ci/keep_history.sh"
            self.call("env", "-C", clone, script, f"../{comparison}", f"../{latest}")
        kept = self.call("git", "-C", "origin", "ls-tree", "--name-only", "speed-history").stdout
        self.assertEqual(len(kept.split()), 3)
        paths = Path("job1/build-history/kept").glob("*.json")
        self.assertEqual(self.findings(paths), ["Regression at c000002: changing +30.0%."])
