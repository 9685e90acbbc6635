"""Saving a page where the user asks, but never over a file that is not one of our pages."""

import os
from pathlib import Path
from uuid import uuid4

from tbsr.errors import FileError

#: Every page of ours begins with the first, and has the second within `_HEAD` bytes.
_DOCTYPE, _GENERATOR = b"<!doctype html>", b'<meta name="generator" content="tbsr">'
_HEAD = 1024


def check_free(path: Path) -> None:
    """Refuse a path that holds anything but a page of ours. Call it before any long work."""
    if path.is_dir():
        raise FileError(path, None, "this is a folder; name a file in it, such as page.html")
    if os.path.lexists(path) and not _is_our_page(path):
        problem = "this is not a page that tbsr wrote; move it, or choose another name"
        raise FileError(path, None, problem)


def save_page(path: Path, html: str) -> None:
    """Write a page, whole or not at all, and make the folders that lead to it."""
    check_free(path)
    partial = path.with_name(f".{uuid4().hex}.tbsr-partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(html.encode(errors="replace"))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        problem = f"cannot write here ({error.strerror}); choose another place"
        raise FileError(path, None, problem) from None


def _is_our_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD)
    return head.startswith(_DOCTYPE) and _GENERATOR in head
