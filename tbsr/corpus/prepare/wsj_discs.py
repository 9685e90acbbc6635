"""Finding the files of WSJ0, however its discs were copied."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tbsr.corpus.prepare.common import AUDIO_SUFFIXES, corpus_folder
from tbsr.corpus.table import Row, read_trn
from tbsr.errors import FileError
from tbsr.text.reading import read_lines

TRAIN_INDEX = "doc/indices/train/tr_s_wv1.ndx"
TEST_INDEX = "doc/indices/test/nvp/si_et_05.ndx"
DEV_FOLDER = "si_dt_05"
SPEAKER_INFO = "doc/spkrinfo.txt"
BIGRAM = "doc/lng_modl/base_lm/bcb05cnp.z"
TRIGRAM = "doc/lng_modl/base_lm/tcb05cnp.z"

#: Where wsj0 folders lie: merged, one a disc, or one a disc below csr_1.
HOMES = ("[wW][sS][jJ]0", "*/[wW][sS][jJ]0", "*/*/[wW][sS][jJ]0")
INDEX_LINE = re.compile(r"[\d_]+:\s*/?wsj0/(\S+?)(?:\.wv1)?")


def dot_name(utterance: str) -> str:
    """The name of the file that holds an utterance's transcript."""
    return f"{utterance[:6]}00.dot"


class Discs:
    """The discs as one tree. A file's name is its path below wsj0, in lower case.

    A recording's name has no suffix. Of two files with one name, the later disc's counts.
    """

    def __init__(self, root: Path) -> None:
        self.root = corpus_folder(root)
        homes = [path for pattern in HOMES for path in self.root.glob(pattern) if path.is_dir()]
        if not homes and any(self.root.glob("[dD][oO][cC]")):
            homes = [self.root]
        if not homes:
            problem = "found no wsj0, DISC/wsj0 or csr_1/DISC/wsj0 here; name the discs' folder"
            raise FileError(self.root, None, problem)
        self.files = {
            name: path for home in sorted(homes, key=_disc_order) for name, path in _walk(home)
        }
        self._dots = {p.name.lower(): p for name, p in self.files.items() if name.endswith(".dot")}
        self._transcripts: dict[Path, dict[str, Row]] = {}

    def require(self, name: str) -> Path:
        """A file that the recipe cannot do without."""
        if name not in self.files:
            problem = f"found no wsj0/{name} here; copy all the discs, with their doc folders"
            raise FileError(self.root, None, problem)
        return self.files[name]

    def indexed(self, index: str) -> list[str]:
        """The recordings that an index file lists."""
        path = self.require(index)
        names = set()
        for number, line in read_lines(path):
            if entry := line.partition(";")[0].strip().lower():
                if not (match := INDEX_LINE.fullmatch(entry)):
                    problem = "expected a line like 11_1_1:wsj0/si_tr_s/01i/01ic0201.wv1"
                    raise FileError(path, number, f"{problem}; copy the file again")
                names.add(match[1])
        return sorted(names)

    def below(self, folder: str) -> list[str]:
        """The recordings in a folder and its subfolders."""
        stems = {name.partition(".")[0] for name in self.files if name.startswith(f"{folder}/")}
        return sorted(filter(self.audio, stems))

    def audio(self, recording: str) -> Path | None:
        """The first microphone's file, or a converted copy of it."""
        names = (f"{recording}{wv1}{suffix}" for suffix in AUDIO_SUFFIXES for wv1 in ("", ".wv1"))
        return next(filter(None, map(self.files.get, (f"{recording}.wv1", *names))), None)

    def transcript(self, recording: str) -> tuple[str, ...] | None:
        """The words and markup of a recording, as its .dot file has them."""
        utterance = PurePosixPath(recording).name
        if (path := self._dots.get(dot_name(utterance))) is None:
            return None
        if path not in self._transcripts:
            self._transcripts[path] = read_trn(path)
        row = self._transcripts[path].get(utterance)
        return row.words if row else None


def _disc_order(home: Path) -> tuple[list[int], Path]:
    return [int(number) for number in re.findall(r"\d+", home.parent.name)], home


def _walk(home: Path) -> Iterator[tuple[str, Path]]:
    for folder, subfolders, files in os.walk(home, followlinks=True):
        subfolders.sort()
        parent = Path(folder)
        prefix = "".join(f"{part}/" for part in parent.relative_to(home).parts)
        for file in sorted(files):
            yield f"{prefix}{file}".lower(), parent / file
