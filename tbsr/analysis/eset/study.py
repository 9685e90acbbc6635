"""The whole study, from a corpus to the files in the output folder."""

from pathlib import Path

from tbsr.analysis.eset.curves import learning_curves
from tbsr.analysis.eset.figure import draw
from tbsr.analysis.eset.folders import Folders, HoldOut, read_folders
from tbsr.analysis.eset.letters import An4, is_an4, read_an4
from tbsr.analysis.eset.report import format_csv, format_summary
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.tokens import assemble
from tbsr.corpus.output import claim, claimed, write_files
from tbsr.corpus.prepared import corpus_folder
from tbsr.errors import FileError, TbsrError
from tbsr.parallel import Workers

FILES = CURVES, FIGURE, SUMMARY, LEFT_OUT = (
    "eset-curves.csv",
    "eset-figure3.png",
    "eset-summary.txt",
    "eset-left-out.txt",
)


def read_corpus(
    corpus: Path, test: Path | None, allow_pipes: bool, hold_out: HoldOut
) -> An4 | Folders:
    """The lists of AN4 or of data folders, whichever this is."""
    if not is_an4(corpus_folder(corpus)):
        return read_folders(corpus, test, allow_pipes, hold_out)
    if test:
        raise TbsrError("AN4 has its own test speakers; leave out --test")
    return read_an4(corpus)


def run_study(corpus: An4 | Folders, out: Path, settings: EsetSettings, workers: Workers) -> str:
    """Write the study's files, and return its summary."""
    _reserve(out)
    data = assemble(*corpus.tokens(workers), settings.states)
    curves = learning_curves(data, settings, workers)
    summary = format_summary(data, settings, curves)
    texts = {CURVES: format_csv(curves), SUMMARY: summary}
    if data.left_out:
        texts[LEFT_OUT] = "".join(f"{line}\n" for line in data.left_out)
    files = {name: text.encode(errors="surrogateescape") for name, text in texts.items()}
    write_files(out, {**files, FIGURE: draw(data, curves)})
    return summary


def _reserve(out: Path) -> None:
    """Fail now if the files cannot be written, or would displace those of another command."""
    if others := claimed(out).difference(FILES):
        problem = f"another tbsr command wrote {min(others)} here; choose another output folder"
        raise FileError(out, None, problem)
    claim(out, FILES)
