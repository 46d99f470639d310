"""Records, replays and tries real programs, and prints the table of docs/performance.md.

    micromamba create -p TORCH -c conda-forge pytorch-cpu
    micromamba create -p SCIPY -c conda-forge scipy scikit-learn 'libblas=*=*openblas'
    apt-get install octave
    python3 whole_programs.py build TORCH SCIPY
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from programs import ON_SCIPY, ON_TORCH

HERE = Path(__file__).resolve().parent
NAMES = [*ON_TORCH, *ON_SCIPY, "octave"]


def command_of(name, options):
    if name == "octave":
        return ["octave-cli", "--quiet", HERE / "programs.m"]
    prefix = options.torch if name in ON_TORCH else options.scipy
    return [prefix / "bin/python", HERE / "programs.py", name]


def output(*command, **variables):
    environment = os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def measure(program, options):
    bench = options.build / "bin/bench"
    checksum = float(output(bench, "record", "-o", "shapes.csv", "--", *program).stdout)
    ours = output(*program, LD_PRELOAD=str(options.build / "lib/libgemmscope_blas.so")).stdout
    if not math.isclose(float(ours), checksum, rel_tol=1e-4):
        raise SystemExit(f"{program}: {ours} with gemmscope, and {checksum} without")
    replay = output(bench, "--shapes", "shapes.csv", "--no-findings").stdout
    share = re.search(r"(\d+%) of the program's", replay)[1]
    forecast = re.search(r"should run ([\d.]+x)", replay)[1]
    output(bench, "try", "--runs", options.runs, "--json", "try.json", "--", *program)
    return share, forecast, json.loads(Path("try.json").read_text())["libraries"]["gemmscope"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("build", "torch", "scipy"):
        parser.add_argument(folder, type=lambda text: Path(text).resolve())
    parser.add_argument("--runs", default="8")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    options = parser.parse_args()
    speedups = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.only:
            share, forecast, tried = measure(command_of(name, options), options)
            speedups.append(tried["speedup"])
            real = "{speedup:.2f}x ({speedup_low:.2f} to {speedup_high:.2f})".format(**tried)
            print(f"| {name} | {share} | {forecast} | {real} |", flush=True)
    print(f"Geometric mean: {statistics.geometric_mean(speedups):.2f}x")


if __name__ == "__main__":
    main()
