"""A model folder's manifest: its format version, its settings and a checksum of each file."""

import json
from pathlib import Path
from typing import Any

from tbsr.decode.lattices.lattice import Weights
from tbsr.errors import FileError
from tbsr.model.parts import Part
from tbsr.runtime.files import digest, file_digest, file_stats, read_json, write_json
from tbsr.settings.config import from_table, to_table
from tbsr.settings.sections import Settings

#: Format 5 added settings and parts. A model of format 4 has those settings' defaults.
FORMAT, OLDEST_FORMAT = 5, 4
MANIFEST = "model.json"
_CURE = "copy the model again, or rerun its experiment"


def write_manifest(folder: Path, settings: Settings, weights: Weights) -> None:
    """Finish a model whose other files are all in place."""
    manifest = {
        "format": FORMAT,
        "weights": weights._asdict(),
        "settings": to_table(settings),
        "files": {name: file_digest(folder / name) for name in file_stats(folder)},
    }
    write_json(folder / MANIFEST, manifest | {"checksum": _checksum(manifest)})


class Model:
    """A folder of one of our formats, in which every file is as it was written."""

    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).is_file():
            problem = f"found no {MANIFEST} here; name an experiment's model folder"
            raise FileError(folder, None, problem)
        self.folder, self._manifest = folder.absolute(), _read_manifest(folder)
        self.files: dict[str, str] = self._manifest["files"]
        for name, checksum in self.files.items():
            if not _holds(folder, name, checksum):
                self.check_unchanged()
                raise FileError(folder / name, None, f"this file is missing or damaged; {_CURE}")
        self.settings = from_table(self._manifest["settings"])
        self.weights = Weights(**self._manifest["weights"])

    def find(self, part: Part) -> Path:
        """Some parts are read only when they are needed, and must not come from another model."""
        self.check_unchanged()
        return self.folder / part.file

    def check_unchanged(self) -> None:
        if not (self.folder / MANIFEST).is_file() or _read_manifest(self.folder) != self._manifest:
            problem = "this model has been moved or replaced; load it again"
            raise ReplacedError(self.folder, None, problem)


class ReplacedError(FileError):
    """Another model has taken this one's place since it was opened."""


def _holds(folder: Path, name: str, checksum: str) -> bool:
    """By name, since a listing comes out short if an experiment replaces the folder meanwhile."""
    inside = not Path(name).anchor and ".." not in Path(name).parts
    try:
        return inside and (folder / name).is_file() and file_digest(folder / name) == checksum
    except FileNotFoundError:
        return False


def _read_manifest(folder: Path) -> Any:
    try:
        manifest = read_json(folder / MANIFEST)
        if not OLDEST_FORMAT <= manifest["format"] <= FORMAT:
            known = f"{OLDEST_FORMAT} to {FORMAT}"
            problem = f"this model has format {manifest['format']}, and this tbsr reads {known}"
            cure = "upgrade tbsr" if manifest["format"] > FORMAT else "rerun its experiment"
            raise FileError(folder, None, f"{problem}; {cure}")
        if manifest.pop("checksum") == _checksum(manifest):
            return manifest
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise FileError(folder / MANIFEST, None, f"this file is damaged; {_CURE}")


def _checksum(manifest: dict[str, Any]) -> str:
    return digest(json.dumps(manifest, sort_keys=True))
