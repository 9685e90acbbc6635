# shellcheck shell=bash
# shellcheck disable=SC2034  # the recipe reads these variables
# Source this file from a recipe to sort its arguments, and then to set up through path.sh.
#
# --corpus, --exp, --lexicon, --lm and --minutes set the variables of those names. The options that
# `tbsr prepare` takes go into the array `prepare`, and all others into the array `run`. --setup-only
# ends the recipe once all that it needs is installed. Both that and --scheduler add the extra
# `cluster`, and a preset that names an encoder adds the extra `encoder`. A --train, --dev or --preset
# takes the place of the recipe's own (`default_preset`), and a --test adds to it.

corpus='' exp='' lexicon='' lm='' minutes='' preset='' setup_only='' cluster='' prepare=() run=() named=' '

fail() {
  printf 'tbsr: error: %s\n' "$*" >&2
  exit 2
}

# Give `tbsr run` this --train or --dev folder, unless the user named another in its place.
default_set() {
  [[ $named == *" $1 "* ]] || run=("$1" "$2" "${run[@]}")
}

while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    -h | --help)
      sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
      exit
      ;;
    --corpus | --exp | --lexicon | --lm)
      [[ -n ${2:-} ]] || fail "$1 needs a path"
      variable=${1#--}
      [[ ${!variable:-$2} == "$2" ]] || fail "$1 is given twice, as ${!variable} and as $2; keep one"
      printf -v "$variable" %s "$2"
      shift
      ;;
    --spk2gender | --train-subset | --dev-subset | --test-subset | --minutes | --lists)
      [[ -n ${2:-} ]] || fail "$1 needs a value"
      [[ $1 != --minutes ]] || minutes=$2
      prepare+=("$1" "$2")
      shift
      ;;
    --bigram) prepare+=("$1") ;;
    --setup-only) setup_only=yes cluster=yes ;;
    --scheduler)
      [[ -n ${2:-} ]] || fail "$1 needs an address"
      run+=("$1" "$2") cluster=yes
      shift
      ;;
    --preset)
      [[ -n ${2:-} ]] || fail "$1 needs a name"
      run+=("$1" "$2") preset=$2
      shift
      ;;
    --train | --dev) run+=("$1") named+="$1 " ;;
    *) run+=("$1") ;;
  esac
  shift
done
[[ -z $corpus || -d $corpus ]] || fail "$corpus: there is no such folder; check --corpus"

if [[ -z $preset && -n ${default_preset:-} ]]; then
  preset=$default_preset run+=(--preset "$default_preset")
fi
if grep -qs '^encoder *= *"[^"]' "$(dirname -- "${BASH_SOURCE[0]}")/../conf/$preset.toml"; then
  TBSR_EXTRAS="${TBSR_EXTRAS:+$TBSR_EXTRAS }encoder"
fi
[[ -z $cluster ]] || TBSR_EXTRAS="${TBSR_EXTRAS:+$TBSR_EXTRAS }cluster"
# shellcheck source=recipes/path.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/path.sh"
if [[ -n $setup_only ]]; then
  printf 'tbsr: set up as %s; the recipes now need no network\n' "$(type -P tbsr)" >&2
  exit 0
fi
set +u # to bash before 4.4, an empty array is unset
