import math
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import FileError, TbsrError
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.g2p import letter_lexicon
from tbsr.lang.kneser_ney import model_of_sentences
from tbsr.lang.lexicon import read_lexicon, write_lexicon
from tbsr.lang.lexicon_setup import generate_lexicon, sentences_in
from tbsr.lang.ngram import compile_ngrams, sentence_costs
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Orthography


def ways(lexicon, word):
    variants = lexicon.entries[lexicon.find(word)]
    return {" ".join(lexicon.phones[phone] for phone in way.phones) for way in variants}


def lexicon_setup(*lines, texts=(), lm=None, **settings):
    transcripts = [tuple(line.split()) for line in lines]
    return generate_lexicon(transcripts, texts, lm, replace(PrepareSettings(), **settings))


@pytest.mark.parametrize(
    ("word", "letters", "phones"),
    [
        ("Ngaro", "ng", {"ng a r o"}),
        (
            "k'ang",
            "ng, k’",
            {
                "k' a ng",
            },
        ),
        ("ג׳ל", "", {"ג׳ ל"}),
        ("tsch", "ts tsch", {"tsch"}),
        (unicodedata.normalize("NFD", "ẹ̀kọ́"), "", {"ẹ̀ k ọ́"}),
        ("kʰaːn", "", {"kʰ aː n"}),
        ("ʻoe", "", {"ʻ o e"}),
        ("l'an", "", {"l a n", "l ' a n"}),
        ("mag-aral", "", {"m a g a r a l"}),
        ("किस", "", {"क ि स"}),
        ("σος", "", {"σ ο σ"}),
        ("한", "", {"\u1112 \u1161 \u11ab"}),
    ],
)
def test_letters_are_phones(word, letters, phones):
    assert ways(letter_lexicon([word], letters, ""), word) == phones


def test_a_common_mark_is_a_phone_but_a_boundary_need_not_be():
    lexicon = lexicon_setup("≠khoa ≠nû t+ri k+ye ka=na mi=ta").lexicon
    assert ways(lexicon, "≠nû") == {"≠ n û"}
    assert ways(lexicon, "t+ri") == {"t + r i"}
    assert ways(lexicon, "ka=na") == {"k a = n a", "k a n a"}


def test_an_elision_need_not_be_said_but_a_glottal_stop_must():
    mboshi = lexicon_setup("Myeré m' ákoo s’ éléngé", "Ng' ódíl' otsωώ").lexicon
    assert ways(mboshi, "m'") == {"m", "m '"}
    assert ways(mboshi, "s'") == {"s", "s '"}
    assert ways(mboshi, "ódíl'") == {"ó d í l", "ó d í l '"}
    mayan = lexicon_setup("ka' ma' k'ak' ts'u'", "'a'ole t' in").lexicon
    assert ways(mayan, "ka'") == {"k a '"}
    assert ways(mayan, "k'ak'") == {"k ' a k '"}


def test_numbers_and_signs_have_no_pronunciation():
    assert list(letter_lexicon(["12", "$5", "a&b", "ma3"], "", "").entries) == ["ma3"]


def test_accents_part_from_their_letters_only_if_there_would_be_too_many_phones():
    marked = [base + chr(mark) for base in "bcdfghjklmnpq" for mark in range(0x300, 0x315)]
    assert ways(letter_lexicon(marked, "", ""), "q\u0301") == {"q \u0301"}
    with pytest.raises(TbsrError, match="--lexicon"):
        letter_lexicon([chr(0x4E00 + n) for n in range(300)], "", "")


def test_english_gets_cmudict_and_other_languages_their_letters():
    english = lexicon_setup("“The cat’s well-fed,” she said.", "It is in the U.S., no?")
    assert "CMUdict, since" in english.origin
    assert ways(english.lexicon, "cat's") == {"K AE T S"}
    assert english.lexicon.find("U.S.")
    spanish = lexicon_setup("La niña come pan.", "El perro duerme en la casa.")
    assert "letters" in spanish.origin
    assert ways(spanish.lexicon, "niña") == {"n i ñ a"}
    assert ways(lexicon_setup("The cat.", phones="letters").lexicon, "cat") == {"c a t"}


