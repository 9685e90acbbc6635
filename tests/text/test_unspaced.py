import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.lang.lexicon_setup import generate_lexicon
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Orthography, learn_orthography
from tbsr.text.unspaced import join_words


@pytest.mark.parametrize(
    ("typed", "first", "draft"),
    [
        ("“我们去北京，好吗？”", "我 们", "我们去北京好吗"),
        ("コーヒーが好きです。", "コ ー", "コーヒーが好きです"),
        ("ฉันชอบกินข้าวผัดมาก แต่ไม่ชอบเผ็ด", "ฉั น", "ฉันชอบกินข้าวผัดมากแต่ไม่ชอบเผ็ด"),
        ("ຂ້ອຍມັກກິນເຂົ້າ", "ຂ້ ອ", "ຂ້ອຍມັກກິນເຂົ້າ"),
        ("ទៅ\u200bណា\u200bមក\u200bណា។", "ទៅ ណា", "ទៅណាមកណា"),
        ("နေကောင်းပါတယ်။", "နေ ကော", "နေကောင်းပါတယ်"),
        ("བོད་སྐད་ཡིན།", "བོ ད་", "བོད་སྐད་ཡིན"),
        ("ꆈꌠꉙꁱꂷ", "ꆈ ꌠ", "ꆈꌠꉙꁱꂷ"),
        ("用Mac OS写[笑]文章:你好·世界大同", "用 Mac", "用Mac OS写文章你好世界大同"),
    ],
)
def test_characters_are_words_with_phones_and_join_up_again(typed, first, draft):
    orthography, lexicon, *_ = generate_lexicon([typed.split()], [], None, PrepareSettings())
    words = orthography.spoken(typed.split())
    assert (" ".join(words[:2]), join_words(words, orthography.unspaced)) == (first, draft)
    assert all(map(lexicon.find, words))


@pytest.mark.parametrize("typed", ["我们 去 北京 吧", "ฉัน ชอบ กิน ข้าว", "we flew to 北京 today"])
def test_words_that_were_typed_apart_stay_so(typed):
    orthography = learn_orthography([typed.split()])
    assert join_words(orthography.spoken(typed.split()), orthography.unspaced) == typed


def test_the_longest_word_of_a_lexicon_is_taken():
    orthography = learn_orthography(
        [["我们去北京大学"]], lexicon=["我", "我们", "北京", "北京大学"]
    )
    assert orthography.spoken(["我们去北京大学，北京大。"]) == (
        "我们",
        "去",
        "北京大学",
        "北京",
        "大",
    )


@given(st.lists(st.text("好人ーก้าབ་a1[]。-'\u200d", max_size=8), max_size=3))
def test_cleaning_twice_changes_nothing_and_loses_no_letter(tokens):
    orthography = Orthography(unspaced=True, kept=frozenset({"好人"}))
    words = orthography.clean(tokens)
    assert orthography.clean(words) == words
    assert [*filter(str.isalpha, "".join(words))] == [*filter(str.isalpha, "".join(tokens))]
