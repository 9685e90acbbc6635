"""The stretches in which two readings of an utterance differ, and what decided each."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tbsr.explain.analysis import Reading, Shares, Word
from tbsr.frontend.frames import FRAMES_PER_SECOND


class Difference(NamedTuple):
    start: float
    end: float
    best: list[Word]
    rival: list[Word]
    lead: Shares  # how much more the rival costs; negative where a source prefers it


def lead(best: Shares, rival: Shares) -> Shares:
    return Shares(*(theirs - ours for ours, theirs in zip(best, rival, strict=True)))


def spoken_words(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words if word.text is not None]


def find_differences(best: Reading, rival: Reading) -> list[Difference]:
    """In order of time. Their leads add up to that of the whole reading.

    A word also changes what its neighbours cost. So where the readings agree, a change in the
    language's cost counts for the stretch before it, and an acoustic one for the nearest.
    """
    stretches, agreed = [], []
    for differs, run in groupby(_blocks(best.words, rival.words), _differs):
        blocks = list(run)
        whole = _block([w for b in blocks for w in b.best], [w for b in blocks for w in b.rival])
        if differs and _differs(whole):
            stretches.append(_trimmed(whole))
        else:
            agreed += blocks
    if not stretches:
        return []
    starts, ends = np.array([(stretch.start, stretch.end) for stretch in stretches]).T
    leads = np.array([stretch.lead for stretch in stretches])
    for block in agreed:
        nearest = np.argmin(np.maximum(starts - block.end, block.start - ends))
        previous = max(int(np.searchsorted(starts, block.start)) - 1, 0)
        leads[nearest] += block.lead._replace(language=0.0)
        leads[previous] += Shares(language=block.lead.language)
    leads[-1] += lead(best.shares, rival.shares) - leads.sum(axis=0)  # the sentence's end
    return [
        stretch._replace(lead=Shares(*row))
        for stretch, row in zip(stretches, leads.tolist(), strict=True)
    ]


def _blocks(best: list[Word], rival: list[Word]) -> Iterator[Difference]:
    """Both readings, cut wherever both have a boundary between words."""
    ends = [{_frame(word.end): n + 1 for n, word in enumerate(words)} for words in (best, rival)]
    cuts = {(ends[0][frame], ends[1][frame]) for frame in ends[0].keys() & ends[1].keys()}
    ours = theirs = 0
    for our_end, their_end in sorted(cuts | {(len(best), len(rival))}):
        yield _block(best[ours:our_end], rival[theirs:their_end])
        ours, theirs = our_end, their_end


def _block(best: list[Word], rival: list[Word]) -> Difference:
    costs = (
        Shares(*map(sum, zip(*(w.shares for w in side), strict=True))) for side in (best, rival)
    )
    words = best + rival
    start, end = min(word.start for word in words), max(word.end for word in words)
    return Difference(start, end, best, rival, lead(*costs))


def _trimmed(stretch: Difference) -> Difference:
    """Without the words at either end that both readings have, if at other times."""
    best, rival = stretch.best, stretch.rival
    for _ in range(2):  # from the front, and then from the back
        while all(spoken := [_first_spoken(words) for words in (best, rival)]):
            ours, theirs = spoken
            if best[ours - 1].text != rival[theirs - 1].text:
                break
            best, rival = best[ours:], rival[theirs:]
        best, rival = best[::-1], rival[::-1]
    return _block(best, rival)._replace(lead=stretch.lead)


def _first_spoken(words: list[Word]) -> int:
    """Counted from 1; 0 if all are pauses."""
    return next((n for n, word in enumerate(words, 1) if word.text is not None), 0)


def _differs(block: Difference) -> bool:
    return spoken_words(block.best) != spoken_words(block.rival)


def _frame(time: float) -> int:
    return round(time * FRAMES_PER_SECOND)
