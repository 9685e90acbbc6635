#!/usr/bin/env bash
# Print the paper's Table 4, templates against the HMM, and then both together, without adaptation
# and with it. Each row tunes its own search.
#
# usage: table4.sh wsj|an4|librispeech [--exp DIR] [options of that recipe]
set -euo pipefail
table=4
# shellcheck source=recipes/rows.sh
source "$(dirname -- "$0")/rows.sh"

row templates-mahalanobis "${templates_alone[@]}" metric.kind=mahalanobis
row templates-mce "${templates_alone[@]}"
row hmm-ml adapt.enabled=false search.hmm_weight=1 select.hmm=ml
row hmm-mce adapt.enabled=false search.hmm_weight=1
row both adapt.enabled=false
row adapted-hmm-mce search.hmm_weight=1
row adapted-both
print_table
