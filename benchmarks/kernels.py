"""Each hot kernel's share of decoding, its distance from the machine's limits, and its vectors.

    python benchmarks/kernels.py MODEL DATA [SETTING...]

It decodes a quarter of DATA's speakers on one thread. Work is counted from the kernels' arguments.
"""

import argparse
import re
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np

from tbsr import Recognizer
from tbsr.acoustic import hmm
from tbsr.corpus.inputs import read_data_dir
from tbsr.decode import decoder
from tbsr.decode.firstpass import viterbi
from tbsr.decode.matching import hits, phonegraph
from tbsr.decode.search import graph_search
from tbsr.runtime.arrays import FAST_MATH
from tbsr.runtime.parallel import local_workers


def gaussians(keys, _, frames):
    return 2 * keys.size * len(frames), keys.nbytes


def nearest(points, _, index, found):
    sizes = np.diff(index.offsets)
    read = sizes[np.unique(found.classes)].sum() * index.keys[0].nbytes
    return 2 * points.shape[1] * sizes[found.classes].sum(), read


def norms(index, frames):
    return 2 * index.quadratic.size * len(frames), index.quadratic.nbytes


def warping(_, selection, templates, index, *__):
    """As if every activation were warped over all the frames that it may span."""
    lengths = templates.lengths[selection.templates]
    frames = lengths + lengths // 2 + 4
    flops = lengths * (2 * index.keys.shape[1] * (frames + 7) + 11 * 8 * frames)
    return flops.sum(), lengths.sum() * index.keys[0].nbytes


#: Where each is called, its name, and its arithmetic and bytes read. A search follows pointers.
KERNELS = [
    (viterbi, "_beam_search", None),
    (hmm, "mixture_costs", gaussians),
    (hits, "_find_hits", nearest),
    (decoder, "make_queries", norms),
    (phonegraph, "match", warping),
    (graph_search, "_search", None),
]


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def vectorised(kernel) -> str:
    """Whether its own code, compiled afresh, has arithmetic on vectors of floats."""
    if not hasattr(kernel, "py_func"):
        return "BLAS"
    fresh = numba.njit(fastmath=set(FAST_MATH), error_model="numpy")(kernel.py_func)
    fresh.compile(kernel.signatures[0])
    code = fresh.inspect_llvm(kernel.signatures[0])
    return "yes" if re.search(r"(fmul|fadd|fmuladd|fcmp|minnum).*<\d+ x float>", code) else "no"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("settings", nargs="*")
    model, data, settings = vars(parser.parse_args()).values()
    utterances = read_data_dir(data, need_text=False)
    speakers = sorted({u.speaker for u in utterances})[::4]
    utterances = [u for u in utterances if u.speaker in speakers]
    recognizer, totals = Recognizer.load(model, settings=settings), defaultdict(lambda: np.zeros(3))
    kernels = {name: getattr(module, name) for module, name, _ in KERNELS}

    def timed(name, count):
        def call(*arguments):
            start = time.thread_time()
            result = kernels[name](*arguments)
            totals[name] += time.thread_time() - start, *(count(*arguments) if count else (0, 0))
            return result

        return call

    with local_workers(1) as workers:
        square, long = np.ones((1500, 1500), np.float32), np.ones(10**8, np.float32)
        peak = 2 * 1500**3 / best_seconds(lambda: square @ square)
        bandwidth = long.nbytes / best_seconds(lambda: long @ long)
        list(recognizer.transcribe_all(utterances[:3], workers))
        for module, name, count in KERNELS:
            setattr(module, name, timed(name, count))
        start = time.process_time()
        list(recognizer.transcribe_all(utterances, workers))
        whole = time.process_time() - start
    print(f"matrix product {peak / 1e9:.0f} GFLOP/s, reading memory {bandwidth / 1e9:.0f} GB/s")
    print("kernel\tshare of the time\tof the product's rate\tof the bandwidth\tvectors")
    for name, (seconds, flops, read) in totals.items():
        shares = seconds / whole, flops / seconds / peak, read / seconds / bandwidth
        cells = [f"{share:.0%}" if share else "" for share in shares]
        print(name, *cells, vectorised(kernels[name]), sep="\t")


if __name__ == "__main__":
    main()
