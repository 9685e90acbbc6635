"""The checksums in tbsr's drafts, which show later which copy of the words was corrected."""

import zlib

from tbsr.text.words import split_words


def checksum(text: str) -> str:
    """Of the words in a text, however they are spaced or composed."""
    return f"{zlib.crc32(' '.join(split_words(text)).encode(errors='replace')):08x}"
