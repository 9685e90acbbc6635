"""argparse, made to drop no repeated option, and to expand paths as Windows's shells do not."""

import glob
import os
from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tbsr.errors import TbsrError


class Parser(ArgumentParser):
    """Its sub-commands' parsers are of this class too. `given` names the options that were used."""

    def __init__(self, **details: Any) -> None:
        super().__init__(**details)
        for name, action in ((None, _Once), ("store", _Once), ("append", _Add), ("extend", _Add)):
            self.register("action", name, action)
        self.set_defaults(given=frozenset())


class _Once(Action):
    def __call__(self, _: Any, namespace: Namespace, value: Any, option: str | None = None) -> None:
        if self.type is Path:
            value = self._paths(value) if isinstance(value, list) else with_home(value)
        setattr(namespace, self.dest, self._merged(namespace, value))
        namespace.given |= {*self.option_strings}

    def _merged(self, namespace: Namespace, value: Any) -> Any:
        earlier = getattr(namespace, self.dest)
        if namespace.given & {*self.option_strings} and value != earlier:
            raise ArgumentError(self, f"given twice, as {earlier} and as {value}; keep one")
        return value

    def _paths(self, typed: list[Path]) -> list[Path]:
        try:
            return [path for pattern in typed for path in matches(with_home(pattern))]
        except TbsrError as error:
            raise ArgumentError(self, str(error)) from None


class _Add(_Once):
    def __call__(self, _: Any, namespace: Namespace, value: Any, option: str | None = None) -> None:
        super().__call__(_, namespace, value if isinstance(value, list) else [value])

    def _merged(self, namespace: Namespace, value: Any) -> Any:
        return [*(getattr(namespace, self.dest) or ()), *value]


def with_home(path: Path) -> Path:
    """``~`` is the home folder, unless a folder has that name."""
    return path.expanduser() if path.parts[:1] == ("~",) and not os.path.lexists("~") else path


def matches(pattern: Path) -> list[Path]:
    """A path that exists is no pattern. Brackets stand for themselves, as on Windows."""
    below = str(pattern).removeprefix(pattern.anchor)
    if os.path.lexists(pattern) or not {"*", "?"} & {*below}:
        return [pattern]
    # Unlike Path.glob, this passes over hidden files, such as macOS's ._NAME.wav.
    found = glob.glob(pattern.anchor + below.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    if not found:
        raise TbsrError(f"nothing matches {pattern}; check the path")
    return sorted(map(Path, found))


def refuse_idle(arguments: Namespace, options: Iterable[str], purpose: str) -> None:
    """Stop at any of these options, which could have no effect here."""
    for option in options:
        if option in arguments.given:
            raise TbsrError(f"{option} is for {purpose}; leave it out")
