"""Which channel is whose, in a recording whose speakers have one each.

A speaker's channel is louder in their turns than in the rest, and the other channels are not.
That contrast does not depend on the channels' gains, and cross-talk only lessens it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tbsr.corpus.audio.reading import count_channels, read_channels
from tbsr.corpus.audio.samples import Block
from tbsr.corpus.layouts.naming import joined
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.errors import AudioError

POWER_FRAME_RATE = 10
#: Fewer frames than this are no evidence.
FEWEST_FRAMES = 3
#: The decibels by which a speaker's channel must stand out: twice the cross-talk's damping.
MARGIN = 13.0
#: A channel of speech varies by this many decibels, and follows somebody's turns by as many.
RESPONSIVE = 6.0
#: A contrast beyond this many decibels only tells how low a channel's noise is.
HIGHEST_CONTRAST = 30.0
#: The order of the tiers counts for this many decibels of contrast.
ORDER_BONUS = 3.0
#: A frame holds speech if it is within this many decibels of the loud ones.
AUDIBLE = 20.0

#: Each speaker's starts and ends, in seconds.
Turns = Mapping[str, Sequence[tuple[float, float | None]]]
Power = NDArray[np.float64]  # (frame, channel)
Mask = NDArray[np.bool_]  # (frame,)


def with_channels(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The same, with the channel of each segment whose speaker has one.

    Mono files are only opened, no command is run, and what cannot be read is left as it is.
    """
    by_source = defaultdict(list)
    for u in utterances:
        if u.is_segment and u.channel is None and not is_command(u.source):
            by_source[u.source].append(u)
    found: dict[Utterance, Utterance] = {}
    for source, segments in by_source.items():
        with suppress(AudioError):
            if (count := count_channels(source)) > 1:
                channels = _channels_of(segments, _power(read_channels(source), count))
                found |= {u: replace(u, channel=channels.get(u.speaker)) for u in segments}
    return [found.get(u, u) for u in utterances] if found else list(utterances)


def have_a_channel_each(utterances: Sequence[Utterance]) -> bool:
    channels = {u.speaker: u.channel for u in with_channels(utterances)}
    return len({*channels.values()} - {None}) == len(channels)


def _channels_of(segments: Sequence[Utterance], power: Power) -> dict[str, int]:
    turns: dict[str, list[tuple[float, float | None]]] = defaultdict(list)
    transcribed = {u.speaker for u in segments if u.words}
    for u in segments:
        if u.words or u.speaker not in transcribed:
            turns[u.speaker].append((u.start, u.end))
    tiers = _tiers(segments[0].annotation)
    if not turns.keys() <= tiers.keys():
        return assign_channels(power, turns, ordered=False)
    # Tiers that were not asked for are evidence too, if they are plainly the other channels'.
    everyone = len(tiers) == power.shape[1]
    cast = {name: turns.get(name, tiers[name]) for name in tiers if everyone or name in turns}
    return assign_channels(power, cast, ordered=True)


def _tiers(annotation: Path | None) -> Turns:
    from tbsr.corpus.annotations.segments import read_turns

    turns = read_turns(annotation) if annotation else {}
    return {joined(speaker): spans for speaker, spans in turns.items()}


def _power(blocks: Iterable[Block], count: int) -> Power:
    """Of the slope of the samples, which has little hum and no offset."""
    frames, seconds = [np.empty((0, count))], 0.0
    for channels, rate in blocks:
        first = round(seconds * POWER_FRAME_RATE)
        seconds += len(channels) / rate
        if length := round(seconds * POWER_FRAME_RATE) - first:
            slope = np.diff(channels, axis=0, prepend=channels[:1])
            starts = np.arange(length) * len(slope) // length
            sums = np.add.reduceat(slope * slope, starts)
            frames.append(sums[:, np.arange(count) % sums.shape[1]] * length / len(slope))
    power = np.concatenate(frames)
    return power + 1e-9 * power.max(initial=1e-20)


