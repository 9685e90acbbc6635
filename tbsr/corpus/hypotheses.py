"""References and hypotheses, read so that their ids meet."""

import logging
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import partial
from pathlib import Path

from tbsr.corpus.inputs import is_data, read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.corpus.layouts.pairing import TRANSCRIPTS, suffix_of
from tbsr.corpus.table import Row, read_table
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError

log = logging.getLogger(__name__)

Transcripts = Mapping[str, Sequence[str]]

_CURE = "give 'id words' lines, as --format text writes them: one file, or a folder of .txt files"


def read_pair(ref: Path, hyp: Path, tiers: Sequence[str]) -> tuple[Transcripts, Transcripts]:
    """Speech in a folder that has no transcript yet is not scored."""
    if not is_data(ref):
        return read_transcripts(ref), _read_hypotheses(hyp)
    # No audio is read, so no command is run.
    read = partial(read_data_dir, ref, allow_pipes=True, tiers=tiers, need_audio=False)
    utterances, hyps = read(need_text=True), _read_hypotheses(hyp)
    refs = _references(utterances, hyps)
    if (strays := hyps.keys() - refs) and strays <= {u.id for u in read(need_text=False)}:
        log.warning("%d utterance(s) have no transcript, and are not scored", len(strays))
        hyps = {key: words for key, words in hyps.items() if key in refs}
    return refs, hyps


def _references(utterances: Sequence[Utterance], recognised: Container[str]) -> Transcripts:
    """A recording that was recognised whole has its segments' words, in the order of time."""
    ids = {u.id for u in utterances}
    words: dict[str, list[str]] = defaultdict(list)
    keys = {
        u.id: u.recording if u.recording in recognised and u.recording not in ids else None
        for u in utterances
    }
    for u in sorted(utterances, key=lambda u: (keys[u.id] or u.id, u.start)):
        words[keys[u.id] or u.id] += u.words or ()
    return {key: tuple(said) for key, said in words.items()}


def _read_hypotheses(path: Path) -> Transcripts:
    if not path.is_dir():
        if suffix_of(path) in {*TRANSCRIPTS} - {".txt", ".lab", ".mb"}:
            raise FileError(path, None, f"a {path.suffix} file is not scored; {_CURE}")
        return read_transcripts(path)
    files = sorted(p for p in path.iterdir() if suffix_of(p) == ".txt" and p.name[0] != ".")
    if not files:
        raise FileError(path, None, f"this folder has no .txt file; {_CURE}")
    rows: dict[str, Row] = {}
    for row in (row for file in files for row in read_table(file).values()):
        if (first := rows.setdefault(row.key, row)) is not row:
            raise row.error(f"{row.key} is also in {first.path.name}; remove one of them")
    return {key: row.words for key, row in rows.items()}
