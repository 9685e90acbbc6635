#!/usr/bin/env bash
# Print Table 2 of Matton et al.: the nearest-neighbour classifier on seven UCI and STATLOG sets,
# beside the published figures, plain 1-NN and NCA. DIR has a CSV file for each set.
#
# usage: run.sh --corpus DIR [--seeds N...] [--sets NAME...] [--nj N]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"
[[ -n $corpus ]] || fail "name the folder of tables with --corpus DIR"
[[ -z $exp$lexicon$lm ]] || fail "--exp, --lexicon and --lm are for speech; leave them out"

exec python3 "$TBSR_ROOT/recipes/uci/table2.py" "$corpus" "${prepare[@]}" "${run[@]}"
