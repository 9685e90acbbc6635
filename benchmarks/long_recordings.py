"""Transcribe long recordings: their word errors, and their memory.

    python benchmarks/long_recordings.py MODEL DATA WORK

Each speaker's utterances in DATA are joined into one recording, and scored against the same
speech as separate utterances. Then all of it is repeated to make ten minutes, and an hour. WORK is
a folder for the audio. The exit status is 1 if a target is missed.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from targets import measure, report

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.scoring.wer import score

RATE = 16_000


def transcribe(model: Path, work: Path, *inputs: Path) -> tuple[dict[str, tuple[str, ...]], float]:
    """The words, and the peak memory in GB."""
    with (work / "hyp.txt").open("w") as output:
        usage = measure("tbsr", "transcribe", model, *inputs, output=output)
    return read_transcripts(work / "hyp.txt"), usage.memory


def main(model: Path, data: Path, work: Path) -> bool:
    work.mkdir(parents=True, exist_ok=True)
    utterances, said = read_data_dir(data, need_text=True), defaultdict(list)
    for utterance in utterances:
        said[utterance.speaker].append(utterance)
    files = [work / f"{number}.wav" for number in range(len(said))]
    for file, spoken in zip(files, said.values(), strict=True):
        soundfile.write(file, np.concatenate([read_audio(u, RATE) for u in spoken]), RATE)
    words = {str(n): [w for u in spoken for w in u.words] for n, spoken in enumerate(said.values())}
    apart = score({u.id: u.words for u in utterances}, transcribe(model, work, data)[0])
    joined = score(words, transcribe(model, work, *files)[0])
    print(f"apart: {apart}\njoined: {joined}")

    peaks = []
    for minutes in (10, 60):
        with soundfile.SoundFile(work / "long.wav", "w", RATE, 1) as sound:
            while (lacking := minutes * 60 * RATE - sound.frames) > 0:
                sound.write(soundfile.read(files[0], lacking)[0])
                files = [*files[1:], files[0]]
        peaks.append(transcribe(model, work, work / "long.wav")[1])
        print(f"{minutes} minutes: {peaks[-1]:.3f} GB")
    rows = [("points of WER lost", joined.wer - apart.wer, 1)]
    return report([*rows, ("an hour's memory over that of ten minutes", peaks[1] / peaks[0], 1.1)])


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
