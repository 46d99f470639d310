"""Times whole programs in alternating pairs, as they are and with the drop-in library preloaded.

    micromamba create -p TORCH -c conda-forge pytorch-cpu
    micromamba create -p SCIPY -c conda-forge scipy scikit-learn 'libblas=*=*openblas'
    python3 whole_programs.py build/lib/libgemmscope_blas.so TORCH SCIPY
"""

import argparse
import os
import statistics
import subprocess
from pathlib import Path

from programs import WORKLOADS

ON_TORCH = ("attention", "inference", "training")


def seconds(prefix, name, **variables):
    command = [prefix / "bin/python", Path(__file__).with_name("programs.py"), name]
    return float(subprocess.check_output(command, env=os.environ | variables))


def speed_ups(prefix, name, library, pairs):
    for pair in range(pairs):
        order = ["", library] if pair % 2 else [library, ""]
        times = {preload: seconds(prefix, name, LD_PRELOAD=preload) for preload in order}
        yield times[""] / times[library]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=os.path.abspath)
    parser.add_argument("torch", type=Path)
    parser.add_argument("scipy", type=Path)
    parser.add_argument("--pairs", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    options = parser.parse_args()
    for name in options.only:
        prefix = options.torch if name in ON_TORCH else options.scipy
        ratios = sorted(speed_ups(prefix, name, options.library, options.pairs))
        print(f"{name:10} {statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
