"""What can be said: the words, their tree and the language model, as the searches take them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tbsr.lang.lexicon import SILENCE
from tbsr.lang.lookahead import Lookahead, build_lookahead
from tbsr.lang.ngram import FORBIDDEN, Ngrams
from tbsr.lang.prefix_tree import PAUSE, Ending, PrefixTree, build_tree
from tbsr.lang.ties import TIE, tied
from tbsr.runtime.arrays import Bools
from tbsr.text.words import fold


class SearchNetwork(NamedTuple):
    """The part of a language that kernels read."""

    tree: PrefixTree
    ngrams: Ngrams
    lookahead: Lookahead
    ties: Bools  # (words + 1,) whether each goes on into the next; the last is for a pause

    @classmethod
    def of(
        cls, tree: PrefixTree, ngrams: Ngrams, lookahead: Lookahead | None = None
    ) -> "SearchNetwork":
        """A token is tied if no pause may follow it."""
        ties = np.zeros(len(ngrams.unigram), bool)
        ties[tree.words[tree.costs[:, 1] >= FORBIDDEN]] = True
        return cls(tree, ngrams, lookahead or build_lookahead(tree, ngrams), ties)


class Language(NamedTuple):
    words: list[str]  # in an open vocabulary, the tokens of `tbsr.lang.ties`
    network: SearchNetwork

    @property
    def is_open(self) -> bool:
        return bool(self.network.ties.any())

    def numbers(self, said: Iterable[str]) -> list[int | None]:
        """The numbers of the words' tokens in a row. None stands for what cannot be recognised."""
        return [number for word in self.tokens_of(said) for number in word]

    def tokens_of(self, said: Iterable[str]) -> list[list[int | None]]:
        """The same for each word apart."""
        sayable = sorted(set(self.network.tree.words.tolist()) - {PAUSE})
        if not self.is_open:
            known = {fold(self.words[word]): word for word in sayable}
            return [[known.get(fold(word))] for word in said]
        tokens = {self.words[token]: token for token in sayable}
        exact = _tokeniser(tokens, str)
        folded = _tokeniser(dict(sorted(tokens.items())), fold)  # a small letter wins
        return [folded(word) if None in (found := exact(word)) else found for word in said]


def build_language(words: list[str], ngrams: Ngrams, endings: Iterable[Ending]) -> Language:
    tree = build_tree(Ending((SILENCE,), PAUSE, (0.0, 0.0)), endings)
    return Language(words, SearchNetwork.of(tree, ngrams))


def _tokeniser(
    tokens: Mapping[str, int], form: Callable[[str], str]
) -> Callable[[str], list[int | None]]:
    """What spells a word in the longest of these tokens, with both compared in that form."""

    def comparable(text: str) -> str:
        return unicodedata.normalize("NFD", form(text))

    known = {comparable(token): number for token, number in tokens.items()}
    letters = sorted({token.removesuffix(TIE) for token in known}, key=len, reverse=True)
    letter = re.compile("|".join([*map(re.escape, letters), "."]))
    return lambda word: [*map(known.get, tied(letter.findall(comparable(word))))]
