"""Scripts that put no spaces between words, such as Chinese and Thai, where characters stand in."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import regex

from tbsr.text.words import fold

#: Unicode's line-break class SA has Thai, Lao, Khmer, Burmese and the Tai scripts.
_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{lb=SA}\u30fc\uff70]"
#: Tibetan's dots after a syllable. They are silent, but no text is written without them.
TSHEGS = "\u0f0b\u0f0c"

_CHARACTER = regex.compile(rf"(?={_SCRIPT})\X[\p{{M}}{TSHEGS}]*|(?:(?!{_SCRIPT})\X)+")
_SPACE = regex.compile(rf"(?<={_SCRIPT}\p{{M}}*) | (?={_SCRIPT})")
_GAP = regex.compile(rf"(?<={_SCRIPT})( *)(?={_SCRIPT})(?!\p{{M}})")
_BRACKET = regex.compile(rf"(?<={_SCRIPT})(?=[\[<{{(])|(?<=[\]>}})])(?={_SCRIPT})")
#: Text that is divided into words has a space in more than this share of its gaps.
SPACED = 1 / 8
#: The share of a corpus that must be written solid. The rest may be corrected tiers of characters.
SOLID = 1 / 4
#: In characters.
LONGEST_WORD = 30


def is_unspaced(texts: Sequence[str]) -> bool:
    """Whether they are in such a script, and nobody has divided them into words."""

    def is_solid(text: str) -> bool:
        if text.isascii() or 3 * len(regex.findall(_SCRIPT, text)) < len(text):
            return False
        gaps = _GAP.findall(text.replace("\N{ZERO WIDTH SPACE}", ""))
        return sum(map(bool, gaps)) < SPACED * len(gaps)

    return sum(len(text) for text in texts if is_solid(text)) > SOLID * sum(map(len, texts))


def with_brackets_apart(text: str) -> str:
    """So that a tag such as ``[laugh]`` stands alone."""
    return _BRACKET.sub(" ", text)


def divided(text: str, words: Collection[str]) -> Iterator[str]:
    """Each time the longest of these folded words, else a character or a run of another script."""
    characters, start = _CHARACTER.findall(text), 0
    while start < len(characters):
        stops = range(min(start + LONGEST_WORD, len(characters)), start + 1, -1) if words else ()
        stop = next((n for n in stops if fold("".join(characters[start:n])) in words), start + 1)
        yield "".join(characters[start:stop])
        start = stop


def join_words(words: Iterable[str], unspaced: bool) -> str:
    """As a text. If it is `unspaced`, only words of other scripts have a space between them."""
    text = " ".join(words)
    return _SPACE.sub("", text) if unspaced and not text.isascii() else text


def gap_between(first: str, second: str, unspaced: bool) -> str:
    """What `join_words` puts there."""
    return " " * (join_words((first, second), unspaced) != first + second)
