"""Aligning new speech with its transcripts, by a trained model's HMM."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import shorten

import numpy as np

from tbsr.acoustic.adaptation import Normaliser
from tbsr.acoustic.aligned_phones import aligned_phones
from tbsr.acoustic.hmm import Listener
from tbsr.acoustic.transcript_graph import pronounce, transcript_graph
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.acoustic.viterbi import Alignment, force_align
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.segments import Pieces
from tbsr.lang.lexicon import Lexicon
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers

log = logging.getLogger(__name__)

#: Wider than in training, since these voices are new.
BEAM = 500.0
MISFIT = "the audio does not fit its transcript; check that they belong together"


def warn_of_unknown(utterances: Sequence[Utterance], lexicon: Lexicon) -> None:
    unknown = Counter(word for u in utterances for word in u.words or () if not lexicon.find(word))
    if unknown:
        message = "%d words are not in the lexicon, and are aligned as noise: %s"
        log.warning(message, len(unknown), shorten(" ".join(dict(unknown.most_common())), 400))


def align_pieces(
    utterances: Sequence[Utterance],
    pieces: Pieces,
    normaliser: Normaliser,
    listener: Listener,
    lexicon: Lexicon,
    workers: Workers,
) -> tuple[Iterator[tuple[Floats, Alignment] | None], Sequence[Floats]]:
    """Each utterance's adapted frames and their alignment, if it has one piece that fits.

    The speakers' transforms come second.
    """
    owners = pieces.owners()

    def align(own: Listener, piece: int, frames: Floats) -> Alignment:
        graph = transcript_graph(pronounce(utterances[owners[piece]].words or (), lexicon))
        return force_align(frames, graph, own.tying, own.mixtures, BEAM)

    def label(own: Listener, piece: int, frames: Floats) -> Ints:
        return align(own, piece, frames).classes(own.tying)

    def finish(piece: int) -> tuple[Floats, Alignment] | None:
        frames = adapted.frames[piece]
        alignment = align(listener, piece, frames)
        return (frames, alignment) if alignment.units[0] >= 0 else None

    adapted = normaliser.apply(pieces, [u.speaker for u in utterances], workers, label)
    results = pieces.each(workers.map(finish, range(len(owners)), "aligning"))
    return (own[0] if own else None for own in results), adapted.transforms


def timed(
    alignment: Alignment, tying: Tying, words: Sequence[str], names: Sequence[str]
) -> tuple[list[Span], list[Span]]:
    """The words and the phones of an aligned utterance."""
    starts, lengths = aligned_phones(alignment, np.array([0]))
    positions, phones = (
        alignment.words[starts],
        tying.phones_of(alignment.units[starts] // POSITIONS),
    )
    times = np.column_stack([starts, starts + lengths]) / FRAMES_PER_SECOND
    spans: dict[int, list[Span]] = {}
    for position, phone, own in zip(positions.tolist(), phones, times.tolist(), strict=True):
        if position >= 0:
            spans.setdefault(position, []).append(Span(names[phone], *own))
    whole = [Span(words[position], own[0].start, own[-1].end) for position, own in spans.items()]
    return whole, [span for own in spans.values() for span in own]
