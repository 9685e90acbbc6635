#!/usr/bin/env bash
# Print the paper's Table 3: the templates alone, under each kind of metric. Each row tunes its own
# search. Add --config conf/paper.toml for the paper's own form of the method.
#
# usage: table3.sh wsj|an4|librispeech [--exp DIR] [options of that recipe]
set -euo pipefail
table=3
# shellcheck source=recipes/rows.sh
source "$(dirname -- "$0")/rows.sh"

for kind in euclidean mahalanobis mce-diagonal mce-sparse; do
  row "$kind" "${templates_alone[@]}" "metric.kind=$kind"
done
print_table
