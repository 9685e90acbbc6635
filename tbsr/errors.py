"""The errors that a user can mend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class TbsrError(Exception):
    """A mistake in the input or the command. The message names the cause and the cure."""


class FileError(TbsrError):
    """A mistake at a known place in one of the user's files."""

    def __init__(self, path: Path | str, line: int | None, message: str) -> None:
        super().__init__(path, line, message)

    def __str__(self) -> str:
        path, line, message = self.args
        return f"{path}:{line}: {message}" if line else f"{path}: {message}"


class AudioError(TbsrError):
    """One recording cannot be read. Work on the others goes on."""


#: What a reader does with a mistake. If this returns, the reader goes on without that part.
Complain = Callable[[TbsrError], None]


def stop(error: TbsrError) -> None:
    """The usual way to complain."""
    raise error from None


@contextmanager
def reporting(complain: Complain) -> Iterator[None]:
    """End a block at its first mistake, and complain of that."""
    try:
        yield
    except TbsrError as error:
        complain(error)
