#!/usr/bin/env bash
# Train and test on LibriSpeech, or on a task cut from it by train.list, dev.list and test.list.
#
# usage: run.sh --corpus DIR [--lexicon FILE] [--lm FILE] [--exp DIR] [--train-subset NAME]...
#               [--dev-subset NAME]... [--test-subset NAME]... [options of tbsr run]
#        run.sh --setup-only    (install, for nodes with no network, and stop)
set -euo pipefail
# shellcheck source=recipes/options.sh
source "$(dirname -- "$0")/../options.sh"
[[ -n $corpus ]] || fail "name LibriSpeech's folder with --corpus DIR"

lexicon=${lexicon:-$corpus/lexicon.txt} lm=${lm:-$corpus/lm.arpa.gz}
[[ -f $lexicon ]] || fail "$lexicon: there is no such file; name a lexicon with --lexicon FILE"
[[ -f $lm ]] || fail "$lm: there is no such file; name an ARPA language model with --lm FILE"

exp=${exp:-$TBSR_ROOT/exp/librispeech}
data=$exp/data
tbsr prepare librispeech "$corpus" "$data" "${prepare[@]}"
default_set --train "$data/train"
[[ ! -f $data/dev/wav.scp ]] || default_set --dev "$data/dev"
exec tbsr run --test "$data/test" --lexicon "$lexicon" --lm "$lm" \
  --exp "$exp" "${run[@]}"
