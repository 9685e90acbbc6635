"""The writer of each format. It is imported only when its format is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr.formats.form import WHOLE_FILE, Form

if TYPE_CHECKING:
    from tbsr.decode.hypothesis import Hypothesis


def format_hypotheses(
    hypotheses: Sequence["Hypothesis"], name: str, n_best: int | None = None, unit: str = "word"
) -> str:
    """What standard output gets: each utterance's own lines, or the file of their recording."""
    from tbsr.formats import lines

    form = Form(name, n_best, unit)
    if name in WHOLE_FILE:
        return format_recording(hypotheses, form)
    form.check()
    return "".join(lines.of_utterance(hypothesis, form) for hypothesis in hypotheses)


def format_recording(
    hypotheses: Sequence["Hypothesis"], form: Form, folder: Path | None = None
) -> str:
    """The file for one recording's utterances, on its time axis. It is to lie in `folder`."""
    form.check()
    hypotheses = sorted(
        hypotheses, key=lambda hypothesis: (hypothesis.utterance.start, hypothesis.id)
    )
    match form.name:
        case "srt" | "vtt":
            from tbsr.formats import subtitles

            return (subtitles.srt if form.name == "srt" else subtitles.vtt)(hypotheses, form.unit)
        case "textgrid":
            from tbsr.formats.textgrid import textgrid

            return textgrid(hypotheses, form.unit)
        case "eaf":
            from tbsr.formats.eaf import eaf

            return eaf(hypotheses, form.unit, folder)
        case _:
            from tbsr.formats import lines

            return lines.of_recording(hypotheses, form)
