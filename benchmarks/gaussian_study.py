"""Time the paper's Gaussian experiment: 100 GPD runs of 10,000 steps.

    python benchmarks/gaussian_study.py

The study is timed on its first call in this process, with its theory and all its curves. The exit
status is 1 if that takes more than a second. The whole command is timed too, for information.
"""

import sys
import time
from tempfile import TemporaryDirectory

from targets import measure, report

from tbsr.analysis.gaussian.curves import run_study
from tbsr.analysis.gaussian.setting import Setting, Simulation


def main() -> int:
    start = time.perf_counter()
    run_study(Setting(), Simulation(runs=100, steps=10_000))
    seconds = time.perf_counter() - start
    with TemporaryDirectory() as scratch:
        usage = measure(sys.executable, "-m", "tbsr", "study", "gaussian", "--out", scratch)
    print(f"the command, with its imports and figures: {usage.wall:.2f} seconds")
    return report([("100 runs of 10,000 steps, seconds", seconds, 1)])


if __name__ == "__main__":
    sys.exit(main())
