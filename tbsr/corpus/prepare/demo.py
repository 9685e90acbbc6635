"""The demo corpus: synthetic financial news that ships inside the package."""

import gzip
import hashlib
import logging
from collections import defaultdict
from importlib import resources
from pathlib import Path

from tbsr.corpus.prepare import wsj_tree
from tbsr.corpus.prepare.wsj_discs import BIGRAM, TRIGRAM
from tbsr.corpus.utterance import Utterance
from tbsr.runtime.outputs import Ledger
from tbsr.text.reading import read_lines

log = logging.getLogger(__name__)

NOTE = "SYNTHETIC.txt"
MANIFEST = "utterances.txt"
MODELS = {BIGRAM: "bigram.arpa.gz", TRIGRAM: "trigram.arpa.gz"}


def unpack(folder: Path) -> None:
    """Lay the demo out as miniature WSJ0 discs, unless the folder already holds them."""
    with resources.as_file(resources.files("tbsr.corpus") / "demo_data") as data:
        note = _note(data)
        if _is_whole(folder, note):
            return
        log.info("unpacking the demo's synthetic speech into %s", folder)
        models = {
            name: gzip.decompress((data / file).read_bytes()) for name, file in MODELS.items()
        }
        wsj_tree.write_tree(folder, _read_sets(data), models, {NOTE: note})


def _note(data: Path) -> bytes:
    """Says what the tree is, and changes whenever the data or its layout does."""
    digest = hashlib.sha256()
    for path in [*sorted(data.iterdir()), Path(wsj_tree.__file__)]:
        digest.update(path.read_bytes())
    return f"tbsr's demo: synthetic speech, laid out like WSJ0.\n{digest.hexdigest()}\n".encode()


def _is_whole(folder: Path, note: bytes) -> bool:
    names = Ledger(folder, wsj_tree.COMMAND).names()
    present = NOTE in names and all((folder / name).is_file() for name in names)
    return present and (folder / NOTE).read_bytes() == note


def _read_sets(data: Path) -> dict[str, list[Utterance]]:
    """The manifest has a line an utterance: set, voice, gender, start, end and transcript."""
    sets = defaultdict(list)
    for number, line in read_lines(data / MANIFEST):
        name, voice, gender, start, end, *words = line.split()
        source = str(data / f"{voice}.opus")
        sets[name].append(
            Utterance(str(number), source, voice, float(start), float(end), tuple(words), gender)
        )
    return sets
