"""Choosing between an open vocabulary and a closed one, by their errors on the tuning set."""

import logging
from collections.abc import Sequence
from itertools import chain

from tbsr.corpus.utterance import Utterance
from tbsr.decode.decoder import Decoder
from tbsr.decode.firstpass.viterbi import beam_search
from tbsr.decode.lattices.lattice import Lattice, concatenate
from tbsr.decode.lattices.tuning import References, tune
from tbsr.frontend.segments import Segments
from tbsr.lang.language import Language
from tbsr.runtime.arrays import Floats
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import SearchSettings

log = logging.getLogger(__name__)


def prefers_open(
    decoder: Decoder,
    letters: Language,
    utterances: Sequence[Utterance],
    segments: Segments,
    workers: Workers,
) -> bool:
    """`decoder` has the whole words. The first pass alone decides, with weights tuned for each."""
    references = References.of(utterances, by_characters=True)
    if None not in decoder.language.numbers(chain(*references.sentences)):
        return False
    frames = list(decoder.adapt(segments, [u.speaker for u in utterances], workers).frames)
    weights, beams = decoder.first_pass_search
    search = SearchSettings(hmm_weight=1.0)

    def error_rate(language: Language) -> float:
        def recognise(segment: Floats) -> Lattice:
            costs = decoder.scorer.state_costs(segment)
            return beam_search(costs, decoder.tying, language.network, weights, beams)[0]

        lattices = [*map(concatenate, segments.each(workers.map(recognise, frames, "vocabulary")))]
        return tune(lattices, references, language.words, weights, search).error_rate

    closed, spelt = error_rate(decoder.language), error_rate(letters)
    log.info("the first pass's CER is %.1f%% with whole words, %.1f%% with letters", closed, spelt)
    return spelt < closed
