"""A back-off language model of any order, as an automaton that compiled code can walk."""

import logging
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.errors import FileError
from tbsr.lang.arpa import BEGIN, END, MARKERS, Section, read_arpa
from tbsr.lang.lexicon import Lexicon
from tbsr.runtime.arrays import Floats, Ints, first_at_least, leaf, offsets_of
from tbsr.text.words import fold

log = logging.getLogger(__name__)

FORBIDDEN = 1e5
_COST_PER_LOG10 = -math.log(10)


class Ngrams(NamedTuple):
    """The automaton. Costs are float32 -ln p, and the rest is int32.

    A state is a history that some n-gram continues. State 0 is the empty history, and its arc
    for word w is arc w. Any other history is replaced by its longest suffix that is a state, so
    that search paths meet as early as they can; the back-off that the next word is sure to pay
    is charged on the arc that leads there.
    """

    start: Ints  # (1,): the state after <s>
    unigram: Floats  # (words + 1,): each word's own 1-gram cost; the last is that of </s>
    offsets: Ints  # (states + 1,): where each state's arcs start
    arc_word: Ints  # (arcs,): rising within a state
    arc_cost: Floats  # (arcs,)
    arc_state: Ints  # (arcs,)
    backoff_cost: Floats  # (states,)
    backoff_state: Ints  # (states,)


@leaf
def step(ngrams: Ngrams, state: int, word: int) -> tuple[np.float32, int]:
    """The cost of a word in a state, and the state after it.

    ``cost(s, w) = arc_cost(s, w)`` if s has an arc for w, and otherwise
    ``backoff_cost(s) + cost(backoff_state(s), w)``.
    """
    cost = np.float32(0)
    while state != 0:
        stop = ngrams.offsets[state + 1]
        arc = first_at_least(ngrams.arc_word, ngrams.offsets[state], stop, word)
        if arc < stop and ngrams.arc_word[arc] == word:
            return cost + ngrams.arc_cost[arc], ngrams.arc_state[arc]
        cost += ngrams.backoff_cost[state]
        state = ngrams.backoff_state[state]
    return cost + ngrams.arc_cost[word], ngrams.arc_state[word]


def compile_ngrams(path: Path, lexicon: Lexicon) -> tuple[list[str], Ngrams]:
    """The words of an ARPA model that the lexicon can pronounce, and the model over them.

    The words are sorted and spelt as in the lexicon. A word's id is its position, and id
    ``len(words)`` is ``</s>``. Words that the model keeps apart and the lexicon does not
    (``May`` and ``may``) have an id each, so a spelling can occur twice.
    """
    return compile_model(path, *read_arpa(path), lexicon)


def compile_model(
    path: Path, vocabulary: list[str], sections: list[Section], lexicon: Lexicon
) -> tuple[list[str], Ngrams]:
    """The same for a model that has been read."""
    spellings = _spellings(path, vocabulary, lexicon)
    return list(spellings.values()), compile_sections(vocabulary, sections, list(spellings))


def compile_sections(vocabulary: list[str], sections: list[Section], kept: list[str]) -> Ngrams:
    """The model over some of its words, which get their positions in `kept` as ids."""
    ids = {word: position for position, word in enumerate(kept)}
    end, begin = len(ids), len(ids) + 1
    ids |= {END: end, BEGIN: begin}
    new_ids = np.array([ids.get(w, ids.get(_marker(w), -1)) for w in vocabulary], np.int32)
    trie = _Trie([_renumber(section, new_ids, begin, end) for section in sections], begin, end)
    return trie.automaton()


def with_more_words(ngrams: Ngrams, count: int) -> Ngrams:
    """New last words, each as likely as any would be in a uniform model, and with no n-grams."""
    end = len(ngrams.unigram) - 1
    costs = np.full(count, math.log(end + count), np.float32)
    moved = np.where(ngrams.arc_word == end, np.int32(end + count), ngrams.arc_word)
    return ngrams._replace(
        unigram=np.insert(ngrams.unigram, end, costs),
        offsets=ngrams.offsets + np.int32(count) * (ngrams.offsets > 0),
        arc_word=np.insert(moved, end, np.arange(end, end + count)),
        arc_cost=np.insert(ngrams.arc_cost, end, costs),
        arc_state=np.insert(ngrams.arc_state, end, np.zeros(count, np.int32)),
    )


