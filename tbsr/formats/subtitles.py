"""SubRip and WebVTT."""

import html
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from tbsr.decode.hypothesis import Hypothesis
from tbsr.formats.phrases import DASH, LONGEST, Phrase, VoicedMark, phrases
from tbsr.formats.timeline import end_of, is_unspaced, marks, spans_of, speakers_of
from tbsr.text.unspaced import gap_between, join_words

#: Milliseconds: a shorter cue stays this long if there is room, and none gives way any sooner.
LINGER = 1000
SHORTEST = 100
#: SubRip has no escapes. An invisible joiner at these places breaks up a tag, a backslash code,
#: an entity or an arrow.
MARKUP = re.compile(r"(?<=[<\\])|(?<=&)(?=#?\w+;)|(?<=--)(?=>)")
#: Players hide whatever stands in braces, even with a joiner.
BRACES = str.maketrans("{}", "\N{FULLWIDTH LEFT CURLY BRACKET}\N{FULLWIDTH RIGHT CURLY BRACKET}")


def srt(hypotheses: Sequence[Hypothesis], unit: str) -> str:
    def line(words: Sequence[VoicedMark]) -> str:
        unspaced = is_unspaced(hypotheses[words[0].voice], unit)
        text = join_words((word.mark.text for word in words), unspaced)
        return MARKUP.sub("\N{WORD JOINER}", text).translate(BRACES)

    return "".join(
        f"{number}\n{_timing(cue, ',')}\n{_payload(cue, line)}\n\n"
        for number, cue in enumerate(_cues(hypotheses, unit), start=1)
    )


def vtt(hypotheses: Sequence[Hypothesis], unit: str) -> str:
    speakers, unspaced = speakers_of(hypotheses), any(is_unspaced(h, unit) for h in hypotheses)
    cues = (_vtt_cue(cue, speakers, unspaced) for cue in _cues(hypotheses, unit))
    return "WEBVTT\n\n" + "".join(cues)


def _cues(hypotheses: Sequence[Hypothesis], unit: str) -> list[Phrase]:
    """Phrases with the times at which they are shown, one after another."""
    cues: list[Phrase] = []
    spoken = [
        marks(spans_of(hypothesis, unit), hypothesis.utterance.start) for hypothesis in hypotheses
    ]
    for start, end, lines in phrases(spoken):
        if cues:
            start = max(start, min(cues[-1].start + SHORTEST, cues[-1].end))
            cues[-1] = cues[-1]._replace(end=min(cues[-1].end, start))
        lingering = min(start + LINGER, end_of(hypotheses[lines[0][0].voice]))
        end = max(end, lingering) if end > start else start + LINGER
        cues.append(Phrase(start, min(end, start + LONGEST), lines))
    return cues


def _vtt_cue(cue: Phrase, speakers: Sequence[str], unspaced: bool) -> str:
    """A note with the confidences, then the cue, with its speakers and its words' starts."""
    latest = cue.start

    def stamped(word: VoicedMark) -> str:
        nonlocal latest
        text = html.escape(word.mark.text, quote=False)
        if not latest < word.mark.start < cue.end:  # stamps must rise, within the cue
            return text
        latest = word.mark.start
        return f"<{_clock(latest, '.')}>{text}"

    def line(words: Sequence[VoicedMark]) -> str:
        text, speaker = stamped(words[0]), speakers[words[0].voice]
        for before, word in pairwise(words):
            text += gap_between(before.mark.text, word.mark.text, unspaced) + stamped(word)
        return f"<v {html.escape(speaker, quote=False)}>{text}</v>" if speaker else text

    known = [word.mark.confidence for word in cue.words if word.mark.confidence is not None]
    note = (
        "NOTE confidence " + " ".join(f"{confidence:.3f}" for confidence in known) + "\n\n"
        if known
        else ""
    )
    return f"{note}{_timing(cue, '.')}\n{_payload(cue, line)}\n\n"


def _payload(cue: Phrase, line: Callable[[Sequence[VoicedMark]], str]) -> str:
    dash = DASH if len({word.voice for word in cue.words}) > 1 else ""
    return "\n".join(dash + line(words) for words in cue.lines)


def _timing(cue: Phrase, point: str) -> str:
    return f"{_clock(cue.start, point)} --> {_clock(cue.end, point)}"


def _clock(time: int, point: str) -> str:
    seconds, rest = divmod(time, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"
