"""The logs that MKL_VERBOSE and ONEDNN_VERBOSE print, as shape files."""

import csv
from pathlib import Path

from tests.support.harness import QUICK, Case

MKL = "MKL_VERBOSE {}({}) {} CNR:OFF Dyn:1 FastMM:1 TID:0  NThr:2\n"
GEMM = "{},0x7ffc1,0x55a0,{},0x55b0,{},0x7ffc2,0x55c0,{}"
MKL_LOG = (
    "epoch 1\nMKL_VERBOSE oneMKL 2026 Product build\n"
    + MKL.format("SGEMM", GEMM.format("T,N,8,10,9", 12, 9, 8), "1.00ms") * 2
    + MKL.format("DGEMM", GEMM.format("N,N,3,5,4", 3, 4, 3), "500.00us")
    + MKL.format("ZGEMM", GEMM.format("N,N,2,2,2", 2, 2, 2), "1.00us")
    + MKL.format("DPOTRF", "L,9,0x55a0,9,0", "2.00ms")
    + MKL.format("DGEMV", "T,4,3,0x7ffc1,0x55a0,4,0x55b0,-2,0x7ffc2,0x55c0,1", "1.00us")
    + MKL.format("SSYRK", "U,T,3,4,0x7ffc1,0x55a0,4,0x7ffc2,0x55c0,3", "1.00us")
    + MKL.format("SGEMM_BATCH", GEMM.format("N,N,6,7,5", 6, 5, 6) + ",1,4", "5.00ms")
    + MKL.format("SGEMM", GEMM.format("N,N,8,8,8", 2, 8, 8), "500.00us")
)


def onednn(primitive, weights, problem, milliseconds, kind="f32", attributes=""):
    memory = f"src:{kind}::blocked:ab::f0 wei:{kind}::blocked:{weights}:f0 dst:f32::blocked:ab::f0"
    start = f"onednn_verbose,v1,primitive,exec,cpu,{primitive},brg:avx2,undef"
    return f"{start},{memory},{attributes},,{problem},{milliseconds}\n"


ONEDNN_LOG = (
    "onednn_verbose,v1,info,oneDNN v3.12.0 (commit N/A)\n"
    + onednn("matmul", "ab:", "10x20:20x30", 1) * 2
    + onednn("matmul", "ba:1x24", "4x20:20x6", 1, attributes="attr-post-ops:sum")
    + onednn("inner_product", "ab:", "mb5ic48oc24", 1)
    + onednn("matmul", "ab:", "64x64:64x96", 1, kind="bf16")
    + onednn("matmul", "ab:", "64x64:64x96", 4, kind="f8_e4m3")
    + onednn("convolution", "abcd:", "mb2_ic3oc8_ih32oh30kh3", 1)
)


class Logs(Case):
    def listed(self, text, fields):
        Path("log").write_text(text)
        self.done = self.bench("--list --shapes log")
        rows = csv.DictReader(self.done.stdout.splitlines())
        return [" ".join(row[f] for f in f"rows depth cols {fields}".split()) for row in rows]

    def test_mkl_gives_its_calls_and_the_share_of_the_rest(self):
        self.assertCountEqual(
            self.listed(MKL_LOG, "type trans lda batch calls total_ns"),
            [
                "6 5 7 f32 NN 6 4 1 5000000",
                "8 9 10 f32 TN 12 1 2 2000000",
                "3 4 5 f64 NN 3 1 1 500000",
                "2 2 2 cf64 NN 2 1 1 1000",
                "3 4 1 f64 TN 4 1 1 1000",
                "3 4 3 f32 TN 4 1 1 1000",
            ],
        )
        table = self.bench(f"--shapes log --vs none {QUICK}").stdout
        self.assertIn("3x4x1 f64 TN gemv ldb=2", table)
        self.assertIn("3x4x3 f32 TN syrk upper", table)
        self.assertIn("1 call of DPOTRF, 20% of the logged time", table)
        self.assertRegex(table, "1 call of .*, 5.0% of the logged time")

    def test_onednn_gives_its_calls_and_the_share_of_the_rest(self):
        self.assertCountEqual(
            self.listed(ONEDNN_LOG, "type trans layout ldb beta calls"),
            [
                "10 20 30 f32 NN row 30 0 2",
                "4 20 6 f32 NT row 24 1 1",
                "5 48 24 f32 NT row 48 0 1",
                "64 64 96 bf16 NN row 96 0 1",
            ],
        )
        self.assertIn("1 call of f8_e4m3 matmul, 40% of the logged time", self.done.stderr)
        self.assertIn("1 call of convolution, 10% of the logged time", self.done.stderr)

    def test_a_log_as_a_spreadsheet_or_a_job_saves_it_reads_the_same(self):
        lines = ONEDNN_LOG.splitlines(keepends=True)
        expected = self.listed(ONEDNN_LOG, "calls total_ns")
        for form, text in {
            "semicolons": ONEDNN_LOG.replace(",", ";"),
            "tabs and CRLF": ONEDNN_LOG.replace(",", "\t").replace("\n", "\r\n"),
            "prefixes": "".join(f"[rank 0] 12:00:01 {line}" for line in lines),
            "version 2": ONEDNN_LOG.replace("v1,primitive,", "").replace("src:", "src_"),
        }.items():
            self.assertEqual(self.listed(text, "calls total_ns"), expected, form)

    def test_a_log_with_nothing_to_time_says_what_it_had(self):
        Path("log").write_text(onednn("matmul", "ab:", "8x8:8x8", 1, kind="s4"))
        self.refused("1 call of s4 matmul", "--shapes log")
