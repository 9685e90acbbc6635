"""A peer: the same frozen encoder under a plain CTC head, greedy and with Flashlight's decoder.

    pip install flashlight-text
    python benchmarks/ctc_peer.py EXP --train DIR --dev DIR --test DIR

EXP was run on these folders with an encoder, as far as stage 1, whose frames are read from there.
The head has one convolution, since one that saw a frame at a time learnt next to nothing from an
hour of Mboshi. The decoder is lexicon-free, with KenLM's reading of a Kneser-Ney n-gram
of the training transcripts' characters, so it too can spell unseen words. The head's epoch and the
decoder's weights are chosen on dev.
"""

import json
import time
import tomllib
import unicodedata
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from torch import Tensor, nn

from tbsr.corpus.utterance import Utterance
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.kneser_ney import estimate
from tbsr.pipeline.inputs import read_task
from tbsr.pipeline.task import Inputs
from tbsr.runtime.arrays import offsets_of
from tbsr.scoring.wer import characters_of, score, spell_out
from tbsr.settings.config import from_table

BLANK, SPACE = 0, 1
HIDDEN, CONTEXT = 256, 5
BATCH, LEARNING_RATE, DROPOUT, CLIP = 6, 1.5e-3, 0.3, 6
#: The highest that KenLM is built for.
ORDER = 6
BEAM, BEAM_TOKENS, BEAM_WIDTH = 32, 8, 20
#: The language model's weight, on its log10, and the blank's penalty: starts and steps.
FIRST_WEIGHTS, STEPS = (1.5, 1.0), (0.5, 0.5)

#: From an utterance's log probabilities, (frames, tokens), to a token for each frame.
Search = Callable[[Tensor], Sequence[int]]


class Speech(NamedTuple):
    frames: list[Tensor]  # (time, width), 50 a second
    words: dict[str, tuple[str, ...]]


class Head(nn.Module):
    """From (time, width) to (time, tokens). A batch is its utterances laid end to end."""

    def __init__(self, width: int, tokens: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Linear(width, HIDDEN), nn.LayerNorm(HIDDEN), nn.GELU())
        self.convolution = nn.Conv1d(HIDDEN, HIDDEN, CONTEXT, padding="same")
        self.output = nn.Sequential(nn.GELU(), nn.Linear(HIDDEN, tokens))

    def forward(self, frames: Tensor) -> Tensor:
        hidden = self.narrow(frames)
        return self.output(self.convolution(hidden.T).T if len(frames) else hidden)


def read_speech(folder: Path, utterances: Sequence[Utterance]) -> Speech:
    """Stage 1 keeps the encoder's frames at the even places of each segment."""
    stored = np.load(folder / "encoded.npy", "r")
    lengths = json.loads((folder / "segments.json").read_bytes())
    if len(lengths) != len(utterances):
        raise SystemExit(f"{folder} has other utterances; name the folders that EXP was run on")
    frames = []
    for start, segments in zip(offsets_of([*map(sum, lengths)]), lengths, strict=False):
        rows = [stored[a:b:2] for a, b in pairwise(start + offsets_of(segments))]
        frames.append(torch.from_numpy(np.concatenate([stored[:0], *rows])))
    return Speech(frames, {u.id: u.words or () for u in utterances})


def standardise(train: Speech, *others: Speech) -> None:
    sample = torch.cat([frames[::10] for frames in train.frames]).float()
    mean, deviation = sample.mean(0), sample.std(0) + 1e-5
    for speech in (train, *others):
        for frames in speech.frames:
            frames.copy_(((frames - mean) / deviation).clamp(-CLIP, CLIP))


def emit(head: nn.Module, speech: Speech) -> list[Tensor]:
    with torch.no_grad():
        return [head(frames.float()).log_softmax(-1) for frames in speech.frames]


def greedy(emissions: Tensor) -> list[int]:
    return emissions.argmax(-1).tolist()


def error_rates(
    search: Search, emissions: Sequence[Tensor], speech: Speech, alphabet: Sequence[str]
) -> tuple[float, float]:
    """CER and WER, as `tbsr score` counts them."""
    texts = ("".join(alphabet[token] for token, _ in groupby(search(e))) for e in emissions)
    found = {
        key: unicodedata.normalize("NFC", text).split()
        for key, text in zip(speech.words, texts, strict=True)
    }
    return score(spell_out(speech.words), spell_out(found)).wer, score(speech.words, found).wer


