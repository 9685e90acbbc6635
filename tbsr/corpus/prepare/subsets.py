"""A part of a corpus that is the same on every machine."""

import logging
import random
from collections.abc import Iterable, Sequence

from tbsr.corpus.audio.duration import duration
from tbsr.corpus.utterance import Utterance

log = logging.getLogger(__name__)


def shuffled(utterances: Iterable[Utterance]) -> list[Utterance]:
    """In an order that depends only on their ids. Published figures rest on it."""
    order = sorted(utterances, key=lambda u: u.id)
    random.Random(0).shuffle(order)
    return order


def first_minutes(utterances: Sequence[Utterance], minutes: float | None) -> list[Utterance]:
    """The fewest from the start that last so long, or with no limit, all of them."""
    if minutes is None:
        return list(utterances)
    seconds = 0.0
    for count, utterance in enumerate(utterances, start=1):
        seconds += duration(utterance)
        if seconds >= 60 * minutes:
            return list(utterances[:count])
    if seconds:
        log.warning("there are only %.1f minutes of training speech; taking them all", seconds / 60)
    return list(utterances)
