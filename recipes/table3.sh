#!/usr/bin/env bash
# Print the paper's Table 3: one experiment for each kind of metric. They share stages 0 to 4, and
# each tunes its own search. Add --config conf/paper.toml for the paper's own form of the method.
#
# usage: table3.sh wsj|an4|librispeech [--exp DIR] [options of that recipe]
set -euo pipefail
recipes=$(dirname -- "$0") recipe=${1:-} options=("${@:2}") rows=()
# shellcheck source=recipes/options.sh
source "$recipes/options.sh"
[[ -f $recipes/$recipe/run.sh ]] || fail "first name a recipe: wsj, an4 or librispeech"

name=$recipe
[[ -n $corpus ]] || name=${recipe}_demo
exp=${exp:-$TBSR_ROOT/exp/${name}_table3}
for kind in euclidean mahalanobis mce-diagonal mce-sparse; do
  "$recipes/$recipe/run.sh" "${options[@]}" ${rows[0]:+--from "${rows[0]}"} \
    --set "metric.kind=$kind" --exp "$exp/$kind" >&2
  rows+=("$exp/$kind")
done
python3 "$recipes/table3.py" "$name" "${rows[@]}"
