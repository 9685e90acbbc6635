"""Train and decode with Kaldi's GMM systems and then with tbsr, on the same files and two cores.

    python benchmarks/against_kaldi.py CORPUS WORK --kaldi PROGRAMS RECIPE [--beams N]

CORPUS is a LibriSpeech task with a dev set, lm.arpa.gz, and a lexicon.txt of only words and phones.
PROGRAMS is the folder of Kaldi's and OpenFst's programs, and RECIPE is Kaldi's egs/wsj/s5.

WORK gets the task as WAV files in task/, which other benchmarks take as TASK, and curve.png. It
keeps each side's figures: delete tbsr.json and tbsr/ there to measure only tbsr again. The exit
status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import kaldi_peer
import numpy as np
import soundfile
from targets import Usage, remembered, report, run, seconds_in, transcribe

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.prepare import librispeech
from tbsr.corpus.utterance import Utterance

#: The first pass's beam, its lattice's and its tokens. The defaults lead.
BEAMS = ((420, 240, 300), (520, 280, 700), (340, 180, 120), (280, 120, 50))
RATE = 16_000


def as_wav(folder: Path, utterance: Utterance) -> Utterance:
    path = folder / f"{utterance.id}.wav"
    soundfile.write(path, read_audio(utterance, RATE), RATE, "PCM_16")
    return replace(utterance, source=str(path))


def write_task(corpus: Path, task: Path) -> None:
    """Both sides read 16-bit WAV files, so that neither is timed on decoding other formats."""
    (task / "audio").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(2) as pool:
        for name, utterances in librispeech.read_sets(corpus, {}).items():
            converted = pool.map(partial(as_wav, task / "audio"), utterances, chunksize=16)
            write_data_dir(task / name, list(converted))
    shutil.copyfile(corpus / "lexicon.txt", task / "lexicon.txt")
    (task / "lm.arpa").write_bytes(gzip.decompress((corpus / "lm.arpa.gz").read_bytes()))


def kaldi(programs: Path, recipe: Path, task: Path, work: Path, count: int) -> dict:
    training, curve = kaldi_peer.train(programs, recipe, task, work), []
    for beams in kaldi_peer.BEAMS[:count]:
        usage, wer = kaldi_peer.decode(task, work, *beams)
        curve.append({"beam": beams[0], "usage": usage, "wer": wer})
    return {"training": training, "curve": curve}


def tbsr(task: Path, work: Path, count: int) -> dict:
    """The stages after the metric decode and score, so they are not training."""
    if work.exists():
        sys.exit(f"{work} exists; delete it, so that all of training is timed")
    training, curve = run(task, work, "--stop-stage=metric"), []
    run(task, work)
    for beams in BEAMS[:count]:
        settings = zip(("beam", "lattice_beam", "tokens"), beams, strict=True)
        options = [f"--set=select.{name}={value}" for name, value in settings]
        usage, wer = transcribe(work / "model", task / "dev", *options)
        curve.append({"beam": beams[0], "usage": usage, "wer": wer})
    sets = json.loads((work / "results.json").read_text())["sets"]
    lines = [f"{result['line']} {name}" for name, result in sets.items()]
    return {"training": training, "curve": curve, "lines": lines}


def points(side: dict, seconds: float) -> np.ndarray:
    """(2, beams): CPU time over the audio's length, rising, and WER."""
    return np.array(sorted((Usage(*p["usage"]).cpu / seconds, p["wer"]) for p in side["curve"])).T


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    from matplotlib.figure import Figure  # late, since a child's peak memory starts at ours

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
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--kaldi", type=Path, nargs=2, required=True, metavar=("PROGRAMS", "RECIPE")
    )
    parser.add_argument(
        "--beams",
        type=int,
        choices=range(1, len(BEAMS) + 1),
        default=len(BEAMS),
        help="points of each curve, from the default beam on",
    )
    arguments = parser.parse_args()
    work, count = arguments.work.resolve(), arguments.beams
    task, (programs, recipe) = work / "task", (path.resolve() for path in arguments.kaldi)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    if not (task / "lm.arpa").exists():
        write_task(arguments.corpus.resolve(), task)
    sides = {
        "Kaldi, SAT": remembered(
            work / "kaldi.json", lambda: kaldi(programs, recipe, task, work / "kaldi", count)
        ),
        "tbsr": remembered(work / "tbsr.json", lambda: tbsr(task, work / "tbsr", count)),
    }
    for name, side in sides.items():
        print(f"{name}: training {Usage(*side['training'])}")
        for point in side["curve"]:
            print(f"  beam {point['beam']}: WER {point['wer']:.2f}, {Usage(*point['usage'])}")
    print(*sides["tbsr"]["lines"], sep="\n")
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
