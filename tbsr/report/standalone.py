"""The report on any system's transcripts, with what a data folder adds to it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.inputs import is_data, read_data_dir
from tbsr.corpus.table import read_table
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.pages.rendering import save_page
from tbsr.report.clips import Clip, clip_name, write_clip
from tbsr.report.scored import Scored
from tbsr.report.scores import Section, Unit, report_page
from tbsr.runtime.outputs import Ledger, check_output
from tbsr.runtime.parallel import progress
from tbsr.scoring.bootstrap import interval

log = logging.getLogger(__name__)


def write_report(
    page: Path,
    name: str,
    scored: Scored,
    unit: Unit,
    data: Path | None = None,
    audio: bool = False,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
) -> None:
    """`data` is a data folder, or just its utt2spk."""
    check_output(page)
    if data and (audio or is_data(data)):
        # Without clips, no command is run.
        listed = read_data_dir(
            data,
            need_text=False,
            allow_pipes=allow_pipes or not audio,
            tiers=tiers,
            need_audio=audio,
        )
        speakers = {u.id: u.speaker for u in listed}
        _check_covered(scored, speakers, data)
        genders = {u.speaker: u.gender for u in listed if u.gender}
        clips = _write_clips([u for u in listed if u.id in scored.refs], page) if audio else {}
        scored = replace(scored, speakers=speakers, genders=genders, clips=clips)
    elif data:
        speakers = {key: row.fields("SPEAKER")[0] for key, row in read_table(data).items()}
        _check_covered(scored, speakers, data)
        scored = replace(scored, speakers=speakers)
    bounds = interval(list(scored.counts().values()))
    save_page(page, report_page(name, [Section(Path(name).name, scored, bounds)], unit=unit))


def _check_covered(scored: Scored, speakers: dict[str, str], data: Path) -> None:
    if missing := sorted(scored.refs.keys() - speakers.keys()):
        problem = f"this lacks {len(missing)} of the {len(scored.refs)} references ({missing[0]}"
        raise FileError(data, None, f"{problem} is the first); check --data")


def _write_clips(utterances: Sequence[Utterance], page: Path) -> dict[str, Clip]:
    folder, clips = page.with_name(f"{page.name}.audio"), {}
    ledger, names = Ledger(folder, "score"), [*map(clip_name, range(len(utterances)))]
    if inside := [u.source for u in utterances if Path(u.source).is_relative_to(folder.absolute())]:
        raise FileError(inside[0], None, "the page's clips would replace this; change --html")

    def write(path: Path, content: bytes) -> None:
        ledger.write(path.name, content)

    with progress("clips", len(utterances)) as bar:
        for name, utterance in zip(names, utterances, strict=True):
            clips[utterance.id] = write_clip(utterance, folder / name, page, write=write)
            bar.update()
    ledger.keep_only(names)
    if problems := [clip.problem for clip in clips.values() if clip.problem]:
        log.warning("%d utterance(s) have no clip. %s", len(problems), problems[0])
    return clips
