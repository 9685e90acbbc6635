"""The errors that a user can mend."""

from pathlib import Path


class TbsrError(Exception):
    """A mistake in the input or the command. The message names the cause and the cure."""


class FileError(TbsrError):
    """A mistake at a known place in one of the user's files."""

    def __init__(self, path: Path | str, line: int | None, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}" if line else f"{path}: {message}")


class AudioError(TbsrError):
    """One recording cannot be read. Work on the others goes on."""
