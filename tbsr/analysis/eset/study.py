"""The whole study, from a corpus to the files in the output folder."""

from collections.abc import Sequence
from pathlib import Path

from tbsr.analysis.eset.curves import learning_curves
from tbsr.analysis.eset.figure import draw
from tbsr.analysis.eset.folders import Folders, read_folders
from tbsr.analysis.eset.letters import An4, read_an4
from tbsr.analysis.eset.report import format_csv, format_summary
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.tokens import assemble
from tbsr.corpus.prepare.an4 import is_an4
from tbsr.corpus.prepare.common import corpus_folder
from tbsr.errors import TbsrError
from tbsr.runtime.outputs import Ledger
from tbsr.runtime.parallel import Workers

OWNER = "eset"
FILES = CURVES, FIGURE, SUMMARY, LEFT_OUT = (
    "eset-curves.csv",
    "eset-figure3.png",
    "eset-summary.txt",
    "eset-left-out.txt",
)


def read_corpus(
    corpus: Path, test: Path | None, allow_pipes: bool, tiers: Sequence[str] = ()
) -> An4 | Folders:
    """The lists of AN4 or of data folders, whichever this is."""
    if not is_an4(corpus_folder(corpus)):
        return read_folders(corpus, test, allow_pipes, tiers)
    if test:
        raise TbsrError("AN4 has its own test speakers; leave out --test")
    if tiers:
        raise TbsrError("AN4 has no tiers; leave out --tier")
    return read_an4(corpus)


def run_study(corpus: An4 | Folders, out: Path, settings: EsetSettings, workers: Workers) -> str:
    """Write the study's files, and return its summary."""
    ledger = Ledger(out, OWNER)
    ledger.check(FILES)  # rather fail now than after the work
    data = assemble(*corpus.tokens(workers), settings.states)
    curves = learning_curves(data, settings, workers)
    summary = format_summary(data, settings, curves)
    texts = {CURVES: format_csv(curves), SUMMARY: summary}
    if data.left_out:
        texts[LEFT_OUT] = "".join(f"{line}\n" for line in data.left_out)
    files = {name: text.encode(errors="surrogateescape") for name, text in texts.items()}
    ledger.write_all({**files, FIGURE: draw(data, curves)})
    return summary
