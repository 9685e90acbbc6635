"""Where an utterance's errors come from: the vocabulary, selection, the search or the models."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from tbsr.acoustic.transcript_graph import Pronounced, TranscriptGraph, transcript_graph
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, least_costs
from tbsr.decode.matching.stretches import Stretches
from tbsr.decode.search.crossings import Evidence
from tbsr.decode.search.graph_search import search
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.lang.language import Language, SearchNetwork
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.ngram import FORBIDDEN, sentence_model
from tbsr.runtime.arrays import Ints, kernel

#: Why the right words were not found: one is out of vocabulary (OOV); the phone graph cannot
#: spell them; they score better than the words found, but were pruned; or they score worse.
Cause = Literal["vocabulary", "graph", "search", "model"]
#: The reference's own search is as good as unpruned.
WIDE = Beams(search=1e4, lattice=0.0, tokens=10**6)
#: Costs closer than this are equal.
TOLERANCE = 0.5


class Oracle(NamedTuple):
    errors: int
    phones: int


def find_cause(
    decoder: Decoder,
    evidence: Evidence,
    lattice: Lattice,
    weights: Weights,
    words: Sequence[int | None],
) -> Cause:
    """Why the search that made `lattice` did not find these words, if it did not."""
    known = [word for word in words if word is not None]
    if len(known) < len(words):
        return "vocabulary"
    forced = forced_search(decoder, forced_language(decoder.language, known), evidence, weights)
    if not forced:
        return "graph"
    right, found = (
        least_costs(searched, arc_costs(searched, weights))[0][-1]
        for searched in (forced[0], lattice)
    )
    return "search" if right < found - TOLERANCE else "model"


def forced_language(language: Language, words: Sequence[int]) -> Language:
    """One in which nothing but this sentence may be said, at its usual cost."""
    tree, only = language.network.tree, sentence_model(language.network.ngrams, words)
    return language._replace(network=SearchNetwork.of(tree, only))


def forced_search(
    decoder: Decoder, language: Language, evidence: Evidence, weights: Weights
) -> tuple[Lattice, Phones] | None:
    """The best way to say a `forced_language`'s sentence, if the phone graph can spell it."""
    found = search(evidence, decoder.tying, language.network, weights, WIDE, WIDE.search)
    return found if found[0].ngram.max() < FORBIDDEN else None


def graph_oracle(stretches: Stretches, phones: int, words: Pronounced) -> Oracle:
    """The fewest phone edits between any path of a graph and any way to say the words."""
    reference = transcript_graph(words)
    errors = _edits(stretches, phones, reference)[reference.sources[reference.offsets[-2] :]].min()
    return Oracle(int(errors), sum(min(map(len, ways)) for ways in words))


@kernel
def _edits(stretches: Stretches, phones: int, reference: TranscriptGraph) -> Ints:
    """The fewest edits at the graph's end, for each node of the reference and lastly its start.

    An arc is inserted or stands for the next node, and a node may be deleted. Silence is free.
    """
    (offsets, durations), frames = stretches, (len(stretches.offsets) - 1) // phones
    names, far = reference.triphones[:, 1], np.int32(1 << 30)
    ring = np.full((durations.max() + 1, len(names) + 1), far, np.int32)
    before, crossed, ring[0, -1] = ring[0].copy(), ring[0].copy(), 0
    for t in range(frames + 1):
        here = ring[t % len(ring)]
        for node in range(len(names)):
            before[node] = far
            for arc in range(reference.offsets[node], reference.offsets[node + 1]):
                before[node] = min(before[node], here[reference.sources[arc]])
            here[node] = min(here[node], before[node] + (names[node] != SILENCE))
        if t == frames:
            break
        for phone in range(phones):
            low, high = offsets[t * phones + phone], offsets[t * phones + phone + 1]
            if low < high:
                crossed[-1] = here[-1] + (phone != SILENCE)
                for node in range(len(names)):
                    inserted = here[node] + (phone != SILENCE)
                    crossed[node] = min(inserted, before[node] + (phone != names[node]))
                for n in durations[low:high]:
                    there = ring[(t + n) % len(ring)]
                    for node in range(len(there)):
                        there[node] = min(there[node], crossed[node])
        here[:] = far
    return ring[frames % len(ring)]
