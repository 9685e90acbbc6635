"""The arguments of the Python interface, as the types that it needs, or else a `TbsrError`."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from numbers import Integral
from os import PathLike, fsencode
from pathlib import Path

from tbsr.errors import TbsrError
from tbsr.text.words import split_words


def as_path(name: str, file: object) -> Path:
    with suppress(TypeError, UnicodeError):
        if isinstance(file, str | PathLike) and b"\0" not in fsencode(file):
            return Path(file)
    raise TbsrError(f"{name} cannot be {reprlib.repr(file)}; give a path, with no NUL in it")


def as_strings(name: str, value: object) -> list[str]:
    """One string, or several in a definite order."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set | bytes | bytearray):
        with suppress(TypeError):  # an array of no dimensions only claims to be iterable
            strings = list(value)
            if all(isinstance(string, str) for string in strings):
                return strings
    raise TbsrError(f"{name} cannot be {reprlib.repr(value)}; give a string, or a list of strings")


def as_words(name: str, text: object) -> tuple[str, ...]:
    joined = " ".join(as_strings(name, text))
    if re.search("[\0\ud800-\udfff]", joined):
        raise TbsrError(f"{name} holds a NUL or a lone surrogate; check how it was decoded")
    return split_words(joined)


def as_count(name: str, count: object) -> int:
    if not isinstance(count, Integral) or int(count) < 1:
        raise TbsrError(f"{name} cannot be {reprlib.repr(count)}; give a whole number from 1 up")
    return int(count)
