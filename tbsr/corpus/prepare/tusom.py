"""Tusom2021 (Mortensen et al., 2021), as in github.com/dmort27/tusom2021."""

import re
from pathlib import Path

import yaml

from tbsr.corpus.prepare.common import corpus_folder, find_audio, write_corpus
from tbsr.corpus.prepare.subsets import first_minutes, shuffled
from tbsr.corpus.utterance import Utterance, as_id
from tbsr.errors import FileError
from tbsr.text.reading import read_text
from tbsr.text.words import split_words

#: The transcript that has tones as diacritics.
TRANSCRIPT = "tone_dias"
#: The corpus names no speakers.
SPEAKER = "tusom"
#: Two entries have a stray U+001D inside a word, which would count as a space.
CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f]")


def prepare(root: Path, out: Path, minutes: float | None = None) -> None:
    """Write the data folders ``out/train``, ``out/dev`` and ``out/test``."""
    write_corpus(out, read_sets(root, minutes))


def read_sets(root: Path, minutes: float | None = None) -> dict[str, list[Utterance]]:
    """The corpus's own three sets, with at most about so many minutes of training speech."""
    root = corpus_folder(root)
    data = root / "data" if (root / "data").is_dir() else root
    if not (data / "train.yml").is_file():
        raise FileError(root, None, "found no data/train.yml here; name Tusom's top folder")
    sets = {name: _read_set(data / f"{name}.yml") for name in ("train", "dev", "test")}
    return sets | {"train": first_minutes(shuffled(sets["train"]), minutes)}


def _read_set(path: Path) -> list[Utterance]:
    try:
        entries = yaml.load(read_text(path), yaml.BaseLoader)  # to which a word "no" is no boolean
    except yaml.YAMLError as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else None
        raise FileError(path, line, "this is not YAML; copy the corpus again") from None
    if not (entries and isinstance(entries, dict)):
        raise FileError(path, None, "this lists no recording; copy the corpus again")
    utterances = []
    for name, entry in entries.items():
        text = entry.get(TRANSCRIPT) if isinstance(entry, dict) else None
        if not isinstance(text, str):
            raise FileError(path, None, f"{name} has no {TRANSCRIPT}; copy the corpus again")
        audio, words = path.parent / "wav" / name, split_words(CONTROLS.sub("", text))
        utterances.append(Utterance(as_id(audio.stem), find_audio(audio), SPEAKER, words=words))
    return utterances