def train_head(
    train: Speech, targets: Sequence[Tensor], dev: Speech, alphabet: Sequence[str], epochs: int
) -> nn.Module:
    head = Head(train.frames[0].shape[1], len(alphabet))
    usable = torch.tensor([n for n, frames in enumerate(train.frames) if len(frames)])
    optimiser = torch.optim.AdamW(head.parameters())
    steps = epochs * len(usable.split(BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps)
    best_cer, best_head = np.inf, head
    for epoch in range(1, epochs + 1):
        for batch in usable[torch.randperm(len(usable))].split(BATCH):
            lengths = [len(train.frames[n]) for n in batch]
            frames = torch.cat([train.frames[n] for n in batch]).float()
            kept = nn.functional.dropout(torch.ones(frames.shape[1]), DROPOUT)
            emissions = head(frames.mul_(kept)).log_softmax(-1).split(lengths)
            loss = nn.functional.ctc_loss(
                nn.utils.rnn.pad_sequence(emissions),
                torch.cat([targets[n] for n in batch]),
                lengths,
                [len(targets[n]) for n in batch],
                zero_infinity=True,
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        cer, _ = error_rates(greedy, emit(head, dev), dev, alphabet)
        print(f"epoch {epoch}: a greedy CER of {cer:.1f} on dev", flush=True)
        if cer < best_cer:
            best_cer, best_head = cer, deepcopy(head)
    return best_head


def language_model(targets: Sequence[Tensor], size: int) -> KenLM:
    names, lengths = [*map(str, range(size))], np.array([*map(len, targets)])
    model = estimate(names, torch.cat(targets).numpy(), lengths, ORDER)
    tokens = Dictionary()
    for name in names:
        tokens.add_entry(name)
    with TemporaryDirectory() as folder:
        return KenLM(str(write_arpa(Path(folder, "lm.arpa"), *model)), tokens)


def beam_search(lm: KenLM, lm_weight: float, blank_penalty: float) -> Search:
    """Flashlight has no bonus for a character, so a penalty on the blank offsets the LM's cost."""
    options = BEAM, BEAM_TOKENS, BEAM_WIDTH, lm_weight, 0, True, flashlight.CriterionType.CTC
    decoder = flashlight.LexiconFreeDecoder(
        flashlight.LexiconFreeDecoderOptions(*options), lm, SPACE, BLANK, []
    )

    def search(emissions: Tensor) -> list[int]:
        scores = emissions.clone()
        scores[:, BLANK] -= blank_penalty
        return decoder.decode(scores.data_ptr(), *scores.shape)[0].tokens

    return search


def tune(cer_of: Callable[[float, float], float]) -> tuple[float, float]:
    """Walk over a grid of the two weights while a neighbour is better."""
    best, tried = FIRST_WEIGHTS, {FIRST_WEIGHTS: cer_of(*FIRST_WEIGHTS)}
    while True:
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            if (point := (best[0] + x * STEPS[0], best[1] + y * STEPS[1])) not in tried:
                tried[point] = cer_of(*point)
        if best == (best := min(tried, key=tried.get)):
            return best


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("exp", type=Path)
    for name in ("--train", "--dev", "--test"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--nj", type=int, default=1)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(arguments.nj)

    inputs = Inputs([arguments.train], [arguments.dev], [arguments.test])
    settings = tomllib.loads((arguments.exp / "settings.toml").read_text("utf-8"))
    task = read_task(inputs, from_table({"prepare": settings["prepare"]}))
    stage = arguments.exp / "stages/1-features"
    sets = {"train": task.train, **task.evaluated}
    train, dev, test = (read_speech(stage / name, part) for name, part in sets.items())
    standardise(train, dev, test)
    texts = [characters_of(words) for words in train.words.values()]
    alphabet = ["", " ", *sorted({*"".join(texts)} - {" "})]
    targets = [torch.tensor([*map(alphabet.index, text)], dtype=torch.long) for text in texts]

    started = time.process_time()
    head = train_head(train, targets, dev, alphabet, arguments.epochs)
    print(f"the head took {time.process_time() - started:.0f} CPU seconds", flush=True)
    on_dev, on_test = (
        partial(error_rates, emissions=emit(head, speech), speech=speech, alphabet=alphabet)
        for speech in (dev, test)
    )
    lm = language_model(targets, len(alphabet))
    weights = tune(lambda *weights: on_dev(beam_search(lm, *weights))[0])
    print("LM weight {:g}, blank penalty {:g}\n".format(*weights))
    print("| search | dev CER (WER) | test CER (WER) |\n|---|---|---|")
    for name, search in {"greedy": greedy, f"{ORDER}-gram": beam_search(lm, *weights)}.items():
        cells = ("{:.1f} ({:.1f})".format(*rates(search)) for rates in (on_dev, on_test))
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
