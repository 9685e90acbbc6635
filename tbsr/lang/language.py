"""What can be said: the words, their tree and the language model, as the searches take them."""

from collections.abc import Iterable
from typing import NamedTuple

from tbsr.lang.lexicon import SILENCE
from tbsr.lang.lookahead import Lookahead, build_lookahead
from tbsr.lang.ngram import Ngrams
from tbsr.lang.prefix_tree import PAUSE, Ending, PrefixTree, build_tree
from tbsr.text.words import fold


class SearchNetwork(NamedTuple):
    """The part of a language that kernels read."""

    tree: PrefixTree
    ngrams: Ngrams
    lookahead: Lookahead


class Language(NamedTuple):
    words: list[str]
    network: SearchNetwork

    def numbers(self, said: Iterable[str]) -> list[int | None]:
        """The number of each word, or None for one that cannot be recognised."""
        sayable = set(self.network.tree.words.tolist()) - {PAUSE}
        known = {fold(self.words[word]): word for word in sorted(sayable)}
        return [known.get(fold(word)) for word in said]


def build_language(words: list[str], ngrams: Ngrams, endings: Iterable[Ending]) -> Language:
    tree = build_tree(Ending((SILENCE,), PAUSE, (0.0, 0.0)), endings)
    return Language(words, SearchNetwork(tree, ngrams, build_lookahead(tree, ngrams)))
