"""Turning a user's bytes into lines of text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import FileError
from tbsr.text.reading import decode, read_lines, read_text

LINES = st.lists(st.text("aŋ𝄞 \u2028\x85\x0c\ufffd", max_size=5), min_size=1)


@given(
    LINES,
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    st.integers(1, 9),
)
def test_encoding_line_ends_and_chunks_change_nothing(lines, end, encoding, size):
    content = ("\ufeff" + end.join(lines)).encode(encoding)
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    assert "".join(decode(chunks)).split("\n") == lines


def test_lines_end_only_where_an_editor_counts_them(tmp_path):
    (path := tmp_path / "text").write_bytes("a\u2028b\x85c\x0cd\r\n\r\ne\rf".encode("utf-16"))
    assert [*read_lines(path)] == [(1, "a\u2028b\x85c\x0cd"), (3, "e"), (4, "f")]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("a\r\né".encode("cp1252"), 2),
        ("a\nb".encode("utf-16-le"), 1),
        ("a\nb".encode("utf-32"), 1),
        ("a\nb\nc".encode("utf-16")[:-1], 3),
    ],
)
def test_other_bytes_are_refused_with_their_line(tmp_path, content, line):
    (path := tmp_path / "text").write_bytes(content)
    with pytest.raises(FileError, match=f"text:{line}: .*save the file as UTF-8"):
        read_text(path)
