# shellcheck shell=bash
# Sourced by the other scripts: where the checkout is, and which Python runs it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=${DUREADER_VENV:-$ROOT/.venv}
# The flags that say where a run reads and writes, which the scripts set themselves.
# shellcheck disable=SC2034
PLACES=trainset,devset,testset,vocab_dir,save_dir,load_dir,result_dir,result_name,result_format,overwrite,resume

die() {
  echo "${0##*/}: error: $1" >&2
  exit "${2:-1}"
}

# Prints the script's opening comment where --help is asked for.
help_if_asked() {
  case "${1:-}" in -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" && exit 0 ;; esac
}

# -I keeps the checkout's own folder `paddle` out of sight.
has_module() {
  "$1" -I -c "import importlib.util as u, sys; s = u.find_spec('$2'); sys.exit(not (s and s.origin))" 2>/dev/null
}

# $PYTHON if it is set; else an active environment that has our dependencies; else .venv.
choose_python() {
  if [ -n "${PYTHON:-}" ]; then return; fi
  PYTHON=$(command -v python3 || command -v python) || die "Python 3.10 or newer is needed"
  if [ -x "$VENV/bin/python" ] && ! { has_module "$PYTHON" paddle && has_module "$PYTHON" msgspec; }; then
    PYTHON=$VENV/bin/python
  fi
}

dureader() {
  PYTHONPATH="$ROOT/paddle${PYTHONPATH:+:$PYTHONPATH}" "$PYTHON" -m dureader "$@"
}

# Sets FLAGS to those of the flags that a step uses. scripts/flags.py has the arguments.
flags_for() {
  local lines line
  lines=$(PYTHONPATH="$ROOT/paddle${PYTHONPATH:+:$PYTHONPATH}" "$PYTHON" "$ROOT/scripts/flags.py" "$@") || exit
  FLAGS=()
  [ -z "$lines" ] || while IFS= read -r line; do FLAGS+=("$line"); done <<<"$lines"
}

# Prints the value of the flag $1 among FLAGS, and fails if it is not there.
value_of() {
  local n
  for ((n = 0; n < ${#FLAGS[@]}; n++)); do
    if [ "${FLAGS[n]}" = "$1" ]; then echo "${FLAGS[n + 1]:-}" && return; fi
  done
  return 1
}

# Prints the end of a folder's name that stands for FLAGS, and for any further words.
suffix_of() {
  [ $((${#FLAGS[@]} + $#)) = 0 ] || printf '%s\n' ${FLAGS[@]+"${FLAGS[@]}"} "$@" | cksum | sed 's/^/-/; s/ .*//'
}

# Stops with the cause unless a card works, or FLAGS have --use_gpu false: a CPU would take days.
require_card() {
  [ "$(value_of --use_gpu)" = false ] || PYTHONPATH="$ROOT/paddle${PYTHONPATH:+:$PYTHONPATH}" "$PYTHON" -c '
import sys
from dureader.devices.selection import choose_device
from dureader.errors import DuReaderError
try:
    choose_device(True)
except DuReaderError as error:
    sys.exit("error: " + str(error).replace("--use_gpu true", "no GPU works"))'
}

# Installs what is missing into .venv, with the extras that are named, and uses it from then on.
set_up() {
  PYTHON=${PYTHON:-} bash "$ROOT/scripts/install.sh" "$@"
  PYTHON=$VENV/bin/python
}

# Sets FILES to the data files of the split $2 (train, dev or test) in the folder $1.
find_split() {
  local file
  FILES=()
  for file in "$1/$2set"/*; do
    if [ -f "$file" ] && grep -qiE '\.(json|jsonl|ndjson|gz|bz2|xz|zip|parquet)$' <<<"${file##*/}"; then
      FILES+=("$file")
    elif [ -e "$file" ]; then
      echo "skipping $file: not a JSON, JSON Lines, gzip or zip file" >&2
    fi
  done
}

# Sets CARDS to the number of cards that CUDA_VISIBLE_DEVICES names; 1 if it names none.
count_cards() {
  local names
  IFS=, read -ra names <<<"${CUDA_VISIBLE_DEVICES:-}"
  # shellcheck disable=SC2034
  CARDS=$((${#names[@]} > 1 ? ${#names[@]} : 1))
}

# Unless CUDA_VISIBLE_DEVICES is set, names there all cards, or the most that divide a batch of $1.
use_all_cards() {
  [ -z "${CUDA_VISIBLE_DEVICES+set}" ] || return 0
  local all count
  all=$(nvidia-smi -L 2>/dev/null | grep -c '^GPU') || return 0
  count=$all
  while [ $(($1 % count)) != 0 ]; do count=$((count - 1)); done
  CUDA_VISIBLE_DEVICES=$(seq -s, 0 $((count - 1)))
  export CUDA_VISIBLE_DEVICES
  echo "using $count of $all cards, for a total batch of $1; CUDA_VISIBLE_DEVICES chooses others" >&2
}

# Sets BATCH, of at most $2, and ACCUMULATE, so that all cards together take $1 questions a step.
# A --batch_size among FLAGS replaces $2.
split_batch() {
  use_all_cards "$1"
  count_cards
  BATCH=$(value_of --batch_size) || BATCH=$2
  while [ $(($1 % (BATCH * CARDS))) != 0 ]; do
    BATCH=$((BATCH - 1))
    [ "$BATCH" -gt 0 ] || die "a total batch of $1 does not divide among $CARDS cards" 2
  done
  # shellcheck disable=SC2034
  ACCUMULATE=$(($1 / BATCH / CARDS))
}

# States that the work needs $2 MB in the folder $1, and stops if its disk has less.
require_disk() {
  local free
  mkdir -p "$1"
  free=$(df -Pk "$1" | awk 'NR == 2 { print int($4 / 1024) }')
  echo "this needs about $2 MB in $1, where $free MB are free" >&2
  [ "$free" -ge "$2" ] || die "the disk is too small; free some, or name another with DUREADER_DATA"
}

# Prints the figure $1 of the scores on standard input.
figure() {
  "$PYTHON" -c 'import json, sys; print("%.2f" % json.load(sys.stdin)[sys.argv[1]])' "$1"
}

# A step is a name and a command, and is noted in $out/done. Doing one makes the later ones due.
redo=""
# shellcheck disable=SC2154
step() {
  if [ -z "$redo" ] && [ "$(cat "$out/done/$1" 2>/dev/null)" = "${*:2}" ]; then
    echo "skipping $1: it is done" >&2
    return
  fi
  redo=1
  mkdir -p "$out/done"
  rm -f "$out/done/$1"
  "${@:2}"
  echo "${*:2}" >"$out/done/$1"
}

# A step that runs the mode $1 of run.sh, with those of the array `flags` that bear on it.
# shellcheck disable=SC2154
mode() {
  flags_for "$1" -- ${flags[@]+"${flags[@]}"}
  step "$1" bash "$ROOT/paddle/run.sh" "--$1" ${FLAGS[@]+"${FLAGS[@]}"} "${@:2}"
}
