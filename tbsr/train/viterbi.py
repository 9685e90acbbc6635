"""Viterbi training: from a flat start to tied triphones."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tbsr.acoustic.gmm_fitting import fit_mixtures
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.transcript_graph import NO_WORD, Pronounced, transcript_graph
from tbsr.acoustic.tree import POSITIONS, Tying, grow_trees, monophone_tying, unit_shape
from tbsr.acoustic.viterbi import Alignment, force_align
from tbsr.errors import TbsrError
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, Stream, join, with_deltas
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import Bools, Floats, Ints
from tbsr.runtime.journal import NO_JOURNAL, Journal
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import AlignSettings

log = logging.getLogger(__name__)

#: The flat start takes the shortest utterances, up to this many frames.
FLAT_START_FRAMES = 45 * 60 * FRAMES_PER_SECOND
#: Higher cepstra help LDA, but not a diagonal Gaussian.
FLAT_START_CEPSTRA = 13
#: The final GMM has a Gaussian for about so many frames.
FINAL_FRAMES = 85


def scaled_states(frames: int) -> int:
    """How many tied states this much speech supports: 2,000 for ten hours, 500 for one."""
    return round(2000 * (frames / (36_000 * FRAMES_PER_SECOND)) ** 0.6)


def scaled_gaussians(frames: int, states: int) -> int:
    """How many an average state of the final GMM supports."""
    return round(frames / states / FINAL_FRAMES)


def flat_start_features(mfcc: Stream) -> Frames:
    """The lower MFCC, and their deltas."""
    used, lengths = min(FLAT_START_CEPSTRA, mfcc.width), mfcc.lengths
    return join((with_deltas(mfcc.of(u)[:, :used]) for u in range(len(lengths))), lengths, 3 * used)


@dataclass
class Trainer:
    """Trains GMM-HMMs on one stream of frames. It aligns every utterance, but learns from `fit`."""

    frames: Frames
    transcripts: Sequence[Pronounced]
    fit: Bools  # (utterances,)
    phones: int
    settings: AlignSettings
    workers: Workers
    journal: Journal = NO_JOURNAL
    ends: bool = False  # whether the trees must tell the phones that end words from the others

    def __post_init__(self) -> None:
        self._graphs = [transcript_graph(words) for words in self.transcripts]

    def flat_start(self) -> Alignment:
        """Train monophones from no model at all, and align everything with them."""
        lengths = self.frames.lengths
        shortest = np.flatnonzero(self.fit)[np.argsort(lengths[self.fit], kind="stable")]
        subset = shortest[np.cumsum(lengths[shortest]) - lengths[shortest] < FLAT_START_FRAMES]
        tying = monophone_tying(self.phones)
        alignment = self._unaligned()
        for u in subset:
            alignment.units[self.frames.rows(u)] = _spread_evenly(
                self.frames.of(u)[:, 0], self.transcripts[u], self.phones
            )
        rounds = self.settings.flat_iterations

        def step(alignment: Alignment, done: int) -> Alignment:
            gaussians = max(1, round(self.settings.gaussians ** (2 * (done + 1) / rounds - 1)))
            hmm = self.estimate(tying, self.visible(alignment), gaussians)
            return self.align(hmm, subset if done + 1 < rounds else None)

        return self.journal.iterate("flat start", alignment, step, rounds, shown=True)

    def train_triphones(self, alignment: Alignment, iterations: int) -> tuple[Tying, Alignment]:
        """Grow trees on an alignment, then estimate and realign in turn."""
        units = self.visible(alignment).units
        states = self.settings.states or scaled_states(int((units >= 0).sum()))
        growth = self.frames.values, units, self.phones, states, self.settings.word_positions
        tying = self.journal.once("trees", Tying, lambda: grow_trees(*growth, self.ends))
        log.info("%d tied states", tying.classes)

        def step(alignment: Alignment, _: int) -> Alignment:
            return self.align(
                self.estimate(tying, self.visible(alignment), self.settings.gaussians)
            )

        alignment = self.journal.iterate("alignment", alignment, step, iterations)
        return tying, alignment

    def visible(self, alignment: Alignment) -> Alignment:
        """The alignment without the utterances that are held out."""
        return alignment.only(self.fit, self.frames.lengths)

    def estimate(self, tying: Tying, alignment: Alignment, gaussians: int) -> GmmHmm:
        classes = alignment.classes(tying)
        if classes.max(initial=-1) < 0:
            raise TbsrError(
                "no training utterance could be aligned with its transcript; "
                "check that the text belongs to the audio, and that the audio holds speech"
            )
        values = self.frames.values
        return GmmHmm(tying, fit_mixtures(values, classes, tying.classes, gaussians, self.workers))

    def align(self, hmm: GmmHmm, subset: Ints | None = None) -> Alignment:
        chosen = range(len(self._graphs)) if subset is None else subset.tolist()
        results = self.workers.map(
            lambda u: force_align(self.frames.of(u), self._graphs[u], hmm, self.settings.beam),
            chosen,
            "aligning" if subset is None else None,
        )
        alignment = self._unaligned()
        for u, result in zip(chosen, results, strict=True):
            rows = self.frames.rows(u)
            alignment.units[rows], alignment.words[rows] = result
        return alignment

    def _unaligned(self) -> Alignment:
        count = len(self.frames.values)
        return Alignment(np.full(count, -1, np.int32), np.full(count, NO_WORD, np.int32))


def _spread_evenly(energy: Floats, words: Pronounced, phones: int) -> Ints:
    """The first guess at units: quiet frames are silence, and the phones share the rest."""
    said = [phone for variants in words for phone in variants[0]] or [SILENCE]
    units = np.empty(len(energy), np.int32)
    if len(energy):
        low, high = np.percentile(energy, [3, 97])
        quiet = energy < low + 0.2 * (high - low)
        for mask, sequence in ((quiet, [SILENCE]), (~quiet, said)):
            unit = 0, np.array(sequence)[:, None], 0, 0, np.arange(POSITIONS)
            states = np.ravel_multi_index(unit, unit_shape(phones)).ravel()
            count = int(mask.sum())
            units[mask] = states[np.arange(count) * len(states) // max(count, 1)]
    return units
