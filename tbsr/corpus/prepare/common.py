"""What the preparation of every corpus shares."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from tbsr.corpus.layouts.kaldi import format_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.runtime.outputs import Ledger

log = logging.getLogger(__name__)

#: The formats into which people convert a corpus.
AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".opus", ".ogg", ".mp3")


def corpus_folder(root: Path) -> Path:
    """The absolute path of a corpus, which must exist."""
    if not root.is_dir():
        raise FileError(root, None, "there is no such folder; check the corpus path")
    return root.resolve()


def find_audio(original: Path) -> str:
    """A corpus's audio file, or its converted copy.

    If neither exists this is the original's path, so the recording is reported as unreadable
    when it is needed, and is never left out in silence.
    """
    copies = map(original.with_suffix, (original.suffix, *AUDIO_SUFFIXES))
    return str(next(filter(Path.is_file, copies), original))


def write_corpus(
    out: Path, sets: Mapping[str, Sequence[Utterance]], others: Mapping[str, bytes] | None = None
) -> None:
    """Write a data folder for each set that is not empty, and any other files beside them."""
    for name, utterances in sets.items():
        if utterances and not any(Path(u.source).is_file() for u in utterances):
            problem = (
                f"found neither this nor any other recording of the {name} set; copy them here"
            )
            raise FileError(utterances[0].source, None, problem)
    files = {
        f"{name}/{table}": content
        for name, utterances in sets.items()
        for table, content in format_data_dir(utterances).items()
    }
    Ledger(out, "prepare").write_all({**files, **(others or {})})
    for name, utterances in sets.items():
        if utterances:
            speakers = len({u.speaker for u in utterances})
            log.info("%s: %d utterances, %d speakers", out / name, len(utterances), speakers)