def unigram_model(counts: Sequence[int]) -> Ngrams:
    """The model in which words are as likely as their counts. The last is that of ``</s>``."""
    costs = np.log(sum(counts) / np.array(counts)).astype(np.float32)
    zeros, words = np.zeros(len(costs), np.int32), np.arange(len(costs), dtype=np.int32)
    offsets = np.array([0, len(costs)], np.int32)
    return Ngrams(zeros[:1], costs, offsets, words, costs, zeros, 0 * costs[:1], zeros[:1])


def sentence_costs(ngrams: Ngrams, words: Sequence[int | None]) -> list[float]:
    """Of each word and of the end. None is a word that has no cost, and leaves no history."""
    state, costs = int(ngrams.start[0]), []
    for word in (*words, len(ngrams.unigram) - 1):
        if word is None:
            state = 0
        else:
            cost, state = step(ngrams, state, word)
            costs.append(float(cost))
    return costs


def sentence_model(ngrams: Ngrams, words: Sequence[int]) -> Ngrams:
    """A model in which these words cost what they do in `ngrams`, and all else is FORBIDDEN."""
    size, costs = len(ngrams.unigram), sentence_costs(ngrams, words)
    states = np.arange(len(costs) + 2, dtype=np.int32)
    return Ngrams(
        start=states[1:2],
        unigram=ngrams.unigram,
        offsets=offsets_of([size, *[1] * len(costs), 0]).astype(np.int32),
        arc_word=np.r_[:size, [*words, size - 1]].astype(np.int32),
        arc_cost=np.r_[np.full(size, FORBIDDEN), costs].astype(np.float32),
        arc_state=np.r_[np.zeros(size), states[2:]].astype(np.int32),
        backoff_cost=np.zeros(len(states), np.float32),
        backoff_state=0 * states,
    )


def _marker(word: str) -> str:
    """``<s>``, ``</s>`` or ``<unk>`` if the word is one of them in any case, else nothing."""
    return fold(word) if fold(word) in MARKERS else ""


def _spellings(path: Path, vocabulary: list[str], lexicon: Lexicon) -> dict[str, str]:
    """The lexicon's spelling of each word that it can pronounce, in the order of the spellings."""
    found, missing = [], []
    for word in vocabulary:
        if _marker(word):
            continue
        spelling = lexicon.find(word)
        if spelling and lexicon.is_spoken(spelling):
            found.append((spelling, word))
        else:
            missing.append(word)
    examples = " ".join(missing[:8])
    if not found:
        raise FileError(
            path,
            None,
            f"the lexicon can pronounce none of this model's words ({examples or 'it has none'});"
            " give a lexicon and a language model that belong together",
        )
    if missing:
        message = "%s: left out %d of %d words that the lexicon cannot pronounce, such as %s"
        log.warning(message, path, len(missing), len(missing) + len(found), examples)
    return {word: spelling for spelling, word in sorted(found)}


def _renumber(section: Section, new_ids: Ints, begin: int, end: int) -> Section:
    """The n-grams that can occur in a sentence of the kept words, under their new ids."""
    words = new_ids[section.words]
    keep = (words >= 0).all(1) & (words[:, 1:] != begin).all(1) & (words[:, :-1] != end).all(1)
    return Section(words[keep], section.logprob[keep], section.backoff[keep])


