#!/usr/bin/env bash
# run.sh --para_extraction [IN [OUT]] turns data/preprocessed into data/extracted. Anything else
# goes to run.py, on every card that CUDA_VISIBLE_DEVICES names.
[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@" # the baseline's users type `sh run.sh`
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
choose_python

case "${1:-}" in --para_extraction | --para-extraction)
  PYTHON=$PYTHON exec bash "$ROOT/scripts/preprocess.sh" "${@:2}"
  ;;
esac
count_cards
if [ "$CARDS" -gt 1 ] && [[ " $* " =~ \ --(train|evaluate|predict)\  ]]; then
  # The launcher removes the proxy. Paddle 3 keeps it under these names, and 2.6.2 does not.
  export http_proxy_original=${http_proxy:-} https_proxy_original=${https_proxy:-}
  # Without the --, the launcher would take --train for a short form of its own --trainers.
  exec "$PYTHON" -m paddle.distributed.launch --host 127.0.0.1 --nproc_per_node "$CARDS" \
    --log_dir "${DUREADER_LAUNCH_LOGS:-$ROOT/data/launch-logs}" -- "$ROOT/paddle/run.py" "$@"
fi
exec "$PYTHON" "$ROOT/paddle/run.py" "$@"
