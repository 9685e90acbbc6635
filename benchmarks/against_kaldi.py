"""Train and decode with Kaldi's GMM ladder and then with tbsr, on the same files and two cores.

    python benchmarks/against_kaldi.py TASK WORK --peer SCRIPT PROGRAMS RECIPE

TASK has the data folders train, dev and test, of WAV files, lexicon.txt and lm.arpa, all in forms
that Kaldi takes. docs/performance.md says what the peer is. WORK gets curve.png, and keeps each
side's figures: delete tbsr.json and tbsr/ there to measure only tbsr again. The exit status is 1
if a target is missed.
"""

import argparse
import os
import sys
from pathlib import Path

import kaldi_peer
import numpy as np
from matplotlib.figure import Figure
from targets import Usage, remembered, report, run, seconds_in, transcribe

#: The HMM pass's beam, its lattice's and its tokens. The defaults lead.
BEAMS = ((420, 240, 300), (520, 280, 700), (340, 180, 120), (280, 120, 50))


def kaldi(task: Path, work: Path, peer: kaldi_peer.Peer) -> dict:
    training, curve = kaldi_peer.train(peer, task, work), []
    for beams in kaldi_peer.BEAMS:
        usage, wer = kaldi_peer.decode(task, work, *beams)
        curve.append({"beam": beams[0], "usage": usage, "wer": wer})
    return {"training": training, "curve": curve}


def tbsr(task: Path, work: Path) -> dict:
    """The stages after the metric decode and score, so they are not training."""
    if work.exists():
        sys.exit(f"{work} exists; delete it, so that all of training is timed")
    training, curve = run(task, work, "--stop-stage=metric"), []
    run(task, work)
    for beams in BEAMS:
        names = ("beam", "lattice_beam", "tokens")
        options = [f"--set=select.{name}={own}" for name, own in zip(names, beams, strict=True)]
        usage, wer = transcribe(work / "model", task / "dev", *options)
        curve.append({"beam": beams[0], "usage": usage, "wer": wer})
    return {"training": training, "curve": curve}


def points(side: dict, seconds: float) -> np.ndarray:
    """(2, beams): CPU time over the audio's length, rising, and WER."""
    return np.array(sorted((Usage(*p["usage"]).cpu / seconds, p["wer"]) for p in side["curve"])).T


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(5.5, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(*curve, marker="o", label=name)
    axes.set(xlabel="CPU time over the audio's length", ylabel="WER on dev, %", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--peer", type=Path, nargs=3, required=True)
    arguments = parser.parse_args()
    task, work = arguments.task.resolve(), arguments.work.resolve()
    peer = kaldi_peer.Peer(*(path.resolve() for path in arguments.peer))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    sides = {
        "Kaldi, SAT": remembered(work / "kaldi.json", lambda: kaldi(task, work / "kaldi", peer)),
        "tbsr": remembered(work / "tbsr.json", lambda: tbsr(task, work / "tbsr")),
    }
    for name, side in sides.items():
        print(f"{name}: training {Usage(*side['training'])}")
        for point in side["curve"]:
            print(f"  beam {point['beam']}: WER {point['wer']:.2f}, {Usage(*point['usage'])}")
    curves = {name: points(side, seconds_in(task / "dev")) for name, side in sides.items()}
    draw(curves, work / "curve.png")

    training = [Usage(*side["training"]) for side in sides.values()]
    decoding = [Usage(*side["curve"][0]["usage"]) for side in sides.values()]
    theirs, ours = curves.values()
    gaps = [wer - np.interp(time, *theirs) for time, wer in ours.T]
    gaps += [np.interp(time, *ours) - wer for time, wer in theirs.T]
    return report(
        [
            ("decoding, CPU time over Kaldi's", decoding[1].cpu / decoding[0].cpu, 1 / 3),
            ("decoding, wall time over Kaldi's", decoding[1].wall / decoding[0].wall, 1 / 3),
            ("our curve less Kaldi's, at its highest", max(gaps), 0),
            ("training, CPU time over Kaldi's", training[1].cpu / training[0].cpu, 1 / 2),
            ("training, wall time over Kaldi's", training[1].wall / training[0].wall, 1 / 2),
            ("training, GB", training[1].memory, 4),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
