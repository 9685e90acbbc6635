"""Where an encoder's files are, and whether they are the ones that a model was trained with."""

import hashlib
import logging
import os
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tbsr.errors import FileError, TbsrError
from tbsr.runtime.code_digest import code_digest, file_of
from tbsr.runtime.files import digest

log = logging.getLogger(__name__)

#: The module that runs an encoder.
NETWORK = "tbsr.frontend.encoders.network"
#: Only these files are fetched or read, and never any code.
CONFIG, EXTRACTOR = "config.json", "preprocessor_config.json"
#: Where transformers 5 saves the extractor's settings, beside those of a tokeniser.
PROCESSOR = "processor_config.json"
#: Weights are whole, or else an index and its shards. Pickled ones are the last resort.
SAFETENSORS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "model-?????-of-?????.safetensors",
)
PICKLED = "pytorch_model.bin", "pytorch_model.bin.index.json", "pytorch_model-?????-of-?????.bin"


class Source(NamedTuple):
    name: str  # on the Hugging Face Hub, or a folder's absolute path
    revision: str | None  # the commit, on the Hub
    digest: str  # of the files' content


def require_libraries() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise TbsrError(
            "a pretrained encoder needs torch and transformers; in tbsr's checkout, with its "
            'environment active, run: pip install ".[encoder]"'
        )


def find_encoder(name: str, revision: str | None = None) -> tuple[Source, Path]:
    """The encoder and its folder. One from the Hub is fetched into the usual cache."""
    require_libraries()
    if not (folder := local_folder(name)):
        folder = _fetch(name, revision)
        revision = folder.name
    elif folder.is_dir():
        name, revision = str(folder.resolve()), None
    else:
        raise FileError(name, None, "there is no such folder; check the encoder's path")
    if not (folder / CONFIG).is_file():
        raise FileError(name, None, "found no config.json; name a Hugging Face speech encoder")
    if not _files(folder, [EXTRACTOR, PROCESSOR]):
        problem = f"found no {EXTRACTOR} or {PROCESSOR}; save the feature extractor there too"
        raise FileError(name, None, problem)
    if not _weights(folder):
        problem = f"found no {SAFETENSORS[0]} or {PICKLED[0]}; name an encoder with PyTorch weights"
        raise FileError(name, None, problem)
    return Source(name, revision, _digest(folder)), folder


def find_again(wanted: Source, place: str | None = None) -> Path:
    """The folder of the very encoder that a model records, which may have moved to `place`."""
    if not place and not wanted.revision and not Path(wanted.name).is_dir():
        raise FileError(wanted.name, None, "the model's encoder is gone; name it with --encoder")
    found, folder = find_encoder(place or wanted.name, wanted.revision)
    if found.digest != wanted.digest:
        was = f"{wanted.name} at revision {wanted.revision or wanted.digest}"
        problem = f"the model was trained with {was}, and this is another encoder"
        raise FileError(
            found.name, None, f"{problem}; name that one with --encoder, or train again"
        )
    return folder


def local_digest(name: str) -> str:
    """What a stage's fingerprint needs beyond an encoder's name, without asking the Hub."""
    if not name:
        return "none"
    require_libraries()
    folder = local_folder(name)
    files = _digest(folder, PROCESSOR) if folder and folder.is_dir() else None
    return digest([files, code_digest([file_of(NETWORK)])])


def has_safetensors(folder: Path) -> bool:
    return any(path.suffix == ".safetensors" for path in _files(folder, SAFETENSORS))


def local_folder(name: str) -> Path | None:
    """The folder that a name means, which may be missing, or None for a name on the Hub."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's own raises on an unknown user)
    return folder if folder.is_dir() or folder.is_absolute() or name.startswith(".") else None


def _weights(folder: Path) -> list[Path]:
    return _files(folder, SAFETENSORS if has_safetensors(folder) else PICKLED)


def _digest(folder: Path, *others: str) -> str:
    whole = hashlib.sha256()
    for path in [*_files(folder, [CONFIG, EXTRACTOR, *others]), *_weights(folder)]:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _fetch(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if not revision:
        log.info("fetching %s, unless it is in Hugging Face's cache", name)
    disable_progress_bars()  # they appear even for files that are in the cache
    try:
        fetch = partial(snapshot_download, name)
        folder = Path(fetch(revision=revision, allow_patterns=[CONFIG, EXTRACTOR, *SAFETENSORS]))
        if not (folder / EXTRACTOR).is_file():
            fetch(revision=folder.name, allow_patterns=[PROCESSOR])
        if not has_safetensors(folder):  # many a model has the same weights in both forms
            fetch(revision=folder.name, allow_patterns=[*PICKLED])
        return folder
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        problem = f"this is no folder, and cannot be fetched from the Hugging Face Hub ({reason})"
        raise FileError(name, None, f"{problem}; check the name and the network") from None
