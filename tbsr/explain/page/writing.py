"""The page of an explanation: one file that holds its own sounds, pictures and scripts."""

import logging
from pathlib import Path
from typing import Any

from tbsr.explain.analysis import Analysis
from tbsr.explain.page.clips import SURROUNDINGS, read_clips
from tbsr.explain.page.differences import find_differences, lead
from tbsr.explain.page.lanes import pack
from tbsr.explain.page.media import Spectrogram, comfortable_gain, sound
from tbsr.explain.page.phones import describe_clips, describe_phones, phone_key
from tbsr.explain.page.rebuilding import rebuild, voice_of
from tbsr.pages.rendering import render, save_page
from tbsr.runtime.outputs import check_output
from tbsr.scoring.columns import kind_of
from tbsr.scoring.wer import align, count_errors

log = logging.getLogger(__name__)


def write_explanation(explanation: Analysis, path: Path, allow_pipes: bool = False) -> None:
    """Write the page. Training audio that cannot be read is named on it, and left out."""
    check_output(path)
    samples, rate = explanation.samples, explanation.rate
    readings = {"best": explanation.best}
    if explanation.rival:
        readings["rival"] = explanation.rival
    phones = [
        phone for reading in readings.values() for word in reading.words for phone in word.phones
    ]
    clips, problems = read_clips((m for phone in phones for m in phone.matches), rate, allow_pipes)
    if problems:
        log.warning("%d training recording(s) cannot be played; the page says why", len(problems))

    tracks = {"input": samples} if len(samples) else {}
    if clips:
        tracks |= {
            side: rebuild(reading, clips, samples, rate) for side, reading in readings.items()
        }
    spectrogram, lanes = Spectrogram(samples, rate), pack(explanation.arcs)
    gain = comfortable_gain(samples, *tracks.values())
    data = {
        "seconds": spectrogram.seconds,
        "surroundings": SURROUNDINGS,
        "tracks": {name: sound(track, rate, gain) for name, track in tracks.items()},
        "clips": describe_clips(clips, phones, rate),
        "phones": describe_phones(readings, explanation.arcs, spectrogram),
    }
    html = render(
        "explanation.html",
        e=explanation,
        data=data,
        problems=problems,
        lanes=lanes,
        input_picture=spectrogram.url(),
        rebuilt_picture=Spectrogram(tracks["best"], rate).url() if clips else None,
        phone_key=phone_key,
        voice_of=lambda phone: voice_of(phone, clips),
        **_comparison(explanation),
    )
    save_page(path, html)


def _comparison(explanation: Analysis) -> dict[str, Any]:
    """The best reading against the reference, and against its rival."""
    best, rival, reference = explanation.best, explanation.rival, explanation.reference
    hypothesis = best.said
    pairs = align(hypothesis if reference is None else reference, hypothesis)
    return {
        "pairs": [(said, found, kind_of(said, found)) for said, found in pairs],
        "errors": None if reference is None else count_errors(reference, hypothesis),
        "differences": find_differences(best, rival) if rival else [],
        "lead": lead(best.shares, rival.shares) if rival else None,
    }
