"""recipes/path.sh, in a copy of the checkout and on a PATH that has only fake interpreters."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BASH = shutil.which("bash")

pytestmark = pytest.mark.skipif(os.name != "posix" or not BASH, reason="needs bash")

# Python 3.{minor}, as far as path.sh can tell. It logs each module that it is asked to run, and
# fails on any command line that contains $FAIL.
FAKE_PYTHON = """#!{bash}
[[ $1 == -m ]] && echo "{minor} $*" >>"$CALLS"
[[ -n $FAIL && "{minor} $*" == *"$FAIL"* ]] && exit 1
case "$*" in
  *version_info*) exec "{real}" -S -c "import sys; sys.version_info = (3, {minor}); $2" ;;
  "-m venv"*) rm -rf "${{!#}}"; mkdir -p "${{!#}}/bin"; cp "$0" "${{!#}}/bin/python3" ;;
  "-m pip"*) echo "pip chatter"; cp "$0" "${{0%/*}}/tbsr" ;;
esac
"""


class Machine:
    """A checkout, and a folder of programs to set it up with."""

    def __init__(self, home):
        self.home = home
        self.root = home / "my checkout"
        self.bin = home / "some tools"
        (self.root / "recipes").mkdir(parents=True)
        shutil.copy(ROOT / "recipes/path.sh", self.root / "recipes")
        shutil.copy(ROOT / "pyproject.toml", self.root)
        self.bin.mkdir()
        for tool in ("cmp", "cp", "dirname", "mkdir", "printenv", "rm"):
            (self.bin / tool).symlink_to(shutil.which(tool))

    def add_program(self, name, text):
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return str(path)

    def add_python(self, name, minor):
        text = FAKE_PYTHON.format(bash=BASH, minor=minor, real=sys.executable)
        return self.add_program(name, text)

    def source(self, **variables):
        """Source path.sh, and keep in `calls` the modules that the interpreters ran."""
        log = self.home / "calls"
        log.write_text("")
        script = 'set -euo pipefail; source "$1"; type -P tbsr; printenv TBSR_ROOT; pwd -P'
        result = subprocess.run(
            [BASH, "-c", script, "run.sh", f"{self.root.name}/recipes/path.sh"],
            cwd=self.home,
            env={"PATH": str(self.bin), "HOME": str(self.home), "CALLS": str(log), **variables},
            capture_output=True,
            text=True,
        )
        self.calls = log.read_text().splitlines()
        return result

    @property
    def installs(self):
        return [call.split()[-1] for call in self.calls if " -m pip " in call]

    @property
    def venvs(self):
        return [int(call.split()[0]) for call in self.calls if " -m venv " in call]


@pytest.fixture
def bare(tmp_path):
    return Machine(tmp_path.resolve())


@pytest.fixture
def machine(bare):
    bare.add_python("python3", 12)
    return bare


def test_first_run_installs_and_second_does_nothing(machine):
    first = machine.source()
    expected = [machine.root / ".venv/bin/tbsr", machine.root, machine.home]
    assert first.stdout.splitlines() == list(map(str, expected))
    assert machine.installs == [".", ".[kenlm]"]
    second = machine.source()
    assert (second.stdout, second.stderr, machine.calls) == (first.stdout, "", [])


def test_extras_are_installed_once(machine):
    machine.source()
    machine.source(TBSR_EXTRAS="test lint")
    assert machine.installs == [".[test,lint]"]
    machine.source(TBSR_EXTRAS="test")
    assert machine.installs == []


def test_changed_pyproject_reinstalls_even_if_the_venv_is_active(machine):
    machine.source()
    (machine.root / "pyproject.toml").write_text("changed")
    machine.source(PATH=f"{machine.root}/.venv/bin:{machine.bin}")
    assert (machine.venvs, machine.installs) == ([], ["."])


def test_moved_checkout_gets_a_new_venv(machine):
    machine.source()
    machine.root = machine.root.rename(machine.home / "moved")
    assert machine.source().stdout.startswith(f"{machine.root}/.venv/bin/tbsr")
    assert (machine.venvs, machine.installs) == ([12], [".", ".[kenlm]"])


def test_users_own_venv_is_not_cleared(machine):
    machine.add_python(machine.root / ".venv/bin/python3", 13)
    assert machine.source().returncode == 0
    assert (machine.venvs, machine.installs) == ([], ["."])


@pytest.mark.parametrize("step", ["-m venv", "-m ensurepip", "-m pip"])
def test_failed_step_is_finished_next_time(machine, step):
    failed = machine.source(FAIL=step)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "run this again" in failed.stderr
    assert machine.source().returncode == 0
    assert step in machine.calls[0]


def test_kenlm_failure_is_not_fatal_or_repeated(machine):
    result = machine.source(FAIL="[kenlm]")
    assert result.returncode == 0
    assert "without kenlm" in result.stderr
    machine.source()
    assert machine.calls == []


def test_kenlm_can_be_declined(machine):
    assert machine.source(TBSR_KENLM="no").returncode == 0
    assert machine.installs == ["."]


def test_active_environment_is_used_as_it_is(machine):
    program = machine.add_program("tbsr", "")
    assert machine.source().stdout.startswith(program)
    assert not (machine.root / ".venv").exists()


def test_tbsr_that_the_active_python_lacks_is_passed_over(machine):
    machine.add_program("tbsr", "")
    assert machine.source(FAIL="importlib.metadata").stdout.startswith(f"{machine.root}/.venv")


@pytest.mark.parametrize(("extras", "used"), [("", True), ("test", True), ("test lint", False)])
def test_active_environment_must_have_the_extras(bare, extras, used):
    bare.add_program("tbsr", "")
    bare.add_program("python3", f'#!{BASH}\n[[ $1 == -P ]] && exec "{sys.executable}" "$@"')
    bare.add_program(
        "tbsr-1.dist-info/METADATA",
        'Name: tbsr\nVersion: 1\nRequires-Dist: pytest>=8; extra == "test"\n'
        'Requires-Dist: absent-linter; extra == "lint"\n',
    )
    result = bare.source(TBSR_EXTRAS=extras, PYTHONPATH=str(bare.bin))
    assert (result.returncode == 0) == used


def test_unusable_interpreters_are_passed_over(bare):
    bare.add_python("python3", 10)
    bare.add_program("python3.12", f"#!{BASH}\necho 'pyenv: command not found' >&2; exit 127")
    bare.add_python("python3.11", 11)
    bare.add_python("python", 14)
    bare.add_python(bare.home / ".pyenv/versions/3.13.0/bin/python3", 13)
    result = bare.source(FAIL="11 -c import ensurepip")
    assert "not found" not in result.stderr
    assert (bare.venvs, bare.installs) == ([13], ["."])


def test_python_variable_overrides(machine):
    machine.source(PYTHON=machine.add_python("mine", 11))
    assert machine.venvs == [11]


@pytest.mark.parametrize(
    ("minor", "variables", "cure"),
    [
        (10, {}, "install one, or set PYTHON"),
        (12, {"PYTHON": "absent"}, "PYTHON=absent is not a working Python"),
        (12, {"FAIL": "ensurepip"}, "apt install python3-venv"),
    ],
)
def test_no_usable_python_names_the_cure(bare, minor, variables, cure):
    bare.add_python("python3", minor)
    result = bare.source(**variables)
    assert (result.returncode, result.stdout) == (1, "")
    assert cure in result.stderr
    assert len(result.stderr.splitlines()) == 1
