"""Runs each fuzzer from a valid input, for FUZZ_SECONDS (10)."""

import os
from pathlib import Path

from tests.support.harness import BUILD, CALLER, QUICK, SOURCE, Case


class Parsers(Case):
    def fuzz(self, parser, text):
        Path("corpus").mkdir()
        Path("corpus/valid").write_text(text)
        seconds = os.environ.get("FUZZ_SECONDS", "10")
        options = f"-seed=1 -max_total_time={seconds} -timeout=10 -close_fd_mask=2 -verbosity=0"
        self.call(
            BUILD / f"tests/fuzz_{parser}",
            *options.split(),
            f"-artifact_prefix={BUILD}/{parser}-",
            "corpus",
        )
        self.assertGreater(len(os.listdir("corpus")), 10)

    def test_sizes(self):
        self.fuzz("sizes", "512,64:512:64,16:2048:x2")

    def test_filter(self):
        self.fuzz("filter", "512x*x64-128, 8x8x8")

    def test_shape_file(self):
        self.fuzz(
            "shape_file",
            'Title\nname;m;k;n;type;trans;layout;alpha;beta;calls;lda;pad;offset;'
            "batch;prepack;routine;thread_limit;total_ns;recorded_run_ns;recorded_caller\n"
            '"a";1,024;2.0;3;f64;TN;row;0,5;1;7;2000;1;2;4;a;gemm;2;50;900;f\n',
        )

    def test_mkl_log(self):
        self.fuzz(
            "mkl_log", "MKL_VERBOSE SGEMM(T,N,8,10,9,0x1,0x2,12,0x3,9,0x4,0x5,8) 1.20ms\n" * 2
        )

    def test_onednn_log(self):
        memory = "src:f32::blocked:ab::f0 wei:f32::blocked:ba:1x20:f0 dst:f32::blocked:ab::f0"
        line = f"onednn_verbose,v1,primitive,exec,cpu,matmul,jit,undef,{memory},,,9x20:20x7,0.5\n"
        self.fuzz("onednn_log", line + line.replace("matmul", "inner_product"))

    def test_results(self):
        Path("s.csv").write_text("name,rows,depth,cols,calls\na,8,8,8,3\n")
        self.fuzz("results", self.bench(f"--shapes s.csv {QUICK} --json -").stdout)

    def test_comparison(self):
        self.fuzz("comparison", (SOURCE / "tests/released/comparison.json").read_text())

    def test_trace(self):
        variables = {"RUY_TRACE": 1, "RUY_TRACE_FILE": "t.json", "GEMMSCOPE_NUM_THREADS": 2}
        self.call(CALLER, "4x4x4x1", "128x128x128x1", **variables)
        self.fuzz("trace", Path("t.json").read_text())
