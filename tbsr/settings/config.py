"""Settings to and from TOML files, ``--set`` options and plain tables.

msgspec would load in 10 ms, but its errors give neither the line nor the allowed values, and
wording those is most of this module.
"""

import difflib
import logging
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import Field, asdict, fields, replace
from functools import reduce
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import tomli_w

from tbsr.errors import FileError, TbsrError
from tbsr.settings.sections import Settings
from tbsr.text.reading import read_text

log = logging.getLogger(__name__)

AUTO = "auto"
#: An experiment records its command under this key. It is no setting.
COMMAND = "command"

Table = dict[str, dict[str, Any]]

_FIELDS = {
    f"{section}.{field.name}": field
    for section, defaults in vars(Settings()).items()
    for field in fields(defaults)
}


def load_settings(paths: Path | Sequence[Path] | None, assignments: Sequence[str] = ()) -> Settings:
    """The defaults, changed by each file and then by ``section.key=value`` assignments."""
    files = [paths] if isinstance(paths, Path) else paths or ()
    return changed(reduce(_read, files, Settings()), assignments)


def split_assignments(assignments: Sequence[str], form: str) -> list[tuple[str, str]]:
    """The name and value of each ``--set``. One that a later one overrides gets a warning."""
    pairs: list[tuple[str, str]] = []
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise TbsrError(f"--set {assignment}: write this as {form}")
        if (earlier := dict(pairs).get(name, text)) != text:
            log.warning("--set %s=%s overrides --set %s=%s", name, text, name, earlier)
        pairs.append((name, text))
    return pairs


def changed(settings: Settings, assignments: Sequence[str]) -> Settings:
    for name, text in split_assignments(assignments, "section.key=value"):
        try:
            settings = _assign(settings, name, _parse(text))
        except TbsrError as error:
            raise TbsrError(f"--set {name}={text}: {error}") from None
    return settings


def to_table(settings: Settings) -> Table:
    """Plain values that TOML and JSON can hold."""

    def plain(value: Any) -> Any:
        return AUTO if value is None else list(value) if isinstance(value, tuple) else value

    return {
        section: {key: plain(value) for key, value in keys.items()}
        for section, keys in asdict(settings).items()
    }


def from_table(table: Mapping[str, Mapping[str, Any]]) -> Settings:
    settings = Settings()
    for section, values in table.items():
        for key, value in values.items():
            settings = _assign(settings, f"{section}.{key}", value)
    return settings


def to_toml(settings: Settings, command: str) -> str:
    return tomli_w.dumps({COMMAND: command, **to_table(settings)})


def _read(settings: Settings, path: Path) -> Settings:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise FileError(
            path, None, f"{error}; write settings as TOML, like conf/paper.toml"
        ) from None
    table.pop(COMMAND, None)
    for section, values in table.items():
        for key, value in values.items() if isinstance(values, dict) else [("", values)]:
            try:
                settings = _assign(settings, f"{section}.{key}".rstrip("."), value)
            except TbsrError as error:
                raise FileError(path, _line_of(text, section, key), str(error)) from None
    return settings


def _line_of(text: str, section: str, key: str) -> int | None:
    """The line that sets a key, whether under a ``[section]`` header or as ``section.key``."""
    header = ""
    for number, line in enumerate(text.split("\n"), start=1):
        name = line.partition("#")[0].partition("=")[0].strip()
        if name.startswith("["):
            header = name.strip("[] ")
        elif f"{header}.{name}".strip(".") == f"{section}.{key}".strip("."):
            return number
    return None


def _parse(text: str) -> Any:
    """A TOML value, or else a word that needed no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _assign(settings: Settings, name: str, value: Any) -> Settings:
    if name not in _FIELDS:
        raise TbsrError(f"there is no setting {name}; {_suggest(name)}")
    section, key = name.split(".")
    updated = replace(getattr(settings, section), **{key: _check(name, _FIELDS[name], value)})
    return replace(settings, **{section: updated})


def _suggest(name: str) -> str:
    same_key = [other for other in _FIELDS if other.split(".")[1] == name.split(".")[-1]]
    close = difflib.get_close_matches(name, same_key or _FIELDS, n=1, cutoff=0.9) or same_key
    close = close or difflib.get_close_matches(name, _FIELDS, n=1)
    return f"did you mean {' or '.join(close)}?" if close else "docs/settings.md lists them all"


def _check(name: str, field: Field[Any], value: Any) -> Any:
    """The value as the field's type, if it is one that the field allows."""
    options = get_args(field.type)
    if get_origin(field.type) is Literal:
        if value in options:
            return value
        raise TbsrError(f"{name} cannot be {value!r}; choose from {', '.join(options)}")

    if field.type is str:
        if isinstance(value, str):
            return value
        raise TbsrError(f"{name} cannot be {value!r}; give text, in double quotes")

    if field.type is bool:
        if isinstance(value, bool):
            return value
        raise TbsrError(f"{name} cannot be {value!r}; give true or false")

    low, high = field.metadata["range"]
    several = tuple[int, ...] in options
    kind = int if several else options[0] if options else field.type

    def fits(number: Any) -> bool:
        return type(number) in (int, kind) and low <= number <= high

    wanted = f"a {'whole ' * (kind is int)}number from {low:g} to {high:g}"
    if several and value != AUTO:
        numbers = value if isinstance(value, list) else [value]
        if numbers and all(map(fits, numbers)):
            return tuple(sorted({*numbers}))
        wanted += f', a list of those, or "{AUTO}"'
    elif get_origin(field.type) is tuple:
        if isinstance(value, list) and len(value) == len(options) and all(map(fits, value)):
            return tuple(map(float, value))
        wanted = f"a list of {len(options)} like {list(field.default)}, each {wanted}"  # type: ignore[arg-type]
    elif fits(value):
        return float(value) if kind is float else value
    elif type(None) in options:
        if value == AUTO:
            return None
        wanted += f', or "{AUTO}"'
    raise TbsrError(f"{name} cannot be {value!r}; give {wanted}")
