"""AN4, CMU's census database, in the layout of github.com/cmusphinx/an4."""

from pathlib import Path

from tbsr.corpus.layouts.kaldi import GENDERS
from tbsr.corpus.prepare.common import corpus_folder, find_audio, write_corpus
from tbsr.corpus.table import read_trn
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.text.reading import read_lines


def prepare(root: Path, out: Path) -> None:
    """Write the data folders ``out/train`` and ``out/test``."""
    write_corpus(out, read_sets(root))


def is_an4(folder: Path) -> bool:
    return (folder / "etc" / "an4_train.fileids").is_file()


def read_sets(root: Path) -> dict[str, list[Utterance]]:
    root = corpus_folder(root)
    if not is_an4(root):
        raise FileError(root, None, "found no etc/an4_train.fileids here; name AN4's top folder")
    return {name: _read_set(root, name) for name in ("train", "test")}


def _read_set(root: Path, name: str) -> list[Utterance]:
    listing = root / "etc" / f"an4_{name}.fileids"
    transcription = listing.with_suffix(".transcription")
    transcripts = read_trn(transcription)
    utterances = {}
    for number, line in read_lines(listing):
        audio = root / "wav" / f"{line}.wav"
        if audio.stem not in transcripts:
            problem = f"{audio.stem} is not in {transcription}; add it there, or remove this line"
            raise FileError(listing, number, problem)
        speaker = audio.parent.name
        words = tuple(w for w in transcripts[audio.stem].words if w.lower() not in ("<s>", "</s>"))
        utterances[audio.stem] = Utterance(
            audio.stem, find_audio(audio), speaker, words=words, gender=GENDERS.get(speaker[0])
        )
    if not utterances:
        raise FileError(listing, None, "this lists no utterance; copy the corpus again")
    return [utterances[name] for name in sorted(utterances)]
