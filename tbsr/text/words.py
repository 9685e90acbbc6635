"""Words: where they part, and when two spellings are one."""

import unicodedata

#: What cannot be seen, such as a soft hyphen or a mark of direction.
_UNSEEN = "\u00ad\u061c\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
#: Within a word but no part of it: Armenian's marks of intonation, and Arabic's stretching.
_ORNAMENTS = "\u055b\u055c\u055e\u0640"
#: One form for each apostrophe and hyphen, and a space for the one of no width.
PLAIN = str.maketrans("\u2018\u2019`\u00b4\u2010\u2011\u200b", "''''-- ", _UNSEEN + _ORNAMENTS)
#: Letters that are often typed as an apostrophe: the modifier letter, Armenian's and Hebrew's.
_FOLDED = PLAIN | str.maketrans("\u02bc\u055a\u05f3", "'''")


def split_words(text: str) -> tuple[str, ...]:
    """At any Unicode space, with accents composed."""
    return tuple(unicodedata.normalize("NFC", text).split())


def fold(word: str) -> str:
    """The form under which words compare equal, whatever their case, composition or apostrophe."""
    if word.isascii():
        return word.lower().replace("`", "'")
    return unicodedata.normalize("NFC", word.casefold().translate(_FOLDED))
