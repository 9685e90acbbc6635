#!/usr/bin/env bash
# Train and test on CMU's AN4. It has no dev set, so training speakers are held out for tuning.
#
# usage: run.sh --corpus DIR [--exp DIR] [options of tbsr run]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"
[[ -n $corpus ]] || fail "name AN4's folder with --corpus DIR"

exp=${exp:-$TBSR_ROOT/exp/an4}
data=$exp/data
tbsr prepare an4 "$corpus" "$data" "${prepare[@]}"
default_set --train "$data/train"
exec tbsr run --test "$data/test" \
  --lexicon "${lexicon:-$corpus/etc/an4.dic}" --lm "${lm:-$corpus/etc/an4.lm}" \
  --exp "$exp" "${run[@]}"
