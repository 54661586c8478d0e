#!/usr/bin/env bash
# What `reproduce.sh robust` and `reproduce.sh checklist` run: ERNIE 1.0, fine-tuned with the
# settings of Baidu's baselines. The work goes to data/reproduce-robust or data/reproduce-checklist.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
name=$1 data=${DUREADER_DATA:-$ROOT/data}
help_if_asked "${@:2}"
files=$data/$name out=$data/reproduce-$name
[ -n "${PYTHON:-}" ] || set_up pretrained
export PYTHON
flags=("${@:2}")
flags_for train --not "$PLACES,recipe,scorer" -- ${flags[@]+"${flags[@]}"}
require_card

# The encoder and one linear layer. That layer's inputs are scaled by 0.1, hence its rate.
settings=(--recipe pretrained --encoder ernie-1.0 --features false --hidden_size 0
  --whole_spans false --consensus 0 --multi_answer false --drop_rate 0 --clip_norm 0 --window 512
  --pass_num 2 --encoder_learning_rate 3e-5 --learning_rate 3e-4 --warmup 0.1 --weight_decay 0.01)
if [ "$name" = robust ]; then
  published=80.84 settings+=(--max_a_len 30)
  split_batch 12 4
else
  published=64.08 settings+=(--max_a_len 512 --no_answer)
  split_batch 2 2
fi
settings+=(--batch_size "$BATCH" --accumulate "$ACCUMULATE")
flags_for check -- "${settings[@]}" ${flags[@]+"${flags[@]}"}
flags_for identity -- ${flags[@]+"${flags[@]}"}
out=$out$(suffix_of)
echo "the work goes to $out" >&2
flags=("${settings[@]}" --scorer "$name" ${flags[@]+"${flags[@]}"})
results=(--load_dir "$out/models/best" --result_dir "$out/results" --result_format squad)

bash "$ROOT/data/download.sh" "$name"
mode train --resume --trainset "$files/train.json" --vocab_dir "$out/vocab" --save_dir "$out/models"
mode evaluate "${results[@]}" --devset "$files/dev.json"

score=$(dureader score "$out/results/dev_result.json" "$files/dev.json" --scorer "$name" --json | figure f1)
echo "dev F1: $score (published: $published)"
if [ -f "$files/test.json" ]; then
  mode predict "${results[@]}" --testset "$files/test.json"
  echo "submission: $out/results/test_result.json"
else
  echo "the dev answers, as a submission: $out/results/dev_result.json; for another, add $files/test.json"
fi
