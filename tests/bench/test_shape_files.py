"""Shape files as people save and publish them."""

from pathlib import Path

from tests.support.harness import QUICK, Case, load

CLEAN = "name,rows,depth,cols,trans,calls\nfirst,8,9,10,TN,2000\nsecond one,3,1200,5,NN,1\n"
SAVED = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "title and blanks": "My shapes, v2\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "case, order, aliases": 'CALLS, N ,K,M,Trans,Name,note\n2000,10,9,8,tn,"first",x\n1,5,1200,3,,"second one",',
    "no-break spaces": CLEAN.replace("1200", "1\u202f200").replace("2000", "2\xa0000\xa0"),
    "a row of totals": CLEAN + "Total,11,1209,15,,2001\n",
    "a comment with commas": CLEAN.replace("second", "# off,1,2,3,NN,4\nsecond"),
    "Markdown": "Our shapes:\n\n| name | m | k | n | trans | calls |\n"
    "| :-- | --: | --- | --- | --- | --- |\n"
    "| `first` | **8** | 9 | 10 | TN | 2,000 |\n"
    "| second one | 3 | 1200 | 5 | NN | 1 |\n\nThe end.\n",
    "aligned with spaces": "name        m     k   n  trans  calls\n"
    "first       8     9  10  TN     2000\n"
    "second one  3  1200   5  NN     1\n",
    "rocBLAS": "name,transA,transB,M,N,K,batch_count,call_count\nfirst,T,N,8,10,9,1,2000\n"
    "second one,N,N,3,5,1200,1,1\n",
    "DeepBench": "name,m,n,k,a_t,b_t,count\nfirst,8,10,9,true,false,2000\n"
    "second one,3,5,1200,0,0,1\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "number formats": CLEAN.replace("1200", '"1,200"').replace("2000", "2000.00"),
}


class ShapeFiles(Case):
    def read(self, text, *fields):
        Path("shapes").write_bytes(text.encode())
        self.table = self.bench(f"--shapes shapes --vs none {QUICK} --json r.json").stdout
        return [
            [r[k] for k in ("rows", "depth", "cols", "trans", "calls", *fields)]
            for r in load("r.json")["results"]
        ]

    def test_saved_forms_read_like_a_clean_one(self):
        expected = [[8, 9, 10, "TN", 2000, "first"], [3, 1200, 5, "NN", 1, "second one"]]
        for form, text in ({"clean": CLEAN} | SAVED).items():
            self.assertEqual(self.read(text, "name"), expected, form)

    def test_totals_are_weighted_by_calls(self):
        self.read(CLEAN)
        run = load("r.json")
        total = sum(r["calls"] * r["libraries"]["gemmscope"]["time_ns"] for r in run["results"])
        self.assertAlmostEqual(run["summary"][0]["total_ns"] / total, 1, places=3)
        self.assertIn("weighted by calls", self.table)

    def test_a_message_gives_line_column_and_cause(self):
        for text, cause in {
            "rows,depth,cols\n\n1,x,3\n": "line 3, column 2 (depth): 'x'",
            "rows,depth,cols\n1,2\n": "line 2, column 3 (cols): the size is missing",
            "rows,depth,cols\n1,2,3,4\n": "line 2, column 4: more values",
            "rows,depth,cols,m\n1,2,3,4\n": "column 4 (rows): the header has this column twice",
            "rows;depth;cols\n1.000;2;3\n": "'1.000' is ambiguous",
            "rows;depth;cols;calls\n1;2;3;25.000\n": "column 4 (calls): '25.000' is ambiguous",
            'name,rows,depth,cols\n"open,1,2,3\nb,1,2,3\n': "line 2, column 1 (name): a quote",
            "rows,depth,cols\n": "no shapes",
            "m,k,n\n#REF!,2,3\n1,2,3\n": "line 2, column 1 (rows): '#REF!'",
            "1,2,3\n": "no header",
            "r\0o\0w\0s\0": "UTF-16",
            "m,n,k,transA\n1,2,3,maybe\n": "column 4 (trans): 'maybe'",
            "rows,depth,cols\n" + "1,2,3\n" * 100001: "limit",
        }.items():
            Path("shapes").write_text(text)
            self.refused(cause, "--shapes shapes")

    def test_a_spreadsheets_unicode_text_reads_like_a_clean_file(self):
        Path("clean").write_text(CLEAN)
        Path("wide").write_text(CLEAN.replace(",", "\t"), encoding="utf-16")
        clean, wide = (self.bench(f"--list --shapes {name}").stdout for name in ("clean", "wide"))
        self.assertEqual(wide, clean)

    def test_a_list_and_a_result_csv_read_back_as_the_same_workload(self):
        Path("shapes").write_text(CLEAN)
        options = "--shapes shapes --type f64 --pad 2 --beta 0.5"
        listed = self.bench(f"{options} --list").stdout
        Path("listed.csv").write_text(listed)
        self.bench(f"{options} {QUICK} --threads 1,2 --csv timed.csv")
        for name in ("listed.csv", "timed.csv"):
            self.assertEqual(self.bench(f"--list --shapes {name}").stdout, listed, name)

    def test_no_column_or_option_is_dropped_silently(self):
        Path("shapes").write_text("m,k,n,lda,trans,colour\n4,5,6,9,NN,red\n")
        done = self.bench("--list --shapes shapes --pad 2 --trans TT")
        self.assertIn(",4,5,6,f32,NN,col,gemm,,1,none,1,0,11,7,6,", done.stdout)
        self.assertRegex(done.stderr, "(?s)ignored: colour.*--trans does not apply to 1 shape")

    def test_a_type_that_cannot_be_timed_is_skipped_with_its_share(self):
        text = "m,k,n,type,batch_count,calls\n4,4,4,f32,1,1\n4,4,4,fp8,3,1\n"
        self.assertEqual(self.read(text), [[4, 4, 4, "NN", 1]])
        self.assertIn("Not timed: 1 call of fp8, 75% of the arithmetic", self.table)

    def test_every_built_in_suite_loads(self):
        suites = "core edges ci quick cnn transformer llm-prefill llm-decode layers batches"
        for suite in suites.split():
            self.refused("match none of the", f"--suite {suite}", RUY_TRACE_FILTER="7777x7x7")
