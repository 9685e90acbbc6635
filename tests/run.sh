#!/usr/bin/env bash
# Run the tests on two cores, first installing what they need. Arguments go to pytest, with paths
# taken from the top of the checkout. --all adds the slow tests.
set -euo pipefail

# shellcheck source=recipes/path.sh
TBSR_EXTRAS='test' source "$(dirname -- "${BASH_SOURCE[0]}")/../recipes/path.sh"
cd "$TBSR_ROOT"
# The tests start Python hundreds of times, and path.sh installs no bytecode.
unset PYTHONDONTWRITEBYTECODE
OPENBLAS_NUM_THREADS=1 exec python3 -m pytest --numprocesses 2 --dist worksteal "$@"
