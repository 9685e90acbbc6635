"""The CPU time of transcribing with an encoder's model, beyond that of the encoder itself.

    python benchmarks/encoder_speed.py MODEL DATA

Loading and a first utterance are left out. The exit status is 1 if the target is missed.
"""

import sys
import time
from pathlib import Path

from targets import report

from tbsr import Recognizer
from tbsr.corpus.inputs import read_data_dir
from tbsr.runtime.parallel import local_workers


def main(model: Path, data: Path) -> bool:
    recognizer, utterances = Recognizer.load(model), read_data_dir(data, need_text=False)
    recognizer.transcribe(utterances[0].source)
    network, spent = recognizer.front_end.encoder.network, []
    encode = network.encode

    def timed(*arguments):
        start = time.thread_time()
        frames = encode(*arguments)
        spent.append(time.thread_time() - start)
        return frames

    network.encode, start = timed, time.process_time()
    with local_workers() as workers:
        seconds = sum(
            transcript.duration for transcript in recognizer.transcribe_all(utterances, workers)
        )
    inside, rest = sum(spent), time.process_time() - start - sum(spent)
    print(f"a second of audio: the encoder {inside / seconds:.3f}, the rest {rest / seconds:.3f}")
    return report([("the rest over the encoder", rest / inside, 0.25)])


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
