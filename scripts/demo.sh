#!/usr/bin/env bash
# From a fresh machine to answers: installs, preprocesses, trains a small BiDAF, evaluates, predicts.
#
#   bash scripts/demo.sh [DATA]
#
# DATA has trainset/, devset/ and testset/; the default is data/sample. Everything is written to
# data/demo-run, or to $DUREADER_DEMO_DIR.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
data=${1:-$ROOT/data/sample}
out=${DUREADER_DEMO_DIR:-$ROOT/data/demo-run}
for split in train dev test; do
  find_split "$data" "$split"
  [ ${#FILES[@]} -gt 0 ] || die "$data has no .json files in ${split}set/"
done
set_up

# A folder to each data set, so that the files of two never mix.
extracted=$out/extracted-$(cd "$data" && { pwd && ls ./*set; } | cksum | cut -d' ' -f1)
PYTHON=$PYTHON bash "$ROOT/scripts/preprocess.sh" "$data" "$extracted"
"$PYTHON" "$ROOT/paddle/run.py" --train --evaluate --predict --overwrite \
  --trainset "$extracted/trainset" --devset "$extracted/devset" \
  --testset "$extracted/testset" --vocab_dir "$extracted/vocab" \
  --save_dir "$out/models" --result_dir "$out/results" \
  --embed_size 32 --hidden_size 32 --batch_size 8 --learning_rate 0.005 --pass_num 8

echo
PYTHONPATH=$ROOT/paddle "$PYTHON" "$ROOT/scripts/show_answers.py" \
  "$out/results/dev_result.json" "$extracted/devset"
echo "The submission:"
dureader submit "$out/results/test_result.json" --testset "$extracted/testset" -o "$out/result.zip"

printf '\nAnd with no training, from a file of your own:\n  dureader ask %s %s\n' \
  "读书会在哪里举办？" data/sample/notes.md
dureader ask "读书会在哪里举办？" "$ROOT/data/sample/notes.md"
