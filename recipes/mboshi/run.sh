#!/usr/bin/env bash
# Train and test on Mboshi, a tonal Bantu language recorded in the field, from its transcripts alone.
# The preset is multilingual; --preset cepstra needs no extra and no download.
#
# usage: run.sh --corpus DIR [--minutes N] [--lists DIR] [--exp DIR] [options of tbsr run]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
default_preset=multilingual
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"
[[ -n $corpus ]] || fail "name Mboshi's folder with --corpus DIR"

exp=${exp:-$TBSR_ROOT/exp/mboshi${minutes:+_${minutes}min}}
data=$exp/data
tbsr prepare mboshi "$corpus" "$data" "${prepare[@]}"
default_set --train "$data/train"
default_set --dev "$data/dev"
exec tbsr run --test "$data/test" ${lexicon:+--lexicon "$lexicon"} ${lm:+--lm "$lm"} \
  --exp "$exp" "${run[@]}"
