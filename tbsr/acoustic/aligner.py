"""Aligning new speech with its transcripts, by a trained model's GMM-HMM."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from tbsr.acoustic.adaptation import LdaFmllr
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.transcript_graph import pronounce, transcript_graph
from tbsr.acoustic.viterbi import Alignment, force_align
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.segments import Segments
from tbsr.lang.lexicon import Lexicon
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers

log = logging.getLogger(__name__)

#: Wider than in training, since these voices are new.
BEAM = 500.0
MISFIT = "the audio does not fit its transcript; check that they belong together"


def warn_of_oov(utterances: Sequence[Utterance], lexicon: Lexicon) -> None:
    oov = Counter(word for u in utterances for word in u.words or () if not lexicon.find(word))
    if oov:
        message = "%d words are not in the lexicon, and are aligned as noise: %s"
        log.warning(message, len(oov), shorten(" ".join(dict(oov.most_common())), 400))


@dataclass(frozen=True)
class Aligner:
    lda_fmllr: LdaFmllr
    hmm: GmmHmm
    lexicon: Lexicon

    def align(
        self, utterances: Sequence[Utterance], segments: Segments, workers: Workers
    ) -> tuple[Iterator[tuple[Floats, Alignment] | None], Sequence[Floats]]:
        """Each utterance's adapted frames and their alignment, if its words fit.

        The speakers' transforms come second.
        """
        whole = segments.joined()
        owners = whole.owners()

        def force(hmm: GmmHmm, number: int, frames: Floats) -> Alignment:
            words = pronounce(utterances[owners[number]].words or (), self.lexicon)
            return force_align(frames, transcript_graph(words), hmm, BEAM)

        def label(hmm: GmmHmm, number: int, frames: Floats) -> Ints:
            return force(hmm, number, frames).classes(hmm.tying)

        def finish(number: int) -> tuple[Floats, Alignment] | None:
            frames = adapted.frames[number]
            alignment = force(self.hmm, number, frames)
            return (frames, alignment) if alignment.units[0] >= 0 else None

        adapted = self.lda_fmllr.apply(whole, [u.speaker for u in utterances], workers, label)
        results = whole.each(workers.map(finish, range(len(owners)), "aligning"))
        return (found[0] if found else None for found in results), adapted.transforms
