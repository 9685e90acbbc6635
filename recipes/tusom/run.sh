#!/usr/bin/env bash
# Train and test on Tusom: single words of a tonal Tibeto-Burman language, transcribed in IPA.
# The preset is multilingual; --preset cepstra needs no extra and no download.
#
# usage: run.sh --corpus DIR [--minutes N] [--exp DIR] [options of tbsr run]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
default_preset=multilingual
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"
[[ -n $corpus ]] || fail "name Tusom's folder with --corpus DIR"

exp=${exp:-$TBSR_ROOT/exp/tusom${minutes:+_${minutes}min}}
data=$exp/data
tbsr prepare tusom "$corpus" "$data" "${prepare[@]}"
default_set --train "$data/train"
default_set --dev "$data/dev"
exec tbsr run --test "$data/test" ${lexicon:+--lexicon "$lexicon"} ${lm:+--lm "$lm"} \
  --exp "$exp" "${run[@]}"
