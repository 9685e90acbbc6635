"""LibriSpeech (Panayotov et al., 2015): whole subsets, or lists of utterances drawn from them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tbsr.corpus.layouts.kaldi import GENDERS
from tbsr.corpus.prepare.common import corpus_folder, find_audio, write_corpus
from tbsr.corpus.table import read_table
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.text.reading import read_lines

log = logging.getLogger(__name__)

TRANSCRIPTS = "*/*/*.trans.txt"
#: The subsets that can serve as each set, the best first.
DEFAULT_SUBSETS = {
    "train": ("train-clean-100", "train-clean-5", "train-clean-360", "train-other-500"),
    "test": ("test-clean", "test-other", "dev-clean", "dev-clean-2", "dev-other"),
    "dev": ("dev-clean", "dev-clean-2", "dev-other"),
}


def prepare(
    root: Path,
    out: Path,
    train: Sequence[str] = (),
    dev: Sequence[str] = (),
    test: Sequence[str] = (),
) -> None:
    """Write the data folders ``out/train``, ``out/test`` and, if there is data for it, ``out/dev``.

    See `read_sets` for what goes into each.
    """
    write_corpus(out, read_sets(root, {"train": train, "dev": dev, "test": test}))


def read_sets(root: Path, chosen: Mapping[str, Sequence[str]]) -> dict[str, list[Utterance]]:
    """The training, dev and test sets.

    Each is the subsets chosen for it, or else the utterances that ``root/SET.list`` names, or else
    the first of its default subsets that is present and shares no speaker with another set.
    """
    root = corpus_folder(root)
    corpus = _Corpus(root / "LibriSpeech" if (root / "LibriSpeech").is_dir() else root)
    sets = {}
    for name in DEFAULT_SUBSETS:
        if chosen.get(name):
            sets[name] = corpus.read(chosen[name])
        elif (listing := root / f"{name}.list").is_file():
            sets[name] = corpus.read_listed(listing)
    for name in DEFAULT_SUBSETS:
        if name not in sets:
            sets[name] = corpus.read_default(name, {u.speaker for s in sets.values() for u in s})
    for name in ("train", "test"):
        if not sets[name]:
            problem = f"found no {name} set; name one of {corpus.names} with --{name}-subset"
            raise FileError(root, None, problem)
    return {name: sets[name] for name in ("train", "dev", "test")}


class _Corpus:
    """A folder of subsets, each laid out as SPEAKER/CHAPTER/UTTERANCE."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.subsets = sorted(path.name for path in folder.iterdir() if any(path.glob(TRANSCRIPTS)))
        if not self.subsets:
            problem = "found no SUBSET/SPEAKER/CHAPTER/*.trans.txt; name the LibriSpeech folder"
            raise FileError(folder, None, problem)
        self.names = ", ".join(self.subsets)
        self.genders = _read_genders(folder / "SPEAKERS.TXT")

    def read(self, subsets: Sequence[str]) -> list[Utterance]:
        """The utterances of these subsets, each once: the mini subsets repeat the full ones'."""
        if absent := [name for name in subsets if name not in self.subsets]:
            problem = f"there is no subset {absent[0]}; choose among {self.names}"
            raise FileError(self.folder, None, problem)
        chapters = [path for name in subsets for path in (self.folder / name).glob(TRANSCRIPTS)]
        return self._read_chapters(chapters)

    def read_listed(self, listing: Path) -> list[Utterance]:
        """The utterances whose ids a file lists, from whichever subsets hold them."""
        rows = read_table(listing)
        wanted = {f"{key.rpartition('-')[0]}.trans.txt" for key in rows}
        chapters = [path for path in self.folder.glob(f"*/{TRANSCRIPTS}") if path.name in wanted]
        found = {u.id: u for u in self._read_chapters(chapters)}
        for key, row in rows.items():
            if key not in found:
                raise row.error(
                    f"{key} is not in {self.folder}; add its subset, or remove this line"
                )
        return [found[key] for key in rows]

    def read_default(self, name: str, busy_speakers: set[str]) -> list[Utterance]:
        """The best subset for a set, among those that have none of these speakers."""
        for subset in DEFAULT_SUBSETS[name]:
            if subset in self.subsets:
                utterances = self.read([subset])
                if busy_speakers.isdisjoint(u.speaker for u in utterances):
                    log.info("the %s set is %s; --%s-subset chooses another", name, subset, name)
                    return utterances
        return []

    def _read_chapters(self, transcripts: Sequence[Path]) -> list[Utterance]:
        found = {u.id: u for path in sorted(transcripts) for u in self._read_chapter(path)}
        return list(found.values())

    def _read_chapter(self, transcript: Path) -> Iterator[Utterance]:
        speaker = transcript.parent.parent.name
        for key, row in read_table(transcript).items():
            audio = find_audio(transcript.parent / f"{key}.flac")
            yield Utterance(key, audio, speaker, words=row.words, gender=self.genders.get(speaker))


def _read_genders(path: Path) -> dict[str, str]:
    """From lines like ``14 | F | train-clean-360 | ...``."""
    if not path.is_file():
        log.warning("found no %s, so all speakers share one gender", path)
        return {}
    rows = ([field.strip().lower() for field in line.split("|")] for _, line in read_lines(path))
    return {row[0]: GENDERS[row[1]] for row in rows if len(row) > 1 and row[1] in GENDERS}
