# shellcheck shell=bash
# Source this file, from any folder, to put `tbsr` and its `python3` on PATH and set TBSR_ROOT.
#
# An active environment that has tbsr is used as it is. Otherwise the checkout gets its own, in
# .venv, which is brought up to date when pyproject.toml changes or the checkout moves.
#
#   PYTHON       the interpreter to make .venv with (default: the first supported one found)
#   TBSR_EXTRAS  extras of pyproject.toml that the caller needs, such as "test lint"
#   TBSR_KENLM   "no" skips the attempt to compile kenlm

TBSR_ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
export TBSR_ROOT

_tbsr_say() {
  printf 'tbsr: %s\n' "$*" >&2
}

_tbsr_fail() {
  _tbsr_say "$@"
  return 1
}

# Whether an environment other than .venv is active, and has tbsr with the extras.
_tbsr_is_active() {
  local program
  program=$(type -P tbsr) && [[ ! $program -ef $venv/bin/tbsr ]] || return
  python3 -P -c '
import re, sys
from importlib.metadata import requires, version

for requirement in requires("tbsr"):
    if any(f"extra == \"{extra}\"" in requirement for extra in sys.argv[1].split()):
        version(re.match(r"[\w.-]+", requirement)[0])
' "$extras" 2>/dev/null
}

# Whether interpreter $1 runs (a pyenv shim may not), and is Python 3.11 to 3.$2 (default: 3.13).
_tbsr_is_supported() {
  "$1" -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, ${2:-13}))" \
    </dev/null &>/dev/null
}

_tbsr_candidates() {
  if [[ -n ${PYTHON:-} ]]; then
    printf '%s\n' "$PYTHON"
  else
    type -aP python3 python3.12 python3.11 python3.13 python || true
    printf '%s\n' "${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/3.*/bin/python3
  fi
}

# Print a supported interpreter that can make a virtual environment.
_tbsr_find_python() {
  local python incomplete=''
  while IFS= read -r python; do
    _tbsr_is_supported "$python" || continue
    if "$python" -c 'import ensurepip, venv' </dev/null &>/dev/null; then
      printf '%s\n' "$python"
      return
    fi
    incomplete=$python
  done <<<"$(_tbsr_candidates)"

  if [[ -n $incomplete ]]; then
    _tbsr_fail "$incomplete lacks the venv or ensurepip module; install it (on Debian and" \
      "Ubuntu: apt install python3-venv), or set PYTHON to another interpreter"
  elif [[ -n ${PYTHON:-} ]]; then
    _tbsr_fail "PYTHON=$PYTHON is not a working Python 3.11 to 3.13; name one, or unset PYTHON"
  else
    _tbsr_fail "found no Python 3.11 to 3.13; install one, or set PYTHON to its path"
  fi
}

# Make .venv, with pip. Its scripts hold absolute paths, so it does not survive a move.
_tbsr_make_venv() {
  local python
  if [[ -s $stamps/root && $(<"$stamps/root") != "$TBSR_ROOT" ]] ||
    ! _tbsr_is_supported "$venv/bin/python3"; then
    python=$(_tbsr_find_python) || return
    _tbsr_say "making $venv with $python"
    "$python" -m venv --clear --without-pip "$venv" >&2 ||
      _tbsr_fail "cannot make $venv; mend the cause above, and run this again" || return
  fi
  if [[ ! -s $stamps/root ]]; then
    "$venv/bin/python3" -m ensurepip --default-pip >/dev/null ||
      _tbsr_fail "cannot put pip into $venv; delete that folder, and run this again" || return
    mkdir -p "$stamps" && printf '%s\n' "$TBSR_ROOT" >"$stamps/root"
  fi
}

# Install the checkout with the extras in $1. Python compiles the few modules that it imports.
_tbsr_pip() (
  cd "$TBSR_ROOT" &&
    "$venv/bin/python3" -m pip install --quiet --disable-pip-version-check --no-compile \
      --editable ".${1:+[${1// /,}]}" >&2
)

# A stamp is a copy of the pyproject.toml that a finished installation was made from.
_tbsr_install() {
  local part stale=''
  for part in package $extras; do
    cmp -s "$TBSR_ROOT/pyproject.toml" "$stamps/$part" || stale="$stale $part"
  done
  [[ -n $stale ]] || return 0
  _tbsr_say "installing into $venv, which takes a minute or two the first time"
  rm -f "$stamps/package"
  _tbsr_pip "$extras" ||
    _tbsr_fail "pip failed; mend the cause above, and run this again to finish" || return
  for part in package $extras; do
    cp "$TBSR_ROOT/pyproject.toml" "$stamps/$part" || return
  done
}

# kenlm is optional, has no wheels, and does not build on Python 3.13. It gets one attempt.
_tbsr_try_kenlm() {
  local log=$stamps/kenlm.log
  [[ ${TBSR_KENLM:-} != no && ! -e $log ]] && _tbsr_is_supported "$venv/bin/python3" 12 || return 0
  _tbsr_say "compiling the optional kenlm, once, for a minute or two (TBSR_KENLM=no skips this)"
  _tbsr_pip kenlm 2>"$log" ||
    _tbsr_say "going on without kenlm, which did not build; to try again, delete $log"
}

# The functions above read these local variables.
_tbsr_activate() {
  local venv=$TBSR_ROOT/.venv extras=${TBSR_EXTRAS:-} IFS=$' \t\n'
  local stamps=$venv/tbsr-stamps
  _tbsr_is_active && return
  _tbsr_make_venv && _tbsr_install && _tbsr_try_kenlm && export PATH=$venv/bin:$PATH
}

_tbsr_activate
