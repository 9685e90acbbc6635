"""What the page's scripts need to know of each phone and its templates."""

from collections.abc import Mapping, Sequence
from typing import Any

from tbsr.explain.analysis import Arc, Match, Phone, Reading, Word
from tbsr.explain.page.clips import SURROUNDINGS, TemplateClip
from tbsr.explain.page.media import Spectrogram, comfortable_gain, sound
from tbsr.explain.page.rebuilding import voice_of

#: The seconds of surroundings that a page holds. Past that, only a phone's best template has any.
MOST_SURROUNDINGS = 300
#: How many of the graph's other phones are listed beside a phone.
OTHERS = 6


def phone_key(side: str, phone: Phone) -> str:
    """Names a phone of the `best` or the `rival` reading."""
    return f"{side}-{round(1000 * phone.start)}"


def describe_phones(
    readings: Mapping[str, Reading], arcs: Sequence[Arc], spectrogram: Spectrogram
) -> dict[str, dict[str, Any]]:
    return {
        phone_key(side, phone): _phone(phone, word, arcs)
        | {"side": side, "picture": spectrogram.url(phone.start, phone.end)}
        for side, reading in readings.items()
        for word in reading.words
        for phone in word.phones
    }


def describe_clips(
    clips: Mapping[int, TemplateClip], phones: Sequence[Phone], rate: int
) -> dict[int, dict[str, Any]]:
    roomy = len(clips) * 2 * SURROUNDINGS <= MOST_SURROUNDINGS
    winners = {match.template for phone in phones if (match := voice_of(phone, clips))}
    described = {}
    for template, clip in clips.items():
        surrounded = roomy or template in winners
        kept = clip if surrounded else clip.alone()
        described[template] = {
            **sound(kept.samples, rate, comfortable_gain(clip.samples)),
            "start": kept.start / rate,
            "end": kept.stop / rate,
            "surrounded": surrounded,
            "picture": Spectrogram(clip.samples, rate).url(clip.start / rate, clip.stop / rate),
        }
    return described


def _phone(phone: Phone, word: Word, arcs: Sequence[Arc]) -> dict[str, Any]:
    others: dict[str, float] = {}
    near = (arc for arc in arcs if arc.start < phone.end and arc.end > phone.start)
    for arc in sorted(near, key=lambda arc: arc.excess):
        shorter = min(arc.end - arc.start, phone.end - phone.start)
        shared = min(arc.end, phone.end) - max(arc.start, phone.start)
        if arc.phone != phone.name and 2 * shared >= shorter:
            others.setdefault(arc.phone, round(arc.excess))
    return {
        "name": phone.name,
        "word": word.text,
        "start": phone.start,
        "end": phone.end,
        "shares": [round(float(cost), 1) for cost in phone.shares],
        "matches": [_match(match) for match in phone.matches],
        "bridged": phone.bridged,
        "others": list(others.items())[:OTHERS],
    }


def _match(match: Match) -> dict[str, Any]:
    return {
        "template": int(match.template),
        "speaker": match.clip.speaker,
        "gender": match.clip.gender,
        "utterance": match.clip.id,
        "at": round(match.clip.start, 2),
        "word": match.word,
        "context": match.context,
        "fits": bool(match.fits_context),
        "distance": round(float(match.distance), 1),
        "frames": int(match.frames),
        "path": match.path,
    }
