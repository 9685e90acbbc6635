"""A recording's bytes, from a file or a command, and its name on any error in reading it."""

import errno
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import BinaryIO

from tbsr.corpus.audio.samples import BLOCK_SIZE, BadAudioError
from tbsr.corpus.utterance import is_command
from tbsr.errors import AudioError, TbsrError

#: A command that ends by one of these says nothing about its recording. 9 is SIGKILL.
_STOPPED = (signal.SIGINT, signal.SIGTERM, 9)


def identity_of(source: str) -> tuple[str, int, int]:
    """What changes when the recording does."""
    if "\0" in source:
        raise BadAudioError("its name holds a NUL character; check the path")
    if is_command(source):
        return source, 0, 0
    status = Path(source).stat()
    return source, status.st_mtime_ns, status.st_size


@contextmanager
def open_source(source: str) -> Iterator[BinaryIO]:
    if not is_command(source):
        with Path(source).open("rb") as stored:
            yield stored
        return
    with TemporaryFile() as file:
        done = subprocess.run(source[:-1], shell=True, stdin=DEVNULL, stdout=file, stderr=PIPE)
        if -done.returncode in _STOPPED or done.returncode - 128 in _STOPPED:
            raise TbsrError(f"{source}: the command was stopped; run this again")
        if done.returncode:
            file.write(bytes(BLOCK_SIZE))  # a full disk is no fault of the recording's
        if done.returncode or not file.seek(0, os.SEEK_END):
            outcome = (
                f"failed with status {done.returncode}" if done.returncode else "wrote no audio"
            )
            complaint = done.stderr.decode(errors="replace").strip() or "it gave no message"
            raise BadAudioError(f"the command {outcome}: {complaint}")
        yield file


@contextmanager
def named_errors(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise AudioError(f"{source}: {error.strerror}; check the path") from None
    except UnicodeEncodeError:
        raise AudioError(f"{source!a}: no file can have this name; check the path") from None
    except BadAudioError as error:
        raise AudioError(f"{source}: {error}") from None
