# shellcheck shell=bash
# Sourced by the other scripts: where the checkout is, and which Python runs it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=${DUREADER_VENV:-$ROOT/.venv}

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

# Makes .venv, and installs the project with the extras in $1. It does nothing twice.
set_up() {
  local active extras=${1:-} stamp site
  active=${PYTHON:-$(command -v python3 || command -v python)} || die "Python 3.10 or newer is needed"
  "$active" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || die "Python 3.10 or newer is needed"
  PYTHON=$VENV/bin/python
  [ -x "$VENV/bin/pip" ] || "$active" -m venv "$VENV"
  if ! has_module "$PYTHON" paddle && has_module "$active" paddle; then
    # The active environment has a Paddle, perhaps built for its card: .venv sees its packages.
    site=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    "$active" -I -c 'import importlib.util as u, pathlib; print(pathlib.Path(u.find_spec("paddle").origin).parents[1])' \
      >"$site/paddle-of-the-active-environment.pth"
  fi
  stamp=$VENV/installed-$({ cat "$ROOT/pyproject.toml" && echo "$extras $ROOT"; } | cksum | cut -d' ' -f1)
  if ! has_module "$PYTHON" paddle; then
    if nvidia-smi -L 2>/dev/null | grep -q GPU; then extras=gpu${extras:+,$extras}; else extras=cpu${extras:+,$extras}; fi
  elif [ -e "$stamp" ]; then
    return
  fi
  echo "installing into $VENV; the first time takes a few minutes" >&2
  "$PYTHON" -m pip install --quiet --editable "$ROOT${extras:+[$extras]}" >&2
  touch "$stamp"
}

# Sets FILES to the data files of the split $2 (train, dev or test) in the folder $1.
find_split() {
  local file
  FILES=()
  for file in "$1/$2set"/*.json{,l}{,.gz}; do
    if [ -f "$file" ]; then FILES+=("$file"); fi
  done
}

# Sets CARDS to the number of cards that CUDA_VISIBLE_DEVICES names; 1 if it names none.
count_cards() {
  local names
  IFS=, read -ra names <<<"${CUDA_VISIBLE_DEVICES:-}"
  # shellcheck disable=SC2034
  CARDS=$((${#names[@]} > 1 ? ${#names[@]} : 1))
}
