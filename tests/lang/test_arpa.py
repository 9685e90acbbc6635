import gzip

import ncompress
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import FileError
from tbsr.lang.arpa import LOG_ZERO, read_arpa, read_vocabulary

MODEL = """\\data\\
ngram 1=3
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-0.25\tété\t0.125
-1\t</s>

\\2-grams:
-0.75\t<s> été
-1.5\tété </s>

\\end\\
""".encode()

HEADER = b"By Andr\xe9. Start mark: \\data\\\nngram 1=nr\n\\1-grams:\np_1 wd_1\n\\end\\\n"


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model.z"

    def write(data):
        path.write_bytes(data)
        return path

    return write


def contents(path):
    vocabulary, sections = read_arpa(path)
    return vocabulary, [[array.tolist() for array in section] for section in sections]


FORMS = {
    "plain": MODEL,
    "gzip": gzip.compress(MODEL, mtime=0),
    "compress": ncompress.compress(MODEL),
    "header": HEADER + MODEL + b"a trailer\n",
    "windows": b"\xef\xbb\xbf" + MODEL.replace(b"\n", b" \r\n").rstrip(),
    "powershell": MODEL.decode().replace("\n", "\r\n").encode("utf-16"),
    "packed utf-16": gzip.compress(MODEL.decode().encode("utf-16"), mtime=0),
    "spaces": MODEL.replace(b"\t", "\u00a0 ".encode()).replace(b"=", b" =   "),
    "dense": MODEL.replace(b"\n\n", b"\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model(write, form):
    path = write(FORMS[form])
    assert read_vocabulary(path) == ["<s>", "été", "</s>"]
    assert contents(path)[1] == [
        [[[0], [1], [2]], [-99, -0.25, -1], [-0.5, 0.125, 0]],
        [[[0, 1], [1, 2]], [-0.75, -1.5], [0, 0]],
    ]


@pytest.mark.parametrize("word", ["10\u00a0000", "oui\u202f!", "\u3000", "a\u2028b", "a\x85"])
def test_only_spaces_and_tabs_end_a_word(write, word):
    _, sections = contents(write(MODEL))
    path = write(MODEL.replace("été".encode(), word.encode()))
    assert contents(path) == (["<s>", word, "</s>"], sections)


def test_vocabulary_needs_only_the_unigrams(write):
    assert len(read_vocabulary(write(MODEL[: MODEL.index(b"-0.75")]))) == 3


def test_minus_infinity_is_made_finite(write):
    _, sections = read_arpa(write(MODEL.replace(b"-1\t", b"-inf\t")))
    assert sections[0].logprob[2] == LOG_ZERO


def test_wrong_count_is_a_warning(write, caplog):
    assert contents(write(MODEL.replace(b"2=2", b"2=7"))) == contents(write(MODEL))
    assert "announces 7 2-grams but has 2" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"\\data\\", b"data", r"model.z: there is no \\data\\ line"),
        (b"ngram 2=2", b"ngram 2=two", r":3: .*ngram 2=COUNT"),
        (b"ngram 1=3\nngram 2=2\n", b"", r":3: there are no counts"),
        (b"ngram 2=2\n", b"", r":9: expected \\end\\ and found \\2-grams:"),
        (b"-0.25", b"-0,25", r":7: this is not a 1-gram"),
        (b"0.125", b"nan", r":7: this is not a 1-gram"),
        (b"-0.25\t\xc3\xa9", b"-0.25\t\xe9", r":7: this is not UTF-8"),
        (b"-0.75\t<s> ", b"-0.75\t", r":11: this is not a 2-gram; write LOG10-PROBABILITY WORD W"),
        (b"-0.75\t<s>", b"-0.75\tnew", r":11: 'new' has no 1-gram"),
        (b"\n\\end\\\n", b"", r":12: .*cut short"),
        (b"/s>\n\n\\end\\\n", b"", r":12: .*cut short"),
        (b"\\data\\", b"mmap lm \0\xff", r"KenLM binary; give the ARPA file"),
    ],
)
def test_mistakes_are_located(write, old, new, message):
    with pytest.raises(FileError, match=message):
        read_arpa(write(MODEL.replace(old, new)))


def test_missing_file(tmp_path):
    with pytest.raises(FileError, match=r"absent: .*check the path"):
        read_vocabulary(tmp_path / "absent")


def test_wrong_checksum(write):
    with pytest.raises(FileError, match="damaged"):
        read_arpa(write(FORMS["gzip"][:-8] + bytes(8)))


@pytest.mark.parametrize("form", ["plain", "gzip", "compress"])
def test_every_truncation_is_refused(write, form):
    for length in range(len(FORMS[form]) - 2):
        with pytest.raises(FileError):
            read_arpa(write(FORMS[form][:length]))


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 99), st.binary(max_size=3))
def test_any_damage_is_read_or_refused(write, form, percent, junk):
    data = FORMS[form]
    place = len(data) * percent // 100
    try:
        vocabulary, sections = read_arpa(write(data[:place] + junk + data[place + 1 :]))
    except FileError:
        return
    for words, logprob, backoff in sections:
        assert len(words) == len(logprob) == len(backoff)
        assert (words < len(vocabulary)).all()
        assert np.isfinite([logprob, backoff]).all()
