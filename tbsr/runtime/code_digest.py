"""A digest of the code that some of our modules depend on."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from tbsr.runtime.files import digest, file_digest

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (tbsr[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_FOR_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)*", re.MULTILINE)


def file_of(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def code_digest(files: Iterable[Path], without: Collection[Path] = ()) -> str:
    """Of these files, of all of ours that they import at any remove, and of any pages."""
    found, waiting = set(), [*files]
    while waiting:
        if (path := waiting.pop()) not in found and path not in without:
            found.add(path)
            waiting += _read(path)[1]
    return digest(sorted(_read(path)[0] for path in found))


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's digest, and the files that its ``from tbsr... import`` lines name: our one form."""
    code = _FOR_TYPES.sub("", path.read_text("utf-8")) if path.suffix == ".py" else ""
    lines = _IMPORT.findall(code)
    modules = [f"{module}.{name}" for module, names in lines for name in re.findall(r"\w+", names)]
    files = map(file_of, [*modules, *(module for module, _ in lines)])
    pages = path.parent.glob("templates/*.*") if path.name == "rendering.py" else []
    return file_digest(path), [*filter(Path.is_file, files), *pages]
