"""Making training lattices: decoding the training speech, to find its rivals."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tbsr.acoustic.hmm import GmmHmm
from tbsr.corpus.utterance import Utterance
from tbsr.decode.firstpass.recognition import recognise
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.frontend.frames import Frames
from tbsr.frontend.vad import LONGEST_SEGMENT
from tbsr.lang.language import Language, build_language
from tbsr.lang.lexicon import Lexicon
from tbsr.lang.ngram import unigram_model
from tbsr.lang.pronunciation_probs import PronunciationCounts, endings_of
from tbsr.runtime.arrays import Ints
from tbsr.train.lattices import DecodedSegment, TrainingLattices, join_lattices

#: A weak language model and a wide lattice give rivals, though the HMM has decoded this speech.
WEIGHTS = Weights(lm_weight=20.0, word_penalty=0.0, hmm_weight=1.0)
BEAMS = Beams(search=250.0, lattice=220.0, tokens=120)
#: For the same reason, the GMM-HMM that decodes has only so many Gaussians in an average state.
GAUSSIANS = 2
#: A batch has about this many frames, but even little speech makes a few batches.
BATCH_FRAMES, FEWEST_BATCHES = 80_000, 16


def training_language(
    utterances: Sequence[Utterance], lexicon: Lexicon, pron_counts: PronunciationCounts
) -> Language:
    """The words of the transcripts, each as likely as it is common there."""
    said = (lexicon.find(word) for utterance in utterances for word in utterance.words or ())
    counts = Counter(filter(None, said))
    words = sorted(counts)
    ngrams = unigram_model([*(counts[word] for word in words), len(utterances)])
    return build_language(words, ngrams, endings_of(words, lexicon, pron_counts))


def deal_batches(utterances: Ints, lengths: Ints) -> list[Ints]:
    """Divide some of the utterances at random, so that each batch has many speakers."""
    size = min(BATCH_FRAMES, lengths.sum() / FEWEST_BATCHES)
    count = max(1, round(lengths[utterances].sum() / size))
    batches = np.array_split(np.random.default_rng(0).permutation(utterances), count)
    return [np.sort(batch) for batch in batches if len(batch)]


def generate_lattices(
    batch: Iterable[int], frames: Frames, truth: Ints, hmm: GmmHmm, language: Language
) -> TrainingLattices:
    """The lattices of some aligned utterances. `truth` has the tied state of each frame."""

    def decode() -> Iterator[DecodedSegment]:
        for utterance in batch:
            rows = np.arange(*frames.offsets[utterance : utterance + 2])
            for segment in np.array_split(rows, math.ceil(len(rows) / LONGEST_SEGMENT)):
                costs = hmm.state_costs(frames.values[segment])
                lattice, _, runs = recognise(costs, hmm.tying, language, WEIGHTS, BEAMS)
                yield DecodedSegment(int(segment[0]), lattice, runs)

    return join_lattices(list(decode()), truth, hmm.tying, WEIGHTS)
