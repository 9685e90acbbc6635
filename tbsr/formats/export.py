"""From utterances to standard output, or to a file for each recording."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tbsr.corpus.utterance import Utterance
from tbsr.decode.hypothesis import Hypothesis
from tbsr.errors import TbsrError
from tbsr.formats.folder import DraftFolder
from tbsr.formats.form import SUFFIXES, WHOLE_FILE, Form
from tbsr.formats.recordings import Recording, recording_of
from tbsr.formats.registry import format_hypotheses, format_recording

log = logging.getLogger(__name__)

#: A hypothesis for each of the utterances. It is not called if there is nothing to do.
Decode = Callable[[Sequence[Utterance]], Iterable[Hypothesis]]


def export(
    utterances: Sequence[Utterance], decode: Decode, form: Form, folder: Path | None
) -> None:
    """Write all that can be written, and then raise an error if any utterance had no result."""
    form.check()
    if folder is not None:
        problems = _to_folder(utterances, decode, form, folder)
    elif form.name in WHOLE_FILE:
        problems = _print_file(utterances, decode, form)
    else:
        problems = _print_lines(utterances, decode, form)
    if problems:
        raise TbsrError("\n  ".join([f"{len(problems)} utterance(s) have no result:", *problems]))


def _print_lines(utterances: Sequence[Utterance], decode: Decode, form: Form) -> list[str]:
    problems = []
    for hypothesis in decode(utterances):
        if hypothesis.problem:
            problems.append(hypothesis.problem)
        else:
            print(format_hypotheses([hypothesis], *form), end="", flush=True)
    return problems


def _print_file(utterances: Sequence[Utterance], decode: Decode, form: Form) -> list[str]:
    if (count := len(set(map(recording_of, utterances)))) > 1:
        raise TbsrError(
            f"{form.name} holds one recording, and here are {count}; "
            "add --out DIR to get a file for each"
        )
    hypotheses = list(decode(utterances))
    if not (problems := [hypothesis.problem for hypothesis in hypotheses if hypothesis.problem]):
        print(format_recording(hypotheses, form), end="", flush=True)
    return problems


def _to_folder(
    utterances: Sequence[Utterance], decode: Decode, form: Form, folder: Path
) -> list[str]:
    sizes = Counter(map(recording_of, utterances))
    drafts = DraftFolder(folder, sizes, SUFFIXES[form.name])
    for recording in [*sizes]:
        if path := drafts.find(recording):
            _say_kept(recording, path)
            del sizes[recording]
    if not sizes:
        return []
    drafts.check()
    # Adaptation pools a speaker's utterances, so those in kept recordings still have their say.
    speakers = {utterance.speaker for utterance in utterances if recording_of(utterance) in sizes}
    hypotheses = decode([utterance for utterance in utterances if utterance.speaker in speakers])
    problems = []
    for recording, parts in _completed(hypotheses, sizes):
        if failed := [part.problem for part in parts if part.problem]:
            problems += [f"no file for {recording.name}: {problem}" for problem in failed]
        else:
            _save(recording, format_recording(parts, form, folder), drafts)
    return problems


def _completed(
    hypotheses: Iterable[Hypothesis], sizes: Mapping[Recording, int]
) -> Iterator[tuple[Recording, list[Hypothesis]]]:
    """Each of these recordings, as soon as so many of its utterances have come."""
    waiting = defaultdict(list)
    for hypothesis in hypotheses:
        if (recording := recording_of(hypothesis.utterance)) in sizes:
            waiting[recording].append(hypothesis)
            if len(waiting[recording]) == sizes[recording]:
                yield recording, waiting.pop(recording)


def _save(recording: Recording, text: str, drafts: DraftFolder) -> None:
    path, created = drafts.add(recording, text.encode(errors="surrogateescape"))
    if not created:
        _say_kept(recording, path)
    elif path.stem != recording.name:
        log.info("wrote %s for %s", path, recording)


def _say_kept(recording: Recording, path: Path) -> None:
    log.info("kept %s, which is already there, and wrote nothing for %s", path, recording.source)
