#!/usr/bin/env bash
# From an empty checkout to a submission, with the 2019 baseline's published settings: a total
# batch of 128, for 5 passes. Run it again to go on; finished steps are skipped.
#
#   bash scripts/reproduce.sh [--before-update] [flags for training]
#   bash scripts/reproduce.sh robust|checklist [flags for training]      (the later challenges)
#   CUDA_VISIBLE_DEVICES=0,1,2,3 bash scripts/reproduce.sh                 (default: all cards)
#
# --before-update gives the system with one paragraph to a document and no prior. The work goes to
# data/reproduce or data/reproduce-before-update; $DUREADER_DATA replaces data/.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
case "${1:-}" in robust | checklist) exec bash "$ROOT/scripts/reproduce_challenge.sh" "$@" ;; esac
data=${DUREADER_DATA:-$ROOT/data}
out=$data/reproduce published=47.68 extraction=baseline prior=() flags=()
for word in "$@"; do
  case $word in
  --before-update | --before_update)
    out=$data/reproduce-before-update published=39.29 extraction=single prior=(--rank_prior none)
    ;;
  *) flags+=("$word") ;;
  esac
done
[ -n "${PYTHON:-}" ] || set_up
export PYTHON

split_batch 128 32
run=(bash "$ROOT/paddle/run.sh" --result_dir "$out/results" ${prior[@]+"${prior[@]}"})
files=$out/extracted

# Baidu's archive has 2.8 GB. Unpacked, extracted and encoded, and with the models, it is about 30.
[ -d "$data/preprocessed" ] || [ -n "${DUREADER_CHECKSUMS:-}" ] || require_disk "$data" 30000
bash "$ROOT/data/download.sh" preprocessed
# `train` states its own need, once it knows the model's size.
[ -f "$out/done/preprocess" ] || require_disk "$data" $((2 * $(du -smL "$data/preprocessed" | cut -f1)))
step preprocess bash "$ROOT/scripts/preprocess.sh" "$data/preprocessed" "$files" --extraction "$extraction"
step train "${run[@]}" --train --resume --trainset "$files/trainset" --devset "$files/devset" \
  --extraction "$extraction" --vocab_dir "$files/vocab" --save_dir "$out/models" --pass_num 5 \
  --batch_size "$BATCH" --accumulate "$ACCUMULATE" ${flags[@]+"${flags[@]}"}
# As in the 2019 code, the last pass is reported: the best one was chosen on the dev set.
last=$(cd "$out/models" && printf '%s\n' checkpoint-* | cut -d- -f2 | sort -n | tail -n 1)
step evaluate "${run[@]}" --evaluate --load_dir "$out/models/$last" --devset "$files/devset"
step predict "${run[@]}" --predict --load_dir "$out/models/$last" --testset "$files/testset"
step pack dureader submit "$out/results/test_result.json" --testset "$files/testset" -o "$out/result.zip"

score=$(dureader score "$out/results/dev_result.json" "$files/devset" --json | figure rouge_l)
echo "dev ROUGE-L: $score (the last pass, $last; published, on the full dev set: $published)"
echo "submission: $out/result.zip"
