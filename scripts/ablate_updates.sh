#!/usr/bin/env bash
# What do the baseline's two updates gain? It trains with one paragraph and with extraction, decodes
# each without and with the prior, over three seeds, and prints the table of `dureader compare`.
#
#   bash scripts/ablate_updates.sh TRAINSET DEVSET [flags for training]
#   bash scripts/ablate_updates.sh data/sample/trainset data/sample/devset --recipe small
#
# Each set is a file or a folder of records that are not extracted. --extraction names the strategy
# to set against one paragraph (default: baseline). The rank feature is off, since a network that
# sees the rank learns the prior. The dev set chooses nothing. Run it again to go on. The work goes
# to a folder under data/, or under $DUREADER_DATA, that is named after the data and the flags.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
[ $# -ge 2 ] && [[ $1 != -* && $2 != -* ]] || die "name a training set and a dev set; see --help" 2
trainset=$1 devset=$2
shift 2
for path in "$trainset" "$devset"; do [ -e "$path" ] || die "$path: no such file or folder"; done
[ -n "${PYTHON:-}" ] || set_up
export PYTHON

flags_for check --not "$PLACES,rank_prior,rank_feature,random_seed" -- "$@"
flags_for identity -- "$@"
extraction=$(value_of --extraction) || extraction=baseline
[ "$extraction" != single ] || die "--extraction single is what the other is compared with" 2
contents=$(find -L "$trainset" "$devset" -type f -exec cksum {} + | cut -d' ' -f1,2 | sort)
work=${DUREADER_DATA:-$ROOT/data}/ablate-updates$(suffix_of "$contents")
echo "the work goes to $work" >&2

systems=()
for strategy in single "$extraction"; do
  without=() with=()
  for seed in 1 2 3; do
    out=$work/$strategy-$seed redo=""
    flags=("$@" --extraction "$strategy" --rank_feature false --random_seed "$seed")
    mode train --resume --trainset "$trainset" --save_dir "$out/models" --vocab_dir "$work/$strategy" >&2
    flags_for evaluate -- "${flags[@]}"
    evaluate=(bash "$ROOT/paddle/run.sh" --evaluate ${FLAGS[@]+"${FLAGS[@]}"}
      --load_dir "$out/models/best" --devset "$devset" --result_dir "$out")
    step without "${evaluate[@]}" --result_name without --rank_prior none >&2
    step with "${evaluate[@]}" --result_name with >&2
    without+=("$strategy-$seed/without.json") with+=("$strategy-$seed/with.json")
  done
  name=$([ "$strategy" = single ] && echo "one paragraph" || echo extraction)
  systems+=("$name=$(IFS=, && echo "${without[*]}")" "$name + prior=$(IFS=, && echo "${with[*]}")")
done

flags_for score -- "$@"
[[ $devset = /* ]] || devset=$PWD/$devset
[[ $PYTHON = /* || $PYTHON != */* ]] || PYTHON=$PWD/$PYTHON
cd "$work" # `compare` would take a comma in the folder's name for the end of a file's
dureader compare "${systems[@]}" --devset "$devset" ${FLAGS[@]+"${FLAGS[@]}"}
