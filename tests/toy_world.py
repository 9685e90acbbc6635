"""A toy language whose frames are drawn around known points, so every right answer is known."""

from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tbsr.acoustic.adaptation import LdaFmllr
from tbsr.acoustic.aligned_phones import count_pronunciations
from tbsr.acoustic.gmm_fitting import fit_mixtures
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.tree import BEGINS, ENDS, POSITIONS, grow_trees
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.utterance import Utterance
from tbsr.decode.decoder import Decoder
from tbsr.frontend.frames import Frames
from tbsr.frontend.projection import Projection
from tbsr.lang.kneser_ney import estimate
from tbsr.lang.language import build_language
from tbsr.lang.lexicon import SILENCE, Lexicon, Pronunciation
from tbsr.lang.ngram import FORBIDDEN, compile_ngrams, compile_sections
from tbsr.lang.prefix_tree import Ending
from tbsr.lang.pronunciation_probs import endings_of
from tbsr.lang.ties import TIE
from tbsr.runtime.arrays import offsets_of
from tbsr.runtime.parallel import local_workers
from tbsr.settings.config import load_settings
from tbsr.settings.sections import MetricSettings
from tbsr.templates.bank import build_bank
from tbsr.templates.database import cut_templates
from tbsr.templates.index import build_index
from tbsr.train.metric.descent import initial_metric

PHONES = ("SIL", "SPN", "a", "b", "c", "d")
WORDS = ("a", "ab", "bad", "cab", "dc", "dd")
TOKENS = [letter + tie for letter in ("a", "b", "c", "d", "dc") for tie in (TIE, "")]
DIMENSIONS = 6


def place_of(position, word):
    return BEGINS * (position == 0) + ENDS * (position == len(word) - 1)


def triphone(left, phone, right, place):
    return np.ravel_multi_index((left, phone, right, place), (6, 6, 6, 4))


def random_arpa(seed=0):
    """A trigram model of the toy words, with random weights."""
    random, lines = np.random.default_rng(seed), []
    for order in (1, 2, 3):
        grams = product(["<s>", *WORDS], *[WORDS] * (order - 2), [*WORDS, "</s>"])
        order_grams = (
            [("<s>",), ("</s>",), *zip(WORDS)] if order == 1 else list(grams)[:: 2 * order - 3]
        )
        backoff = "\t-0.3" * (order < 3)
        lines.append([f"{-2 * random.random():.4f}\t{' '.join(g)}{backoff}" for g in order_grams])
    counts = [f"ngram {n + 1}={len(rows)}" for n, rows in enumerate(lines)]
    sections = [line for n, rows in enumerate(lines) for line in ("", f"\\{n + 1}-grams:", *rows)]
    return "\n".join(["\\data\\", *counts, *sections, "", "\\end\\", ""])