def assign_channels(power: Power, turns: Turns, ordered: bool) -> dict[str, int]:
    """The channels of those speakers who have one. `ordered` turns are in the order of tiers."""
    if len(power) < FEWEST_FRAMES:
        return {}
    live = np.flatnonzero(_decibels(power.max(0) / np.quantile(power, 0.1, axis=0)) > RESPONSIVE)
    if len(live) < 2:  # mixing down leaves the others out
        return {}
    power = power[:, live]

    def speaking(speaker: str) -> Mask:
        return _mask(turns[speaker], len(power))

    voices = np.zeros(len(power), int)
    for speaker in turns:
        voices += speaking(speaker)
    contrasts = {speaker: _contrast(power, speaking(speaker), voices) for speaker in turns}
    responsive = np.abs([*contrasts.values()]).max(axis=0) > RESPONSIVE
    channels = {}
    for speaker, contrast in contrasts.items():
        second, best = np.argsort(contrast)[-2:]
        if contrast[best] - contrast[second] > MARGIN and responsive[best]:
            channels[speaker] = int(best)

    # Those who speak at once take the channels that are left, if these hold different sounds.
    rest = [speaker for speaker in turns if speaker not in channels]
    free = [channel for channel in range(len(live)) if channel not in channels.values()]
    if (
        len(rest) == len(free)
        and (ordered or len(rest) == 1)
        and all(_has_no_turns(speaking(speaker), voices) for speaker in rest)
        and _are_independent(power[voices > 0])
    ):
        from scipy.optimize import linear_sum_assignment

        scores = np.reshape([contrasts[speaker][free] for speaker in rest], (len(rest), len(free)))
        _, taken = linear_sum_assignment(scores + ORDER_BONUS * np.eye(len(rest)), maximize=True)
        channels |= {speaker: free[place] for speaker, place in zip(rest, taken, strict=True)}
    return {speaker: int(live[channel]) for speaker, channel in channels.items()}


def _mask(spans: Iterable[tuple[float, float | None]], length: int) -> Mask:
    mask = np.zeros(length, bool)
    for start, end in spans:
        times = np.minimum([start, length if end is None else end], length)
        mask[slice(*np.round(times * POWER_FRAME_RATE).astype(int))] = True
    return mask


def _contrast(power: Power, speaking: Mask, voices: NDArray[np.int_]) -> NDArray[np.float64]:
    """By how many decibels each channel is louder while this speaker speaks.

    At best, that compares the speaker alone with the others alone.
    """
    inside = _first_evidence(speaking & (voices == 1), speaking)
    outside = _first_evidence(~speaking & (voices > 0), ~speaking)
    if inside is None or outside is None:
        return np.zeros(power.shape[1])
    contrast = _decibels(power[inside].mean(axis=0) / power[outside].mean(axis=0))
    return np.minimum(contrast, HIGHEST_CONTRAST)


def _first_evidence(*masks: Mask) -> Mask | None:
    return next((mask for mask in masks if mask.sum() >= FEWEST_FRAMES), None)


def _has_no_turns(speaking: Mask, voices: NDArray[np.int_]) -> bool:
    """Whether the speaker mostly speaks with others, or they never speak alone."""
    together = (speaking & (voices > 1)).sum()
    others = (~speaking & (voices > 0)).sum()
    return bool(2 * together > speaking.sum() or (together and others < FEWEST_FRAMES))


def _are_independent(power: Power) -> bool:
    """Whether the balance of every two channels swings, as it cannot when both hold the same."""
    if len(power) < FEWEST_FRAMES:
        return False
    levels = _decibels(power / np.quantile(power, 0.95, axis=0))
    for one, other in combinations(levels.T, 2):
        low, high = np.quantile((one - other)[np.maximum(one, other) > -AUDIBLE], [0.1, 0.9])
        if high - low < MARGIN:
            return False
    return True


def _decibels(ratio: NDArray[np.float64]) -> NDArray[np.float64]:
    return 10 * np.log10(ratio)
