import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import FileError, TbsrError
from tbsr.lang.lexicon_setup import set_up_lexicon
from tbsr.lang.rules import read_rules
from tbsr.lang.word_list import read_word_list
from tbsr.settings.sections import PrepareSettings

LETTERS = st.text("abŋéж好", min_size=1, max_size=4)
PHONES = st.lists(st.text("aNʃẽ:3", min_size=1, max_size=2).filter(lambda p: p != ":"), max_size=3)


def saved(path, lines, one_of):
    """As one editor or another would."""
    end = one_of("\n", "\r\n", "\r", " \n\n", "\t# so\n", "\n# a comment\n")
    text = unicodedata.normalize(one_of("NFC", "NFD"), end.join(lines) + one_of("", end))
    path.write_bytes(text.encode(one_of("utf-8", "utf-8-sig", "utf-16")))
    return path


def chooser(data):
    return lambda *options: data.draw(st.sampled_from(options))


def written(folder, text, name="file.txt"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def phones_of(setup, word):
    (way,) = setup.lexicon.entries[word]
    return " ".join(setup.lexicon.phones[phone] for phone in way.phones)


@given(rules=st.dictionaries(LETTERS, PHONES), data=st.data())
def test_the_way_rules_were_typed_or_saved_changes_nothing(tmp_path_factory, rules, data):
    rules, one_of = rules | {"x": ["k", "s"]}, chooser(data)
    gap, case = one_of(" ", "\t", "  ", "\u00a0", " -> ", " = "), one_of(str, str.upper)
    lines = [case(key) + gap * bool(phones) + " ".join(phones) for key, phones in rules.items()]
    path = saved(tmp_path_factory.mktemp("rules") / "rules.txt", lines * one_of(1, 2), one_of)
    assert dict(read_rules(path)) == {key: " ".join(phones) for key, phones in rules.items()}


@given(words=st.lists(LETTERS, min_size=1), data=st.data())
def test_the_way_a_list_was_typed_or_saved_changes_nothing(tmp_path_factory, words, data):
    path = saved(tmp_path_factory.mktemp("list") / "words.txt", words, chooser(data))
    assert read_word_list(path) == words


@given(st.binary(max_size=30) | st.text("a #,\n\u00ad\u0301->", max_size=30).map(str.encode))
def test_any_file_gives_pronunciations_or_a_message(tmp_path_factory, content):
    (path := tmp_path_factory.mktemp("any") / "file").write_bytes(content)
    for option in ("rules", "lexicon"):
        try:
            found = set_up_lexicon([("ba",)], PrepareSettings(phones="letters"), **{option: path})
        except FileError as error:
            assert str(path) in str(error)
        else:
            assert all(way.phones for ways in found.lexicon.entries.values() for way in ways)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a a\nng N\nNG G\n", ":3: an earlier line makes ng N"),
        ("a a\nng,N\n", ":2: cannot read this rule"),
        ("# none\na\n", "found no rule"),
    ],
)
def test_a_wrong_rule_is_named(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        read_rules(written(tmp_path, text))


def test_the_longest_rule_wins_and_other_letters_are_their_own_phones(tmp_path):
    rules = written(tmp_path, "n N\nng ŋ\nngw ŋ w\nh\n7 ʔ\nß s\nss z\n’ ʔ\n")
    found = set_up_lexicon([("ngwanga", "hán7", "aßass", "a'")], PrepareSettings(), rules=rules)
    said = [phones_of(found, word) for word in ("ngwanga", "hán7", "aßass", "a'")]
    assert said == ["ŋ w a ŋ a", "á N ʔ", "a s a z", "a ʔ"]


def test_a_list_adds_words_and_leaves_out_phrases(tmp_path, caplog):
    words = written(tmp_path, "Kisa\nyksi kaksi\nsyy,\n")
    found = set_up_lexicon([("yksi", "kaksi")], PrepareSettings(), words)
    assert (found.path, found.listed, phones_of(found, "Kisa")) == (
        None,
        ("Kisa", "syy"),
        "k i s a",
    )
    assert "left out: yksi kaksi" in caplog.text


def test_a_lexicon_with_a_bare_word_is_no_list_and_takes_no_rules(tmp_path):
    lexicon = written(tmp_path, "yksi y k s i\nkaksi\nsyy s y:\n")
    with pytest.raises(FileError, match="kaksi has no phones"):
        set_up_lexicon([("yksi",)], PrepareSettings(), lexicon)
    with pytest.raises(TbsrError, match="--rules cannot act"):
        set_up_lexicon([("yksi",)], PrepareSettings(), lexicon, written(tmp_path, "y i", "rules"))


def test_a_list_in_another_encoding_is_refused(tmp_path):
    (path := tmp_path / "words.txt").write_bytes("a\ncafé\n".encode("cp1252"))
    with pytest.raises(FileError, match=":2: this is not UTF-8"):
        read_word_list(path)


def test_many_characters_need_rules(tmp_path):
    signs = [chr(0x4E00 + n) for n in range(300)]
    text = [("".join(signs),)]
    with pytest.raises(TbsrError, match=r"300 phones.* such as 一 .* with --rules"):
        set_up_lexicon(text, PrepareSettings())
    rules = written(tmp_path, "".join(f"{sign} m a{n % 5}\n" for n, sign in enumerate(signs)))
    assert phones_of(set_up_lexicon(text, PrepareSettings(), rules=rules), signs[3]) == "m a3"