class _Trie:
    """Every n-gram and every prefix of one, numbered by length, then parent, then last word.

    Node 0 is the empty history and node ``1 + w`` is word w. A node's key is
    ``parent * width + word``, so the keys rise and a binary search finds a child.
    """

    def __init__(self, sections: list[Section], begin: int, end: int) -> None:
        self.begin, self.end, self.width = begin, end, begin + 1
        nodes = self._add_nodes(sections)
        self.parent, self.word = np.divmod(self.keys, self.width)
        self._add_weights(sections, nodes)
        self.suffix = np.zeros(len(self.keys), np.int64)
        for level in self.levels[1:]:
            self._link(level)

    def _add_nodes(self, sections: list[Section]) -> list[Ints]:
        """Set `keys` and `levels` (the nodes of each length), and return each n-gram's node."""
        keys = [np.array([-1]), np.arange(self.width)]
        nodes: list[Ints] = [1 + section.words[:, 0].astype(np.int64) for section in sections]
        for column in range(1, len(sections)):
            wanted = [
                parents * self.width + section.words[:, column]
                for parents, section in zip(nodes[column:], sections[column:], strict=True)
            ]
            level, positions = np.unique(np.concatenate(wanted), return_inverse=True)
            bounds = offsets_of([len(part) for part in wanted])
            nodes[column:] = np.split(positions + sum(map(len, keys)), bounds[1:-1])
            keys.append(level)
        self.keys = np.concatenate(keys)
        self.levels = [slice(*pair) for pair in pairwise(np.cumsum([len(k) for k in keys]))]
        return nodes

    def _add_weights(self, sections: list[Section], nodes: list[Ints]) -> None:
        """Set `cost`, which is NaN for a prefix that the model lacks, and `backoff`."""
        self.cost = np.full(len(self.keys), np.nan, np.float32)
        self.backoff = np.zeros(len(self.keys), np.float32)
        self.cost[1 + self.end] = 0  # a model without </s> lets a sentence end anywhere
        for section, node in zip(sections, nodes, strict=True):
            self.cost[node] = _COST_PER_LOG10 * section.logprob
            self.backoff[node] = _COST_PER_LOG10 * section.backoff
        self.backoff[self.levels[-1]] = 0
        self.backoff[self.word == self.end] = 0

    def _link(self, level: slice) -> None:
        """Find each node's longest proper suffix in the trie, as Aho and Corasick do.

        A prefix that the model lacks gets the cost that backing off to that suffix gives it.
        """
        nodes = np.arange(level.start, level.stop)
        history = self.parent[level]
        paid = np.zeros(len(nodes), np.float32)
        while len(nodes):
            paid += self.backoff[history]
            history = self.suffix[history]
            keys = history * self.width + self.word[nodes]
            suffix = np.searchsorted(self.keys, keys)
            found = self.keys[suffix] == keys
            self.suffix[nodes[found]] = suffix[found]
            lacking = found & np.isnan(self.cost[nodes])
            self.cost[nodes[lacking]] = paid[lacking] + self.cost[suffix[lacking]]
            nodes, history, paid = nodes[~found], history[~found], paid[~found]

    def automaton(self) -> Ngrams:
        """Make a state of each node that has children, and an arc of each node."""
        arcs = 1 + np.flatnonzero(self.word[1:] != self.begin)
        children = np.bincount(self.parent[arcs], minlength=len(self.keys))
        is_state = children > 0
        start = 1 + self.begin
        is_state[start] |= self.backoff[start] != 0  # no arc leads here that could be charged
        states = np.flatnonzero(is_state)

        # For each node: the state that stands for it, and the back-off on the way there.
        state = np.cumsum(is_state, dtype=np.int32) - 1
        charge = np.zeros(len(self.keys), np.float32)
        for level in self.levels:
            nodes = level.start + np.flatnonzero(~is_state[level])
            state[nodes] = state[self.suffix[nodes]]
            charge[nodes] = self.backoff[nodes] + charge[self.suffix[nodes]]
        return Ngrams(
            start=state[[start]],
            unigram=self.cost[1:start].copy(),
            offsets=offsets_of(children[states]).astype(np.int32),
            arc_word=self.word[arcs].astype(np.int32),
            arc_cost=self.cost[arcs] + charge[arcs],
            arc_state=state[arcs],
            backoff_cost=self.backoff[states] + charge[self.suffix[states]],
            backoff_state=state[self.suffix[states]],
        )
