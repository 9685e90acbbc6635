import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.corpus.prepare.wsj_text import lexicon, reference_words, training_words


@pytest.mark.parametrize(
    ("dot", "training", "reference"),
    [
        (r"Mr\. Lee isn\'t", "MR. LEE ISN'T", "MR. LEE ISN'T"),
        (r"two \.POINT five \%PERCENT", "TWO POINT FIVE PERCENT", "TWO POINT FIVE PERCENT"),
        (r"so \,COMMA \-\-DASH", "SO ,COMMA -DASH", "SO ,COMMA -DASH"),
        ("[door>] a [<door] [ring/] b [/ring] . c ~", "A B C", "A B C"),
        ("[loud_breath] a [tongue_click]", "<NOISE> A <NOISE>", "A"),
        (r"<it\'s> it is", "IT'S IT IS", "IT'S IT IS"),
        ("the: *fiscal* year", "THE: *FISCAL* YEAR", "THE FISCAL YEAR"),
    ],
)
def test_markup(dot, training, reference):
    assert training_words(dot.split()) == tuple(training.split())
    assert reference_words(dot.split()) == tuple(reference.split())


@given(st.lists(st.text("ab\\[]<>/.~:*", min_size=1, max_size=5)))
def test_a_reference_has_no_empty_word_and_no_marks(tokens):
    assert all(word and not set(word) & set("\\:*") for word in reference_words(tokens))


def test_the_lexicon_has_variants_and_spoken_punctuation_but_no_comments():
    entries = lexicon(["a", ",COMMA", "(PAREN", ")right-paren", "Aalborg", "<NOISE>"]).splitlines()
    words = [entry.split()[0] for entry in entries]
    assert words == ["(PAREN", *[")RIGHT-PAREN"] * 2, ",COMMA", "A", "A", "AALBORG", "AALBORG"]
    assert {",COMMA K AA1 M AH0", "A EY1", "AALBORG AO1 L B AO0 R G"} <= set(entries)
