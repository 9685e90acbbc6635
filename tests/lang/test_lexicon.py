import math
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import FileError
from tbsr.lang.lexicon import SILENCE, UNKNOWN, Lexicon, Pronunciation, read_lexicon


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"

    def read(text):
        path.write_bytes(text.encode())
        return read_lexicon(path)

    return read


def spelt(lexicon):
    return {
        word: [" ".join(lexicon.phones[phone] for phone in way.phones) for way in ways]
        for word, ways in lexicon.entries.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "A AH\nA EY\nBE B IY\n",
        "BE B IY\nA EY\nA AH\nA EY",
        "\ufeffA\tAH\r\n\r\nA\u00a0EY \r\n  BE B\u3000IY\r\n",
        "A  AH0\nA(2)  EY1\nA(3)  EY2\nBE  B IY1\n",
        ";;; header\n# a remark\n## more\nA AH # weak\nA EY\t#strong\nBE B IY\n",
        "A 1.0 AH\nA 1 EY\nBE 2e-1 B IY\n",
        "A\t0.99\t0.1\t1.2\t0.97\tAH\nA\t0.99\t0.0\t1\t1\tEY\nBE\tB IY\n",
    ],
    ids=["clean", "unsorted", "windows", "cmudict", "comments", "lexiconp", "mfa"],
)
def test_every_form_gives_the_same_lexicon(read, text):
    assert read(text) == Lexicon(
        ("SIL", "SPN", "AH", "B", "EY", "IY"),
        {
            "A": (Pronunciation((2,), 0.0), Pronunciation((4,), 0.0)),
            "BE": (Pronunciation((3, 5), 0.0),),
        },
    )


@pytest.mark.parametrize(
    "line",
    [
        "ice cream\taɪ s k ɹ iː m",
        "ice cream\t0.5\t0.1\t1.2\t0.9\taɪ s k ɹ iː m",
        "ice cream(2) \t aɪ s k ɹ iː m",
        "ice cream\tspn",
        "ice s\taɪ s s",
        "ice 9\taɪ s n aɪ n",
    ],
)
def test_a_headword_of_several_words_is_named_and_harms_no_other(read, line, caplog):
    assert read(f"ice\taɪ s\n{line}\ncold\tk oʊ l d\n") == read("ice aɪ s\ncold k oʊ l d\n")
    assert re.search(r"'ice .*' \(line 2\)", caplog.text)


def test_columns_may_be_parted_by_runs_of_spaces(read):
    text = "ICE  AY1 S\nICE CREAM  AY1 S K R IY1 M\nSIGH S  AY1\nA  EY1\n"
    assert spelt(read(text)) == {"A": ["EY"], "ICE": ["AY S"], "SIGH": ["S AY"]}


@pytest.mark.parametrize("gap", ["\t", " "])
@pytest.mark.parametrize("word", ["ice\u00a0cream", "oui\u202f!", "10\u00a0000"])
def test_a_no_break_space_holds_a_headword_together(read, word, gap):
    assert spelt(read(f"ice{gap}a s\n{word}{gap}k r i m\n")) == {"ice": ["a s"], word: ["k r i m"]}


@pytest.mark.parametrize(
    "line", ["BEE B IY", "BEE B\tIY", "BEE\tB\tIY", "BEE 1.0\tB IY", "BEE\u00a0B IY", "BEE \tB  IY"]
)
@pytest.mark.parametrize("gap", ["\t", " "])
def test_lines_may_mix_tabs_and_spaces(read, line, gap):
    assert spelt(read(f"A{gap}AH\nE{gap}IY\n{line}\n")) == {
        "A": ["AH"],
        "BEE": ["B IY"],
        "E": ["IY"],
    }


def test_costs_are_relative_to_the_likeliest_variant(read):
    ways = read("A 0.6 AH\nA 0,3 EY1\nA 0.1 EY2\n").entries["A"]
    assert [way.cost for way in ways] == pytest.approx([0, math.log(2)])


