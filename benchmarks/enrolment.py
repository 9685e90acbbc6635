"""Enrol the first minute of each speaker who has over two, and score the rest of their speech.

    python benchmarks/enrolment.py MODEL DATA

Each speaker gets a model of their own. The exit status is 1 if the target is missed.
"""

import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from targets import measure, report

from tbsr import Recognizer
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.runtime.parallel import local_workers
from tbsr.scoring.wer import Counts, count_errors

ENROLLED, FEWEST = 60, 120  # seconds


def errors(model: Path, utterances: list[Utterance]) -> Counts:
    with local_workers() as workers:
        found = Recognizer.load(model).transcribe_all(utterances, workers)
        return sum((count_errors(t.utterance.words, t.text.split()) for t in found), Counts())


def main(model: Path, data: Path) -> bool:
    speakers, before, after, seconds = defaultdict(list), Counts(), Counts(), []
    for utterance in read_data_dir(data, need_text=True):
        speakers[utterance.speaker].append(utterance)
    for speaker, spoken in speakers.items():
        totals = np.cumsum([soundfile.info(utterance.source).duration for utterance in spoken])
        if totals[-1] > FEWEST:
            count = int(np.abs(totals - ENROLLED).argmin()) + 1
            with TemporaryDirectory() as scratch:
                minute, new = Path(scratch, "data"), Path(scratch, "model")
                write_data_dir(minute, spoken[:count])
                seconds.append(measure("tbsr", "enroll", model, minute, "--out", new).wall)
                without, enrolled = errors(model, spoken[count:]), errors(new, spoken[count:])
            print(f"{speaker}: {without.errors} errors become {enrolled.errors}", flush=True)
            before, after = before + without, after + enrolled
    print(f"without: {before}\nenrolled: {after}\nenrolling took {np.median(seconds):.1f} seconds")
    return report([("errors with enrolment over those without", after.errors / before.errors, 0.9)])


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
