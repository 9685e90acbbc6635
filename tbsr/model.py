"""A model folder's manifest: its format version, its settings and its list of files."""

from collections.abc import Callable
from pathlib import Path

from tbsr.config import from_table, to_table
from tbsr.decode.lattice import Weights
from tbsr.errors import FileError
from tbsr.files import damaged_files, file_sizes, read_json, write_json
from tbsr.settings import Settings

FORMAT = 3
MANIFEST = "model.json"


def write_manifest(folder: Path, settings: Settings, weights: Weights) -> None:
    """Finish a model whose other files are all in place."""
    manifest = {
        "format": FORMAT,
        "weights": weights._asdict(),
        "settings": to_table(settings),
        "sizes": file_sizes(folder),
    }
    write_json(folder / MANIFEST, manifest)


def read_manifest(folder: Path) -> tuple[Settings, Weights]:
    """The settings and weights of a model, once it is known to be whole and of our format."""
    if not (folder / MANIFEST).is_file():
        raise FileError(
            folder, None, f"found no {MANIFEST} here; name an experiment's model folder"
        )
    cure = "copy the model again, or rerun its experiment"
    try:
        manifest = read_json(folder / MANIFEST)
        if manifest["format"] != FORMAT:
            problem = f"this model has format {manifest['format']}, and this tbsr reads {FORMAT}"
            cure = "upgrade tbsr" if manifest["format"] > FORMAT else "rerun its experiment"
            raise FileError(folder, None, f"{problem}; {cure}")
        if damaged := damaged_files(folder, manifest["sizes"]):
            raise FileError(folder / damaged[0], None, f"this file is missing or damaged; {cure}")
        return from_table(manifest["settings"]), Weights(**manifest["weights"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FileError(folder / MANIFEST, None, f"this file is damaged; {cure}") from None


def part_finder(folder: Path) -> Callable[[str], Path]:
    """Some parts are read only when they are needed, and must not then come from another model."""
    manifest = folder.absolute() / MANIFEST
    written = manifest.stat().st_mtime_ns

    def find(name: str) -> Path:
        if not manifest.is_file() or manifest.stat().st_mtime_ns != written:
            raise FileError(folder, None, "this model has been moved or replaced; load it again")
        return manifest.parent / name

    return find