class World:
    """Eight speakers' training data. A phone's ends lean toward its neighbours."""

    def __init__(self, noise=1.0):
        self.noise = noise
        self.lexicon = Lexicon(
            PHONES, {w: (Pronunciation(tuple(map(PHONES.index, w)), 0.0),) for w in WORDS}
        )
        random = np.random.default_rng(0)
        self.centres = 2.5 * random.normal(size=(len(PHONES), POSITIONS, DIMENSIONS))
        self.centres[SILENCE] = -12 * np.eye(DIMENSIONS)[0]
        self.utterances = [
            Utterance(
                f"u{n:03}", f"u{n}.wav", f"s{n % 8}", start=n, gender="fm"[n % 2],
                words=tuple(random.choice(WORDS, 4).tolist()),
            )
            for n in range(160)
        ]  # fmt: skip
        said = [self.say(u.words, seed) for seed, u in enumerate(self.utterances)]
        values, units, words = map(np.concatenate, zip(*said, strict=True))
        self.frames = Frames(values, offsets_of([len(spoken) for spoken, _, _ in said]))
        self.alignment = Alignment(units, words)
        self.tying = grow_trees(values, units, len(PHONES), leaves=36)
        self.templates = cut_templates(
            self.frames, self.alignment, self.tying, self.utterances, 8000
        )
        self.everything = np.ones(len(self.templates.lengths), bool)

    def say(self, words, seed):
        """The frames of these words between two pauses, and each frame's unit and word."""
        random = np.random.default_rng(seed)
        inside = [
            (PHONES.index(phone), n, place_of(k, word))
            for n, word in enumerate(words)
            for k, phone in enumerate(word)
        ]
        phones = [(SILENCE, -1, 3), *inside, (SILENCE, -1, 3)]
        contexts = pairwise(pairwise([SILENCE, *(phone for phone, _, _ in phones), SILENCE]))
        centres, units, positions = [], [], []
        for ((left, phone), (_, right)), (_, word, place) in zip(contexts, phones, strict=True):
            for position, neighbour in enumerate((left, phone, right)):
                lean = 0.4 * self.centres[neighbour, 1] * (SILENCE not in (phone, neighbour))
                for _ in range(random.integers(1, 4)):
                    centres.append(self.centres[phone, position] + lean)
                    units.append(triphone(left, phone, right, place) * POSITIONS + position)
                    positions.append(word)
        values = centres + self.noise * random.normal(size=np.shape(centres))
        return values.astype(np.float32), np.array(units, np.int32), np.array(positions, np.int32)

    @cached_property
    def bank(self):
        with local_workers(1) as workers:
            return build_bank(self.templates, self.everything, self.tying.classes, 8, workers)

    @cached_property
    def metric(self):
        return initial_metric(self.templates, self.everything, self.tying.classes, MetricSettings())

    @cached_property
    def index(self):
        return build_index(self.templates, self.bank, self.metric.matrices())

    @cached_property
    def hmm(self):
        classes = self.alignment.classes(self.tying)
        with local_workers(1) as workers:
            mixtures = fit_mixtures(self.frames.values, classes, self.tying.classes, 2, workers)
        return GmmHmm(self.tying, mixtures)

    @cached_property
    def pron_counts(self):
        offsets = self.frames.offsets
        return count_pronunciations(
            self.alignment, offsets, self.tying, self.utterances, self.lexicon
        )

    @cached_property
    def language(self):
        with TemporaryDirectory() as folder:
            path = Path(folder) / "lm.arpa"
            path.write_text(random_arpa())
            words, ngrams = compile_ngrams(path, self.lexicon)
        return build_language(words, ngrams, endings_of(words, self.lexicon, self.pron_counts))

    @cached_property
    def letters(self):
        """An open vocabulary, with a bigram of random tokens."""
        tokens = np.random.default_rng(0).integers(len(TOKENS), size=60)
        ngrams = compile_sections(*estimate(TOKENS, tokens, np.full(15, 4), 2), TOKENS)
        return build_language(TOKENS, ngrams, self.endings["open"])

    def language_of(self, vocabulary):
        return self.letters if vocabulary == "open" else self.language

    @cached_property
    def endings(self):
        """By the kind of vocabulary."""
        tied, last = (-1.0, FORBIDDEN), (-0.8, 0.7)
        letters = [
            Ending(tuple(map(PHONES.index, token.strip(TIE))), n, tied if TIE in token else last)
            for n, token in enumerate(TOKENS)
        ]
        words = endings_of(self.language.words, self.lexicon, self.pron_counts)
        return {"open": letters, "closed": list(words)}

    def decoder(self, *assignments):
        same = Projection(np.array([0]), np.eye(DIMENSIONS, dtype="f4"), np.zeros(DIMENSIONS, "f4"))
        settings = load_settings(
            None, ["select.lm_weight=4", "select.word_penalty=3", *assignments]
        )
        return Decoder(
            LdaFmllr(same, None),
            self.hmm,
            self.tying,
            same,
            self.templates,
            self.index,
            self.language,
            settings,
        )

    def local(self, frames, targets, rows):
        """(frames, targets), straight from the definition; `rows` place the targets' classes."""
        gaps, matrices = (
            frames[:, None] - targets,
            self.metric.matrices()[self.templates.classes[rows]],
        )
        return np.einsum("tji,jik,tjk->tj", gaps, matrices, gaps) - np.log(np.linalg.det(matrices))

    def distances(self, frames, template, root_scale=0.0):
        """(frames, template frames), to the template as the bank has it."""
        rows = self.templates.rows(np.array([template]))
        squared = self.local(frames, self.bank.frames[np.argsort(self.bank.sources)[rows]], rows)
        return root_scale * np.sqrt(np.maximum(squared, 1)) if root_scale else squared


def plain_dtw(distances, warping):
    """The paper's eq. 14, with a penalty for each kind of step."""
    costs = {-1: 0.0}
    for row in distances:
        costs = {
            j: min(
                costs.get(j - k, np.inf) + warping.gammas[k] * distance + warping.penalties[k]
                for k in range(3)
            )
            for j, distance in enumerate(row)
        }
    return costs[distances.shape[1] - 1]