def test_punctuation_words_are_not_comments_or_variants(read):
    words = ["#sharp-sign", ";semi-colon", "(paren", "(2)", "C#", "42"]
    assert list(read("".join(f"{word} AH\n" for word in words)).entries) == sorted(words)


@pytest.mark.parametrize("phones", ["m a1 a2", "m ao1 ao3 er2", "9 1 t 2", "1 t", "6 t"])
def test_digits_of_other_phone_sets_are_kept(read, phones):
    expected = {"x": [phones], "y": ["t 9 1"]}
    assert spelt(read(f"x {phones}\ny t 9 1\n")) == expected
    assert spelt(read(f"x 0.5 {phones}\ny 1.0 t 9 1\n")) == expected


def test_silence_and_noise_entries_use_the_reserved_phones(read):
    lexicon = read("!SIL SIL\n<s> sil\n<UNK> SPN\n[noise] nsn\n++UM++ +UM+\nA AH\n")
    assert lexicon.phones == ("SIL", "SPN", "AH")
    phones = {word: ways[0].phones for word, ways in lexicon.entries.items()}
    assert phones["!SIL"] == phones["<s>"] == (SILENCE,)
    assert phones["<UNK>"] == phones["[noise]"] == phones["++UM++"] == (UNKNOWN,)


def test_find_prefers_the_exact_spelling(read):
    lexicon = read("polish P AA\nPolish P OW\ncafe\u0301 K\n")
    assert [lexicon.find(w) for w in ("polish", "Polish", "POLISH", "pole")] == [
        "polish",
        "Polish",
        "Polish",
        None,
    ]
    assert lexicon.find("CAF\u00c9") == lexicon.find("cafe\u0301") == "caf\u00e9"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A AH\n\nBE\n", r"lexicon.txt:3: BE has no phones"),
        ("A 0.5 # AH\n", r":1: A has no phones"),
        ("A AH\nBE -0.7 B IY\n", r":2: BE has probability -0.7"),
        ("A\tAH\nBEE\tB IY\tinsect\n", r":2: BEE has a column beside its phones"),
        ("BE\tv\tB IY\nBEE\tn\tB IY\n", r":1: BE has a column beside its phones"),
        (";;; nothing\n", r"lexicon.txt: the lexicon is empty"),
        ("".join(f"w{i} a p{i}\n" for i in range(250)), r":1: .*251 phones, such as p0.* 250"),
    ],
    ids=[
        "no phones",
        "only a number",
        "logarithm",
        "gloss",
        "part of speech",
        "empty",
        "too many phones",
    ],
)
def test_mistakes_are_located(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


WORDS = st.text("abéñЖ'-", min_size=1, max_size=4)
PHONES = st.lists(st.sampled_from(["AH", "B", "tʃ", "ã", "a1"]), min_size=1, max_size=4)


@given(
    st.lists(st.tuples(WORDS, PHONES.map(" ".join)), min_size=1),
    st.sampled_from(["NFC", "NFD"]),
    st.sampled_from(["\n", "\r\n", "\r", " # note\n\n"]),
)
def test_what_is_written_is_read_in_sorted_order(read, entries, form, ending):
    text = ending.join(f"{word} {phones}" for word, phones in entries)
    found = spelt(read(unicodedata.normalize(form, text)))
    assert [(word, way) for word in found for way in found[word]] == sorted(set(entries))


@given(st.lists(st.sampled_from([*"A 01.,-#;()\n", "AH0", "1e999", "SIL"])).map("".join))
def test_any_text_is_read_or_refused(read, text):
    try:
        lexicon = read(text)
    except FileError:
        return
    for ways in lexicon.entries.values():
        assert min(way.cost for way in ways) == 0
        assert all(way.phones and math.isfinite(way.cost) for way in ways)


def test_a_few_words_for_a_tonal_model_keep_their_tones(tmp_path):
    (tmp_path / "new").write_text("hao2 h ao2\n")
    assert "ao" in read_lexicon(tmp_path / "new").phones
    assert "ao2" in read_lexicon(tmp_path / "new", ["ao2", "ao3"]).phones
