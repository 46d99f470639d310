"""How far the planner's choice is behind the best forced strategy, for docs/performance.md.

Usage: planner.py BUILD_FOLDER SEED [BENCH_OPTION...]

The fastest of several noisy timings flatters the fastest. So one run picks each shape's best
strategy, and a second run measures it.
"""

import csv
import math
import subprocess
import sys
from pathlib import Path

STRATEGIES = ("tiny", "tiny-dot", "tiles", "stream", "dot")
SHAPE = ("rows", "depth", "cols", "type", "trans", "layout", "beta", "lda", "offset", "threads")


def time_ratios(build: Path, options: list[str]) -> dict[tuple[str, ...], dict[str, float]]:
    """The time of the planner's choice over each forced strategy's, by shape."""
    library = build / "lib/libgemmscope_blas.so"
    command = [build / "bin/bench", "--no-findings", "--csv", "-", *options]
    command += ["--vs", ",".join(f"{name}={library}" for name in STRATEGIES)]
    for name in STRATEGIES:
        command += ["--env", f"{name}:GEMMSCOPE_STRATEGY={name}"]
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    ratios: dict[tuple[str, ...], dict[str, float]] = {}
    for row in csv.DictReader(table.splitlines()):
        if row["ratio"]:
            shape = tuple(row[column] for column in SHAPE)
            ratios.setdefault(shape, {})[row["library"]] = 1 / float(row["ratio"])
    return ratios


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    options = ["--suite", "random", "--seed", *sys.argv[2:]]
    first, second = time_ratios(build, options), time_ratios(build, options)
    behind = []
    for shape, ratios in first.items():
        best = max(ratios, key=ratios.__getitem__)
        if best in second.get(shape, {}):
            behind.append((second[shape][best], best, shape))
    mean = math.exp(sum(math.log(max(ratio, 1)) for ratio, _, _ in behind) / len(behind))
    print(f"Over {len(behind)} shapes, the planner is {mean - 1:.1%} behind. The furthest:")
    for ratio, best, shape in sorted(behind, reverse=True)[:5]:
        print(f"  {ratio - 1:6.1%} behind {best}:", *map("=".join, zip(SHAPE, shape)))


main()
