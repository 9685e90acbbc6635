import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.text.orthography import Orthography, learn_orthography, load_orthography, save_orthography
from tbsr.text.words import fold


def cleaned(text, others=(), **options):
    rules = learn_orthography([line.split() for line in (text, *others)], **options)
    return " ".join(rules.spoken(text.split()))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("“Don’t,” she said—and left…", "Don't she said and left"),
        ("¿Qué pasó?¡Nada!", "Qué pasó Nada"),
        ("« L’été » (déjà) ; oui", "L'été déjà oui"),
        ("‘Hello,’ he said. 'Go home.'", "Hello he said Go home"),
        ("well-known -- or not - so", "well-known or not so"),
        ("one,two.Three", "one two Three"),
        ("3.5% of $1,000 at 10:30.", "3.5% of $1,000 at 10:30"),
        ("so [door slams] it <unk> goes {laugh}.", "so it goes"),
        ("<s> a wor[d] </s>", "a wor d"),
        ("soft\u00adhy\u200ephen zero\u200bwidth", "softhyphen zero width"),
        ("<i>so</i> un<B>bel</B>ievable<br/>is <i> it </i>", "so unbelievable is it"),
        ('<font color="#ff0000">red</font> {\\an8}top <i>and on', "red top and on"),
        ('<p>a</p><p>b</p><foreign lang="fr">mot</foreign><!-- x -->', "a b mot"),
        ("caf&eacute;&nbsp;it&#39;s l&#x2019;an &quot;so&quot;", "café it's l'an so"),
        ("&lt;i&gt;a&lt;/i&gt; &amp;amp; &lt;unk&gt; R&amp;D salt&notes;", "a & R&D salt&notes"),
        ("b<um>ili so<laugh> <b> it", "bumili so it"),
        ("so (0.5) it ((door slams)) goes (( )) %ignore%", "so it goes"),
        ("Привет, мир!", "Привет мир"),
        ("नमस्ते, दुनिया।", "नमस्ते दुनिया"),
        ("می\u200cروم، خانه؟", "می\u200cروم خانه"),
        ("你好，世界。", "你 好 世 界"),
        ('ג׳ירפה, צה״ל צה"ל בית־ספר "שם"', 'ג׳ירפה צה״ל צה"ל בית־ספר שם'),
        ("Ինչո՞ւ ես եկել։", "Ինչու ես եկել"),
        ("كتـــاب کتاب\u200c", "كتاب کتاب"),
        ("അവന്\u200d വന്നു.", "അവന്\u200d വന്നു"),
        ("ᠬᠠᠷ\u180eᠠ", "ᠬᠠᠷ\u180eᠠ"),
        ("👩\u200d🎨 so ❤\ufe0f № 5", "so № 5"),
        ("col·lecció", "col·lecció"),
        ("ʻōlelo Hawaiʻi, ʼa kaː ǃxóõ ma˥˩", "ʻōlelo Hawaiʻi ʼa kaː ǃxóõ ma˥˩"),
        ("ma3 sḵwx̱wú7mesh", "ma3 sḵwx̱wú7mesh"),
    ],
)
def test_punctuation_goes_and_letters_stay(typed, words):
    assert cleaned(typed) == unicodedata.normalize("NFC", words)


def test_apostrophes_that_do_not_pair_up_are_letters():
    others = ["'a'ole 'oe e hele", "ka' ma' ts'u'"]
    assert cleaned("“‘Ae, ‘o ia ka’.”", others) == "'Ae 'o ia ka'"


def test_a_lone_apostrophe_stays_among_quotation_marks():
    quoted = ["'sì' disse", "‘vieni qui’ e poi 'no'"]
    assert cleaned("un po' di pane", quoted) == "un po' di pane"
    assert cleaned("'un pane'", quoted) == "un pane"


def test_a_colon_is_a_length_mark_where_it_stands_within_words():
    assert cleaned("ka:na to:, e:.", ["wa:ki o:ta"]) == "ka:na to: e:"
    assert cleaned("thus: ka:na", ["note: this"]) == "thus ka:na"
    assert cleaned("to:, e?", letters="ng : ?") == "to: e?"


def test_nothing_is_learnt_from_markup():
    marked = [f'<font color="red" face=a{n}>w{n}</font> &#39;so&#39;'.split() for n in range(9)]
    assert learn_orthography(marked) == Orthography()


def test_a_lexicons_word_may_look_like_an_entity():
    assert cleaned("it &apos;s &amp;", lexicon=["&apos;s"]) == "it &apos;s &"


def test_clicks_are_letters_where_they_begin_words():
    assert cleaned("!gã, |ui.", ["!nona |gam"]) == "!gã |ui"
    assert cleaned("≠khoa!", ["≠nû"]) == "≠khoa"


def test_commas_may_part_the_listed_letters():
    assert cleaned("Nga, k’a’,", letters="ng, k’,ny") == "Nga k'a'"
    assert cleaned("ȻENTOL, E,", letters="ng ,") == "ȻENTOL, E,"


def test_turkish_capitals_keep_their_dots_apart():
    assert cleaned("Işık İzmir KIZ Ankara", ["ılık kız"]) == "ışık izmir kız Ankara"


def test_the_words_of_a_lexicon_are_never_changed():
    lexicon = [",COMMA", "U.S.", "'EM", "X-RAY", *(f"W{n}" for n in range(100))]
    typed = "the (U.S.), ,comma 'em 'them' x-ray well-known."
    assert cleaned(typed, lexicon=lexicon) == "the U.S. ,comma 'em them x-ray well known"


@pytest.mark.parametrize("word", ["o`g`il", "d´água", "e\u2011mail", "ինչո՞ւ", "ג׳ון"])
def test_a_clean_word_is_still_the_one_in_the_lexicon(word):
    assert fold(cleaned(f"“{word},”", lexicon=[word])) == fold(word)


def test_a_tag_is_one_token_for_the_aligner():
    assert Orthography().clean(["so", "[door", "slams]."]) == ("so", "[door_slams]")


def test_cleaning_can_be_off():
    assert Orthography(cleans=False).spoken(["Hi,", "[x]"]) == ("Hi,", "[x]")


TEXTS = st.text("abI İı'’:.,!?-—[]<>\"1é\u0301\u200b", max_size=25)


@given(st.lists(TEXTS, max_size=4), TEXTS)
def test_no_letter_is_lost_and_stored_rules_clean_alike(tmp_path_factory, corpus, text):
    rules = learn_orthography([line.split() for line in corpus])
    words = rules.clean(text.split())
    assert all(word.split() == [word] for word in words)
    assert "".join(words).count("b") == text.count("b")
    save_orthography(path := tmp_path_factory.mktemp("rules") / "rules.json", rules)
    assert load_orthography(path).clean(text.split()) == words


@given(st.lists(st.text("ab':.,!- ", max_size=25), min_size=1, max_size=4))
def test_a_hypothesis_of_clean_words_stays_as_it_is(corpus):
    rules = learn_orthography([line.split() for line in corpus])
    words = rules.spoken(corpus[0].split())
    assert rules.spoken(words) == words
