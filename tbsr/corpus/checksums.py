"""The checksums in tbsr's drafts, which show later which copy of the words was corrected."""

import zlib

from tbsr.text.unspaced import join_words
from tbsr.text.words import split_words


def checksum(text: str) -> str:
    """Of the words in a text, however they are spaced or composed."""
    plain = join_words(split_words(text), unspaced=True)
    return f"{zlib.crc32(plain.encode(errors='replace')):08x}"
