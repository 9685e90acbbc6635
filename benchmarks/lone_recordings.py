"""Score and time adaptation on lone short recordings, each from a speaker who is not known.

    python benchmarks/lone_recordings.py DATA ADAPTED_MODEL UNADAPTED_MODEL

The utterances of DATA that last under five seconds are transcribed with no speakers named. The
exit status is 1 if the adapted model makes more errors.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from targets import measure, report

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts, write_data_dir
from tbsr.scoring.wer import score

LONGEST = 5.0  # seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("data", "adapted", "unadapted"):
        parser.add_argument(name, type=Path)
    data, *models = vars(parser.parse_args()).values()
    seconds = {u: soundfile.info(u.source).duration for u in read_data_dir(data, need_text=True)}
    short = [replace(u, speaker=u.id, gender=None) for u in seconds if seconds[u] < LONGEST]
    total = sum(own for own in seconds.values() if own < LONGEST)
    print(f"{len(short)} recordings of {total / len(short):.1f} seconds on average")
    rates = []
    with TemporaryDirectory() as scratch:
        folder, found = Path(scratch) / "lone", Path(scratch) / "hyp.txt"
        write_data_dir(folder, short)
        for model in models:
            with found.open("w") as output:
                usage = measure("tbsr", "transcribe", model, folder, output=output)
            one = measure("tbsr", "transcribe", model, short[0].source)
            counts = score(read_transcripts(folder / "text"), read_transcripts(found))
            print(f"{model}: {counts}; CPU time {usage.cpu / total:.3f} of the audio's length;")
            print(f"  {one.wall:.2f} seconds for a process that transcribes one")
            rates.append(counts.wer)
    return report([("WER with adaptation, against that without", *rates)])


if __name__ == "__main__":
    sys.exit(main())
