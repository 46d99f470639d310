"""How true the scope is and what it costs, for docs/performance.md.

Usage: scope.py BUILD_FOLDER tracer|advice|perf [BENCH_OPTION...]

tracer  samples a copy of the engine beside the traced one, on the core suite
advice  follows all the advice that the core suite prints, in runs of bench of their own
perf    holds OpenBLAS's phases at one shape against perf's samples of the same processes
"""

import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PERF_PHASES = {"kernel": "gemm_kernel", "packing": "gemm_[io][nt]copy"}


def run(command: list[Any], stderr: int | None = None) -> str:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=stderr, text=True)
    return done.stdout


def results(build: Path, options: list[str]) -> list[dict[str, Any]]:
    command = [build / "bin/bench", "--no-findings", "--json", "-", *options]
    return json.loads(run(command, subprocess.DEVNULL))["results"]


def against_tracer(build: Path, options: list[str]) -> None:
    copy = f"copy={build}/lib/libgemmscope_blas.so"
    gaps = []
    with tempfile.TemporaryDirectory() as folder:
        options = ["--suite", "core", "--vs", copy, "--trace", f"{folder}/t.svg", *options]
        for result in results(build, options):
            traced, sampled = (result["libraries"][name] for name in ("gemmscope", "copy"))
            if "phases" not in sampled:
                print(result["name"], "was not sampled:", sampled["not_sampled_because"])
                continue
            if traced["phases_by"] != "traced":
                continue
            gap = max(abs(sampled["phases"][k] - share) for k, share in traced["phases"].items())
            gaps.append((100 * gap, result["name"], result["threads"]))
    mean = statistics.mean(gap[0] for gap in gaps)
    print(f"Over {len(gaps)} traced cases, the furthest phase is {mean:.1f} points off. The most:")
    for gap, name, threads in sorted(gaps, reverse=True)[:8]:
        print(f"  {gap:4.1f} {name} threads={threads}")


def time_of(build: Path, options: list[str], library: str) -> float:
    return results(build, [*options, "--time", "0.1"])[0]["libraries"][library]["time_ns"]


def follow(build: Path, result: dict[str, Any], library: str, advice: str) -> float:
    after = shlex.split(advice.split(": bench ")[1])
    before = [f"--{key}={result[key]}" for key in ("rows", "depth", "cols", "trans", "threads")]
    before += ["--subject", library, "--vs", "none"]
    pairs = [time_of(build, before, library) / time_of(build, after, library) for _ in range(3)]
    return statistics.median(pairs)


def follow_advice(build: Path, options: list[str]) -> None:
    seconds = []
    for more in ([], ["--explain"]):
        start = time.monotonic()
        explained = results(build, ["--suite", "core", *options, *more])
        seconds.append(time.monotonic() - start)
    entries = [(r, name, found) for r in explained for name, found in r["libraries"].items()]
    print(f"--explain added {(seconds[1] - seconds[0]) / len(entries):.2f} s a library and shape.")
    for result, library, found in entries:
        advised = [cause["advice"] for cause in found.get("causes", [])]
        for advice in filter(None, advised + found.get("other_advice", [])):
            gain = follow(build, result, library, advice)
            print(f"  {gain:.2f}x {library} {result['name']}: {advice.split(': bench')[0]}")


def perf_symbols(data: str, processes: int) -> list[str]:
    """Of the last workers, which are the sampled ones, and without the scope's own handler."""
    script = run(["perf", "script", "-i", data, "-F", "pid,ip,sym,dso"])
    samples = [line.split() for line in script.splitlines()]
    last = list(dict.fromkeys(s[0] for s in samples if "gemm_kernel" in s[2]))[-processes:]
    in_call = re.compile("openblas|schedule|yield")
    return [s[2] for s in samples if s[0] in last and in_call.search(s[2] + s[-1])]


def against_perf(build: Path, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        command = ["perf", "record", "-q", "-e", "cpu-clock", "-o", data, build / "bin/bench"]
        command += ["--subject", "openblas", "--vs", "none", "--no-findings", "--json", "-"]
        output = run([*command, "--trace", f"{folder}/t.svg", *options], subprocess.DEVNULL)
        (result,) = json.loads(output)["results"]
        found = result["libraries"]["openblas"]
        symbols = perf_symbols(data, 4 if found["time_ns"] < 1e6 else 1)
    for phase, pattern in PERF_PHASES.items():
        by_perf = sum(bool(re.search(pattern, name)) for name in symbols) / len(symbols)
        print(f"{phase}: {found['phases'][phase]:.1%} by the scope, {by_perf:.1%} by perf")


CHECKS = {"tracer": against_tracer, "advice": follow_advice, "perf": against_perf}
if len(sys.argv) < 3 or sys.argv[2] not in CHECKS:
    sys.exit(__doc__)
CHECKS[sys.argv[2]](Path(sys.argv[1]).resolve(), sys.argv[3:])
