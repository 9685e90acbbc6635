import unicodedata
from collections import Counter
from itertools import chain, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.lang.g2p import grapheme_splitter
from tbsr.lang.lexicon_setup import generate_lexicon
from tbsr.lang.ngram import sentence_costs
from tbsr.lang.open_vocabulary import Speller
from tbsr.lang.positions import Inventory, with_positions
from tbsr.lang.ties import joined
from tbsr.settings.sections import PrepareSettings


def trained_on(*lines, rules=(), positions=False):
    """A speller for which each word was said in all its ways, and the sentences."""
    sentences, settings = [line.split() for line in lines], PrepareSettings(phones="letters")
    orthography, given, *_ = generate_lexicon(sentences, [], None, settings, rules=rules)
    lexicon = with_positions(given, Counter(chain(*sentences))) if positions else given
    said = [(word, way.phones, False) for word, ways in lexicon.entries.items() for way in ways]
    speller = Speller(orthography, settings, Inventory.of(given, lexicon), lexicon, Counter(said))
    return speller, sentences


def ways_to_say(speller, language, word):
    tree, ways = language.network.tree, {}

    def collect(node, before):
        phones = (*before, speller.inventory.names[tree.phones[node]])
        for token in tree.words[slice(*tree.endings[node, :2])]:
            ways.setdefault(token, []).append(phones)
        for child in range(*tree.children[node : node + 2]):
            collect(child, phones)

    for root in range(tree.children[0]):
        collect(root, ())
    tokens = language.numbers([word])
    assert joined([language.words[token] for token in tokens]) == [word]
    return {" ".join(chain(*parts)) for parts in product(*map(ways.get, tokens))}


@pytest.mark.parametrize(
    ("text", "rules", "unseen", "phones"),
    [
        ("ká tò", (), "tákò", "t á k ò"),
        ("kʰaː to˥", (), "to˥kʰaː", "t o ˥ kʰ aː"),
        ("ma3 ti1", (), "ti1ma3", "t i 1 m a 3"),
        ("nga xin", (("ng", "ŋ"), ("x", "k s")), "naxing", "n a k s i ŋ"),
        ("hola cha", (("ch", "tʃ"), ("h", "")), "holcha", "o l tʃ a"),
        ("ma-ki to", (), "ta-mo", "t a m o"),
        ("कि सु", (), "कुसि", "क ु स ि"),
        ("한 구", (), "훈", "\u1112 \u116e \u11ab"),
        ("Maße Masse", (), "Maßess", "m a ß e s s"),
        ("\u0301ka tá pé kó", (), "pákó", "p á k ó"),
    ],
)
def test_an_unseen_word_is_spelt_and_said_as_a_known_one_would_be(text, rules, unseen, phones):
    speller, sentences = trained_on(f"{text} {text}", rules=rules)
    assert phones in ways_to_say(speller, speller.language(sentences)[0], unseen)


def test_letters_take_the_phones_of_their_place_in_the_word():
    speller, sentences = trained_on(*["tat ata"] * 10, positions=True)
    assert "a_B t_I t_E" in ways_to_say(speller, speller.language(sentences)[0], "att")


def test_a_reference_is_found_in_any_case_and_an_unknown_letter_is_not():
    speller, sentences = trained_on("an Nina na")
    language, _ = speller.language(sentences)
    said = [language.words[token] for token in language.numbers(["Nina", "NAN"])]
    assert joined(said) == ["Nina", "nan"]
    assert [None in tokens for tokens in language.tokens_of(["nin", "nín", "nix"])] == [0, 1, 1]


def test_known_words_cost_less_and_later_text_counts_as_if_it_had_been_there():
    speller, sentences = trained_on("kata mi", "mi kata", "tami ka", "tami")
    earlier, text = speller.language(sentences[:2])
    later, whole = (
        speller.language(sentences[2:], (earlier.words, text))[0],
        speller.language(sentences)[0],
    )

    def cost(language, word):
        return sum(sentence_costs(language.network.ngrams, language.numbers([word])))

    assert cost(earlier, "kata") < cost(earlier, "taka")
    assert cost(earlier, "tami") > cost(later, "tami") == pytest.approx(cost(whole, "tami"))


@given(st.text(max_size=8) | st.text("anNgh\u0301ː'-3ि", max_size=8))
def test_a_words_letters_make_up_the_word(text):
    word = unicodedata.normalize("NFC", "".join(text.split()))
    letters = grapheme_splitter("ng", (("h", ""),))(word)
    assert unicodedata.normalize("NFC", "".join(letters)) == word and all(letters)
