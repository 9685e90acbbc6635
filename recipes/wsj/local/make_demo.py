"""Make the demo's speech, transcripts and language models. Needs flite and espeak-ng.

python recipes/wsj/local/make_demo.py tbsr/corpus/demo_data
"""

import argparse
import gzip
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import av
import numpy as np
import witten_bell
from scipy.signal import lfilter
from sentences import Sentence, generate, words_of
from voices import VOICES, Voice

from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.prepare.demo import MANIFEST, MODELS
from tbsr.corpus.prepare.wsj_discs import BIGRAM, TRIGRAM
from tbsr.corpus.prepare.wsj_tree import RATE

SEED = 2009
MODEL_SENTENCES = 3000
SENTENCES_A_VOICE = {"train": 20, "dev": 18, "test": 14}
BIT_RATE = 20_000
#: The chances that a training utterance has spoken punctuation, and that any starts with a breath.
PUNCTUATED, BREATHING = 0.15, 0.06
#: Root mean squares, where full scale is 1.
NOISE_FLOOR, BREATH = 0.001, 0.01
#: How a .dot file spells the marks that are read aloud.
SPOKEN_MARKS = {",": ",COMMA", "percent": "%PERCENT", "point": ".POINT"}


def script(sentence: Sentence, punctuated: bool) -> tuple[str, str]:
    """What the synthesiser is to say, and its transcript. A lone full stop there is a pause."""
    text = " ".join(sentence)
    if punctuated:
        tokens = [*(SPOKEN_MARKS.get(token, token) for token in sentence), ".PERIOD"]
        text = text.replace(" ,", " comma,") + " period"
    else:
        tokens = ["." if token == "," else token for token in sentence]
    escaped = (token if token == "." else re.sub(r"[^\w]", r"\\\g<0>", token) for token in tokens)
    return text.replace(" ,", ",") + ".", " ".join(escaped)


def noise(length: int, level: float, random: np.random.Generator) -> Samples:
    """Noise that falls with frequency, as a room's does."""
    samples = lfilter([1], [1, -0.7], random.standard_normal(length))
    return (level * samples / samples.std()).astype(np.float32)


def record(
    voice: Voice, sentence: Sentence, may_punctuate: bool, random: np.random.Generator
) -> tuple[Samples, str]:
    """One utterance, a whole number of hundredths of a second long, and its transcript."""
    text, transcript = script(sentence, may_punctuate and random.random() < PUNCTUATED)
    speech = random.uniform(0.4, 0.7) * voice.say(text, tempo=random.uniform(0.95, 1.15))
    if random.random() < BREATHING:
        length = RATE // 3
        speech = np.concatenate([np.hanning(length) * noise(length, BREATH, random), speech])
        transcript = f"[loud_breath] {transcript}"
    before, after = random.integers(8, 16, size=2) * (RATE // 100)
    padded = np.pad(speech, (before, after + -len(speech) % (RATE // 100)))
    return (padded + noise(len(padded), NOISE_FLOOR, random)).astype(np.float32), transcript


def encode(samples: Samples) -> bytes:
    """An Ogg Opus file that is the same on every run."""
    file = io.BytesIO()
    with av.open(file, "w", "ogg", container_options={"fflags": "bitexact"}) as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=BIT_RATE)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def write_voice(
    out: Path, name: str, voice: Voice, sentences: Sequence[Sentence], random: np.random.Generator
) -> Iterator[str]:
    """Write a voice's utterances end to end in one file, and yield their lines of the manifest."""
    takes = [record(voice, sentence, name == "train", random) for sentence in sentences]
    (out / f"{voice.name}.opus").write_bytes(encode(np.concatenate([take for take, _ in takes])))
    start = 0.0
    for samples, transcript in takes:
        end = start + len(samples) / RATE
        yield f"{name} {voice.name} {voice.gender} {start:.2f} {end:.2f} {transcript}\n"
        start = end


def make(out: Path) -> None:
    """One stream of distinct sentences feeds the language models and every voice."""
    out.mkdir(parents=True, exist_ok=True)
    sentences = generate(Random(SEED))
    text = list(map(words_of, islice(sentences, MODEL_SENTENCES)))
    for model, order in ((BIGRAM, 2), (TRIGRAM, 3)):
        arpa = witten_bell.estimate(text, order)
        (out / MODELS[model]).write_bytes(gzip.compress(arpa.encode(), mtime=0))

    random = np.random.default_rng(SEED)
    lines: list[str] = []
    for name, voices in VOICES.items():
        for voice in voices:
            prompts = list(islice(sentences, SENTENCES_A_VOICE[name]))
            lines += write_voice(out, name, voice, prompts, random)
    (out / MANIFEST).write_bytes("".join(lines).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make the demo's data.")
    parser.add_argument("out", type=Path, help="the folder to write")
    make(parser.parse_args().out)
