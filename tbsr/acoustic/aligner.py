"""Aligning new speech with its transcripts, by a trained model's HMM."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import shorten

import numpy as np

from tbsr.acoustic.adaptation import LdaFmllr
from tbsr.acoustic.aligned_phones import aligned_phones
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.transcript_graph import pronounce, transcript_graph
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.acoustic.viterbi import Alignment, force_align
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.segments import Segments
from tbsr.lang.lexicon import Lexicon
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers

log = logging.getLogger(__name__)

#: Wider than in training, since these voices are new.
BEAM = 500.0
MISFIT = "the audio does not fit its transcript; check that they belong together"


def warn_of_oov(utterances: Sequence[Utterance], lexicon: Lexicon) -> None:
    unknown = Counter(word for u in utterances for word in u.words or () if not lexicon.find(word))
    if unknown:
        message = "%d words are not in the lexicon, and are aligned as noise: %s"
        log.warning(message, len(unknown), shorten(" ".join(dict(unknown.most_common())), 400))


def align_segments(
    utterances: Sequence[Utterance],
    segments: Segments,
    lda_fmllr: LdaFmllr,
    hmm: GmmHmm,
    lexicon: Lexicon,
    workers: Workers,
) -> tuple[Iterator[tuple[Floats, Alignment] | None], Sequence[Floats]]:
    """Each utterance's adapted frames and their alignment, if it has one segment that fits.

    The speakers' transforms come second.
    """
    owners = segments.owners()

    def align(own: GmmHmm, segment: int, frames: Floats) -> Alignment:
        graph = transcript_graph(pronounce(utterances[owners[segment]].words or (), lexicon))
        return force_align(frames, graph, own.tying, own.mixtures, BEAM)

    def label(own: GmmHmm, segment: int, frames: Floats) -> Ints:
        return align(own, segment, frames).classes(own.tying)

    def finish(segment: int) -> tuple[Floats, Alignment] | None:
        frames = adapted.frames[segment]
        alignment = align(hmm, segment, frames)
        return (frames, alignment) if alignment.units[0] >= 0 else None

    adapted = lda_fmllr.apply(segments, [u.speaker for u in utterances], workers, label)
    results = segments.each(workers.map(finish, range(len(owners)), "aligning"))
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
