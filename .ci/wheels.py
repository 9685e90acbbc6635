"""Check that on each supported platform, a plain install would choose only wheels.

usage: pip install uv && python .ci/wheels.py

`pip download --only-binary :all:` is not enough. It falls back on an older wheel where a plain
install would compile the newest release, and it reads markers as on the machine that runs it.
"""

import os
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement


class Platform(NamedTuple):
    target: str  # uv's name
    system: str
    machine: str
    macos: int = 0
    extras: tuple[str, ...] = ("cluster", "encoder")


PYTHONS = "3.11", "3.12", "3.13"
PLATFORMS = [
    Platform("aarch64-apple-darwin", "darwin", "arm64", 13),
    Platform("aarch64-apple-darwin", "darwin", "arm64", 14),
    Platform("x86_64-apple-darwin", "darwin", "x86_64", 11, ("cluster",)),  # torch has left it
    Platform("x86_64-pc-windows-msvc", "win32", "AMD64"),
    Platform("aarch64-manylinux_2_28", "linux", "aarch64"),
    Platform("x86_64-manylinux_2_28", "linux", "x86_64"),
]
#: The version of the kernel, which is all that a marker can see, is this far ahead of macOS's.
DARWIN_LEAD = 9


def requirements(platform: Platform) -> list[str]:
    """Those whose markers hold there. uv itself knows nothing of `platform_release`."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    lines = project["project"]["dependencies"]
    for extra in platform.extras:
        lines += project["project"]["optional-dependencies"][extra]
    machine = {
        "sys_platform": platform.system,
        "platform_machine": platform.machine,
        "platform_release": f"{platform.macos + DARWIN_LEAD}.6.0",
    }
    wanted = map(Requirement, lines)
    return [f"{r.name}{r.specifier}" for r in wanted if not r.marker or r.marker.evaluate(machine)]


def resolve(platform: Platform, python: str, *options: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--no-header", "--no-annotate"]
    done = subprocess.run(
        [*command, "--python-platform", platform.target, "--python-version", python, *options],
        input="\n".join(requirements(platform)),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{platform.macos}.0"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{platform}, Python {python}:\n{done.stderr}")
    return set(done.stdout.split())


def main() -> bool:
    failed = False
    for platform, python in product(PLATFORMS, PYTHONS):
        compiled = resolve(platform, python) - resolve(platform, python, "--only-binary", ":all:")
        verdict = f"would compile some of {', '.join(sorted(compiled))}" if compiled else "wheels"
        print(platform.target, platform.macos or "", f"Python {python}: {verdict}", flush=True)
        failed |= bool(compiled)
    return failed


if __name__ == "__main__":
    sys.exit(main())
