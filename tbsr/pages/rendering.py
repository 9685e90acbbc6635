"""Rendering a page. Every value is escaped, so that a user's text stays text."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tbsr.runtime.outputs import save_output


def render(template: str, **values: Any) -> str:
    """One of the pages in `templates`, which holds its own styles and scripts."""
    return _environment().get_template(template).render(**values)


def save_page(path: Path, html: str) -> None:
    save_output(path, html.encode(errors="replace"))


def data_url(content: bytes, kind: str) -> str:
    """For a page to hold a file of this media type."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("tbsr.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
