#!/usr/bin/env bash
# Train on WSJ0's SI-84, tune on its 5k dev set, and test on nov92.
# Without --corpus, do the same on the demo: synthetic speech, laid out like the discs.
#
# usage: run.sh [--corpus DIR] [--exp DIR] [--bigram] [--spk2gender FILE] [options of tbsr run]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"

if [[ -z $corpus ]]; then
  [[ -z $lexicon$lm ]] || fail "the demo has its own lexicon and language model; add --corpus DIR"
  exec tbsr demo --exp "${exp:-$TBSR_ROOT/exp/wsj_demo}" "${prepare[@]}" "${run[@]}"
fi

exp=${exp:-$TBSR_ROOT/exp/wsj}
data=$exp/data
tbsr prepare wsj "$corpus" "$data" "${prepare[@]}"
default_set --train "$data/train"
[[ ! -f $data/dev/wav.scp ]] || default_set --dev "$data/dev"
exec tbsr run --test "$data/test" \
  --lexicon "${lexicon:-$data/lexicon.txt}" --lm "${lm:-$data/lm.arpa}" --exp "$exp" "${run[@]}"
