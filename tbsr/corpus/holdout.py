"""Setting some of the utterances aside, to tune or test on."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from tbsr.corpus.utterance import Utterance

#: More utterances than this would slow tuning down, and not improve it.
MOST_HELD_OUT = 400
#: Of fewer, none can be spared, and the recogniser will mostly meet these same voices.
FEWEST_SPEAKERS = 6


def hold_out(
    utterances: Sequence[Utterance], share: float, fewest_speakers: int = FEWEST_SPEAKERS
) -> list[Utterance]:
    """About this share of the utterances: whole speakers, of each gender in turn.

    With few speakers, or none small enough to spare, it is single utterances.
    """
    wanted = min(max(1, round(share * len(utterances))), MOST_HELD_OUT)
    sizes = Counter(u.speaker for u in utterances)
    genders = {u.speaker: u.gender for u in utterances}
    spare = sorted(sizes) if len(sizes) >= fewest_speakers else []
    shuffled = random.Random(0).sample(spare, len(spare))
    by_gender = [[s for s in shuffled if genders[s] == gender] for gender in ("f", "m", None)]
    chosen, total = set(), 0
    for speaker in (s for turn in zip_longest(*by_gender) for s in turn if s):
        if total < wanted and total + sizes[speaker] <= len(utterances) / 2:
            chosen.add(speaker)
            total += sizes[speaker]
    if 2 * total >= wanted:
        return [u for u in utterances if u.speaker in chosen]
    return [utterances[k * len(utterances) // wanted] for k in range(wanted)]
