#!/usr/bin/env bash
# Segments, labels and extracts every file in IN/{train,dev,test}set, then counts the vocabulary
# and the rank prior.
#
#   bash scripts/preprocess.sh [IN [OUT]] [flags for training]
#   bash scripts/preprocess.sh data/raw data/extracted --recipe plus
#
# IN is by default the first there is of data/preprocessed, raw, demo and sample. OUT is
# data/extracted, with the vocabulary in data/vocab; for another OUT that goes to OUT/vocab.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
choose_python

in="" out=$ROOT/data/extracted vocab=$ROOT/data/vocab
if [ $# -gt 0 ] && [[ $1 != -* ]]; then in=$1 && shift; fi
if [ $# -gt 0 ] && [[ $1 != -* ]]; then out=$1 vocab=$1/vocab && shift; fi
for name in preprocessed raw demo sample; do
  if [ -z "$in" ] && [ -d "$ROOT/data/$name" ]; then in=$ROOT/data/$name; fi
done
[ -d "$in" ] || die "$in: no such folder"

flags_for extract -- "$@"
extracting=(${FLAGS[@]+"${FLAGS[@]}"})
# What is written is UTF-8, so the later steps take no --encoding.
flags_for train -- "$@"
later=()
for ((n = 0; n < ${#FLAGS[@]}; n++)); do
  if [ "${FLAGS[n]}" = --encoding ]; then n=$((n + 1)); else later+=("${FLAGS[n]}"); fi
done

trainset=() devset=() written=""
for split in train dev test; do
  find_split "$in" "$split"
  for file in ${FILES[@]+"${FILES[@]}"}; do
    name=$(sed -E 's/\.([gG][zZ]|[bB][zZ]2|[xX][zZ]|[zZ][iI][pP])$//' <<<"${file##*/}")
    grep -qiE '\.(json|jsonl|ndjson)$' <<<"$name" || name=$name.json
    target=$out/${split}set/$name
    [[ $written != *"|$target|"* ]] || die "two files of $in/${split}set would both become $target"
    written="$written|$target|"
    echo "$file -> $target" >&2
    dureader extract "$split" "$file" -o "$target" ${extracting[@]+"${extracting[@]}"}
    case $split in train) trainset+=("$target") ;; dev) devset+=("$target") ;; esac
  done
done
[ -n "$written" ] || die "$in has no .json files in trainset/, devset/ or testset/"
if [ ${#trainset[@]} = 0 ]; then
  echo "$in has no trainset/, so there is no vocabulary to count" >&2
  exit 0
fi
flags_for prepare -- ${later[@]+"${later[@]}"}
dureader prepare --trainset "${trainset[@]}" --vocab_dir "$vocab" ${FLAGS[@]+"${FLAGS[@]}"}

echo "To train:"
"$PYTHON" -c 'import shlex, sys; print(" ", shlex.join(sys.argv[1:]))' \
  bash "$ROOT/paddle/run.sh" --train --trainset "${trainset[@]}" \
  ${devset[@]+--devset "${devset[@]}"} --vocab_dir "$vocab" ${later[@]+"${later[@]}"}
