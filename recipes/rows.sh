# shellcheck shell=bash
# Source this file from a table's script, with `table` set to its number. Each call of `row NAME
# SETTING...` then runs the recipe that the first argument names, and `print_table` ends the table.

recipes=$(dirname -- "${BASH_SOURCE[0]}") recipe=${1:-} rows=()
# shellcheck source=recipes/options.sh
source "$recipes/options.sh"
[[ -f $recipes/$recipe/run.sh ]] || fail "first name a recipe: wsj, an4 or librispeech"

# Each row has an --exp of its own.
options=("${run[@]:1}" "${prepare[@]}" ${corpus:+--corpus "$corpus"})
options+=(${lexicon:+--lexicon "$lexicon"} ${lm:+--lm "$lm"})
name=$recipe
[[ -n $corpus ]] || name=${recipe}_demo
# shellcheck disable=SC2154  # the table's script sets it
exp=${exp:-$TBSR_ROOT/exp/${name}_table$table}
# shellcheck disable=SC2034  # the table's script reads it
templates_alone=(adapt.enabled=false select.guide=none search.hmm_weight=0)

# A row takes over whatever stages it shares with the rows before it.
row() {
  local settings=("${@:2}")
  "$recipes/$recipe/run.sh" "${options[@]}" "${rows[@]/#/--from=}" "${settings[@]/#/--set=}" \
    --exp "$exp/$1" >&2
  rows+=("$exp/$1")
}

print_table() {
  python3 "$recipes/table.py" "$name" "${rows[@]}"
}
