"""The files of ``conf/``, by name."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
#: A wheel has the folder inside the package, and a checkout beside it.
FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def find_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}
