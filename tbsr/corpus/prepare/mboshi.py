"""Mboshi (Godard et al., 2018), as in github.com/besacier/mboshi-french-parallel-corpus."""

from collections.abc import Mapping
from pathlib import Path

from tbsr.corpus.prepare.common import corpus_folder, find_audio, write_corpus
from tbsr.corpus.prepare.subsets import first_minutes, shuffled
from tbsr.corpus.table import read_table
from tbsr.corpus.utterance import Utterance, as_id
from tbsr.errors import FileError
from tbsr.text.reading import read_text
from tbsr.text.words import split_words

SPLIT, TRANSCRIPT = "full_corpus_newsplit", ".mb.cleaned"
SETS = "train", "dev", "test"
#: The corpus has no third set, so this many of its training utterances are for tuning.
DEV_SIZE = 400


def prepare(root: Path, out: Path, minutes: float | None = None, lists: Path | None = None) -> None:
    """Write the data folders ``out/train``, ``out/dev`` and ``out/test``. See `read_sets`."""
    write_corpus(out, read_sets(root, minutes, lists))


def read_sets(
    root: Path, minutes: float | None = None, lists: Path | None = None
) -> dict[str, list[Utterance]]:
    """The corpus's ``dev`` is the test set, and its ``train``, shuffled, gives the other two.

    The dev set is the end of that order, and so many `minutes` of training speech are its start.
    The ids in ``lists/SET.list`` take the place of a set, and are left out of the others.
    """
    root = corpus_folder(root)
    root = root / SPLIT if (root / SPLIT).is_dir() else root
    train, test = (shuffled(_read_folder(root / name)) for name in ("train", "dev"))
    sets = _read_lists(lists, {u.id: u for u in [*train, *test]}) if lists else {}

    def unused(utterances: list[Utterance]) -> list[Utterance]:
        taken = {u.id for chosen in sets.values() for u in chosen}
        return [u for u in utterances if u.id not in taken]

    sets.setdefault("test", unused(test))
    sets.setdefault("dev", unused(train)[-min(DEV_SIZE, len(train) // 10 + 1) :])
    sets.setdefault("train", unused(train))
    if empty := [name for name in SETS if not sets[name]]:
        problem = f"no utterance is left for the {empty[0]} set; name some in {empty[0]}.list"
        raise FileError(lists or root, None, problem)
    sets["train"] = first_minutes(sets["train"], minutes)
    return {name: sets[name] for name in SETS}


def _read_folder(folder: Path) -> list[Utterance]:
    utterances = []
    for path in folder.glob(f"[!.]*{TRANSCRIPT}"):
        name = path.name.removesuffix(TRANSCRIPT)
        audio, key = find_audio(folder / f"{name}.wav"), as_id(name)
        words = split_words(read_text(path))
        utterances.append(Utterance(key, audio, speaker=key.partition("_")[0], words=words))
    if not utterances:
        problem = f"found no {folder.name}/*{TRANSCRIPT}; name the folder that holds {SPLIT}"
        raise FileError(folder.parent, None, problem)
    return utterances


def _read_lists(folder: Path, corpus: Mapping[str, Utterance]) -> dict[str, list[Utterance]]:
    """The sets that have a list, each in the corpus's order."""
    paths = {name: path for name in SETS if (path := folder / f"{name}.list").is_file()}
    if not paths:
        raise FileError(folder, None, "found no train.list, dev.list or test.list; check --lists")
    set_of: dict[str, str] = {}
    for name, path in paths.items():
        for key, row in read_table(path).items():
            if key not in corpus:
                raise row.error(f"the corpus has no {key}; give a recording's name, without .wav")
            if (other := set_of.setdefault(key, name)) != name:
                raise row.error(f"{key} is also in {other}.list; remove one of them")
    return {name: [u for u in corpus.values() if set_of.get(u.id) == name] for name in paths}
