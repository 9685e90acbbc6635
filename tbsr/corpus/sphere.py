"""NIST SPHERE files: a text header, then the samples."""

import re

MAGIC = b"NIST_1A\n"
HEADER_SIZE = 1024


def sample_count(head: bytes) -> int | None:
    """The samples a channel that a file's first bytes promise, if they are a SPHERE header."""
    match = re.search(rb"\nsample_count -i (\d+)", head) if head.startswith(MAGIC) else None
    return int(match[1]) if match else None
