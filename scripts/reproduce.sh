#!/usr/bin/env bash
# From an empty checkout to a submission, with the 2019 baseline's published settings: a total
# batch of 128, for 5 passes. Run it again to go on; finished steps are skipped.
#
#   bash scripts/reproduce.sh [--before-update] [flags for training]
#   bash scripts/reproduce.sh robust|checklist [flags for training]      (the later challenges)
#   CUDA_VISIBLE_DEVICES=0,1,2,3 bash scripts/reproduce.sh                 (default: all cards)
#
# --before-update gives the system with one paragraph to a document and no prior. Without a working
# GPU it stops, unless you give --use_gpu false. Another --recipe keeps its own batch and passes.
# The work goes to data/reproduce or data/reproduce-before-update. Flags that change a result get
# a folder of their own beside those. $DUREADER_DATA replaces data/.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
case "${1:-}" in robust | checklist) exec bash "$ROOT/scripts/reproduce_challenge.sh" "$@" ;; esac
data=${DUREADER_DATA:-$ROOT/data}
out=$data/reproduce published=47.68 fixed=$PLACES,encoding flags=() before=()
for word in "$@"; do
  case $word in
  --before-update | --before_update)
    out=$data/reproduce-before-update published=39.29 fixed=$fixed,extraction,rank_prior,rank_feature
    before=(--extraction single --rank_prior none --rank_feature false)
    ;;
  *) flags+=("$word") ;;
  esac
done
[ -n "${PYTHON:-}" ] || set_up
export PYTHON

flags_for train --not "$fixed" -- ${flags[@]+"${flags[@]}"}
flags_for identity -- ${flags[@]+"${flags[@]}"}
out=$out$(suffix_of)
files=$out/extracted
echo "the work goes to $out" >&2
flags+=(${before[@]+"${before[@]}"})
flags_for check -- ${flags[@]+"${flags[@]}"}
flags_for train -- ${flags[@]+"${flags[@]}"}

# Baidu's archive has 2.8 GB. Unpacked, extracted and encoded, and with the models, it is about 30.
[ -d "$data/preprocessed" ] || [ -n "${DUREADER_CHECKSUMS:-}" ] || require_disk "$data" 30000
require_card
batch=()
if [ "$(value_of --recipe || echo baseline)" = baseline ] && ! value_of --accumulate >/dev/null; then
  split_batch 128 32
  batch=(--batch_size "$BATCH" --accumulate "$ACCUMULATE")
fi
bash "$ROOT/data/download.sh" preprocessed
# `train` states its own need, once it knows the model's size.
[ -f "$out/done/preprocess" ] || require_disk "$data" $((2 * $(du -smL "$data/preprocessed" | cut -f1)))

# Held-back questions are extracted as test questions, so they must come from whole documents.
training=(--trainset "$files/trainset" --vocab_dir "$files/vocab")
if { value_of --holdout || value_of --no_answer || value_of --negatives; } >/dev/null; then
  training=(--trainset "$data/preprocessed/trainset" --vocab_dir "$out/vocab")
fi
flags_for preprocess -- ${flags[@]+"${flags[@]}"}
step preprocess bash "$ROOT/scripts/preprocess.sh" "$data/preprocessed" "$files" ${FLAGS[@]+"${FLAGS[@]}"}
mode train --resume "${training[@]}" --devset "$files/devset" --save_dir "$out/models" ${batch[@]+"${batch[@]}"}
# As in the 2019 code, the last pass is reported: the best one was chosen on the dev set.
last=$(cd "$out/models" && printf '%s\n' checkpoint-* | cut -d- -f2 | sort -n | tail -n 1)
mode evaluate --load_dir "$out/models/$last" --devset "$files/devset" --result_dir "$out/results"
mode predict --load_dir "$out/models/$last" --testset "$files/testset" --result_dir "$out/results"
step pack dureader submit "$out/results/test_result.json" --testset "$files/testset" -o "$out/result.zip"

flags_for score -- ${flags[@]+"${flags[@]}"}
score=$(dureader score "$out/results/dev_result.json" "$files/devset" --json ${FLAGS[@]+"${FLAGS[@]}"} | figure rouge_l)
echo "dev ROUGE-L: $score (the last pass, $last; published, on the full dev set: $published)"
echo "submission: $out/result.zip"