def test_a_word_is_spelt_as_it_is_within_sentences():
    found = lexicon_setup("Der Hund bellt.", "Heute schläft der Hund.", phones="letters")
    assert set(found.lexicon.entries) == {"der", "Hund", "bellt", "heute", "schläft"}


def test_a_sharp_s_tells_words_apart():
    assert set(lexicon_setup("die Maße der Masse").lexicon.entries) == {
        "die",
        "Maße",
        "der",
        "Masse",
    }


def test_more_text_and_a_model_bring_their_words(tmp_path):
    (text := tmp_path / "more.txt").write_text("Kaksi, iskä.\n", "utf-8")
    arpa = "\\data\\\nngram 1=2\n\\1-grams:\n-1 siksi\n-1 </s>\n\\end\\\n"
    (lm := tmp_path / "lm").write_text(arpa)
    assert lexicon_setup("yksi äly", texts=[text]).lexicon.find("iskä")
    assert set(lexicon_setup("yksi kaksi", lm=lm).lexicon.entries) == {"yksi", "kaksi", "siksi"}


def test_other_scripts_in_more_text_leave_the_alphabet_alone(tmp_path):
    (text := tmp_path / "web.txt").write_text(" ".join(map(chr, range(0x4E00, 0x5000))), "utf-8")
    assert lexicon_setup("yksi äly", texts=[text]).lexicon == lexicon_setup("yksi äly").lexicon


def test_more_text_with_no_word_is_refused(tmp_path):
    (text := tmp_path / "more.txt").write_text("\n...\n")
    with pytest.raises(FileError, match=r"more\.txt: found no word"):
        lexicon_setup("yksi kaksi", texts=[text])


WORDS = st.lists(st.text("abŋéЖ", min_size=1, max_size=4), min_size=1, max_size=4)


@given(sentences=st.lists(WORDS, min_size=1, max_size=4), data=st.data())
def test_the_way_more_text_was_typed_or_saved_changes_nothing(tmp_path_factory, sentences, data):
    def one_of(*options):
        return data.draw(st.sampled_from(options))

    space, end = one_of(" ", "\t", ",\u00a0", " — "), one_of("\n", ".\r\n", "!”\r", "\n \n")
    text = one_of("", "\ufeff") + end.join(map(space.join, sentences)) + one_of("", end)
    path = tmp_path_factory.mktemp("text") / "more.txt"
    path.write_bytes(unicodedata.normalize(one_of("NFC", "NFD"), text).encode())
    assert [*map(list, sentences_in([path], Orthography()))] == sentences


@given(st.lists(st.text(max_size=12) | st.text("aİß'=.:\u0301\u200d≠ ", max_size=12), max_size=4))
def test_any_text_gives_a_lexicon_whose_words_have_phones(lines):
    lexicon = lexicon_setup(*lines, "a", phones="letters").lexicon
    assert all(way.phones for variants in lexicon.entries.values() for way in variants)


def test_a_written_lexicon_reads_back(tmp_path):
    lexicon = lexicon_setup("7ats'a ma3 ŋaː", phones="letters").lexicon
    write_lexicon(tmp_path / "lexicon.txt", lexicon)
    assert read_lexicon(tmp_path / "lexicon.txt") == lexicon


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_kenlm_reads_a_model_of_sentences_with_the_same_probabilities(tmp_path, order):
    kenlm = pytest.importorskip("kenlm")
    sentences = [line.split() for line in ("a b ä", "a b", "b 12 ä a", "ä", "a b b ä a b")]
    lexicon = letter_lexicon(["a", "b", "ä", "c"], "", "")
    path = write_arpa(tmp_path / "lm.arpa", *model_of_sentences(sentences, lexicon, ["c"], order))
    (words, ngrams), theirs = compile_ngrams(path, lexicon), kenlm.Model(str(path))
    for sentence in ("a b ä", "c a", "ä ä b a b", ""):
        costs = sentence_costs(ngrams, [*map(words.index, sentence.split())])
        assert sum(costs) == pytest.approx(-math.log(10) * theirs.score(sentence), abs=1e-4)
