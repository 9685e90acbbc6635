"""A model's languages: that of whole words and, in a folder of its own, any open vocabulary."""

from pathlib import Path

from tbsr.lang.language import Language, SearchNetwork
from tbsr.lang.lookahead import Lookahead
from tbsr.lang.ngram import Ngrams
from tbsr.lang.open_vocabulary import LetterText
from tbsr.lang.prefix_tree import PrefixTree
from tbsr.lang.pronunciation_probs import PronunciationCounts, save_pronunciation_counts
from tbsr.model.parts import Locator, Part, in_folder
from tbsr.runtime import arrays
from tbsr.runtime.files import read_json, write_json

TEXT = "text"


def save_open_vocabulary(folder: Path, language: Language, text: LetterText) -> None:
    find, network = in_folder(folder), language.network
    arrays.save(folder / TEXT, text)
    arrays.save(find(Part.NGRAMS), network.ngrams)
    _save_prefix_tree(find, network)
    write_json(find(Part.WORDS), language.words)


def load_letter_text(folder: Path) -> tuple[list[str], LetterText]:
    return read_json(in_folder(folder)(Part.WORDS)), arrays.load(folder / TEXT, LetterText)


def load_language(find: Locator) -> Language:
    tree = arrays.load(find(Part.PREFIX_TREE), PrefixTree)
    ngrams = arrays.load(find(Part.NGRAMS), Ngrams)
    lookahead = arrays.load(find(Part.LM_LOOKAHEAD), Lookahead)
    return Language(read_json(find(Part.WORDS)), SearchNetwork.of(tree, ngrams, lookahead))


def save_search_network(
    find: Locator, network: SearchNetwork, pron_counts: PronunciationCounts
) -> None:
    """All but its n-grams."""
    _save_prefix_tree(find, network)
    save_pronunciation_counts(find(Part.PRONUNCIATION_COUNTS), pron_counts)


def _save_prefix_tree(find: Locator, network: SearchNetwork) -> None:
    arrays.save(find(Part.PREFIX_TREE), network.tree)
    arrays.save(find(Part.LM_LOOKAHEAD), network.lookahead)
