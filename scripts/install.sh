#!/usr/bin/env bash
# Makes .venv (or $DUREADER_VENV), with this project and the Paddle that suits the machine. For an
# NVIDIA card it needs only the driver. It does nothing twice.
#
#   bash scripts/install.sh [--dry_run] [--reinstall] [EXTRA...]      such as: pretrained dev
#
# --dry_run    prints the pip commands, the first choice of Paddle first, and uses no network
# --reinstall  chooses Paddle anew; otherwise one in .venv or in the active environment is kept
#
# PYTHON names the Python to start from, and DUREADER_PADDLE_INDEX a mirror of Paddle's own index.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"

dry_run="" reinstall="" extras=""
for word in "$@"; do
  case $word in
  --dry_run | --dry-run) dry_run=1 ;;
  --reinstall) reinstall=1 ;;
  -*) die "$word is no option; see --help" 2 ;;
  *)
    grep -q "^$word = \[" "$ROOT/pyproject.toml" && [[ ! $word =~ ^(cpu|gpu|dependencies)$ ]] ||
      die "$word is no extra that this script installs; see --help" 2
    extras=${extras:+$extras,}$word
    ;;
  esac
done
project=$ROOT${extras:+[$extras]}

active=${PYTHON:-$(command -v python3 || command -v python)} || die "Python 3.10 to 3.13 is needed"
python=$VENV/bin/python
if [ -x "$python" ]; then base=$python; else base=$active; fi
version=$("$base" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
[[ $version =~ ^3\.1[0-3]$ ]] ||
  die "$base is Python $version, and Paddle needs 3.10 to 3.13; name one with PYTHON=python3.11"

builds() { "$base" -I "$ROOT/paddle/dureader/devices/cards.py"; }
pip() { "$python" -m pip "$@" >&2 </dev/null; }
site_packages() { "$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

if [ -n "$dry_run" ]; then
  lead="first choice:"
  builds | while IFS=$'\t' read -r description arguments; do
    echo "$lead $description" >&2
    arguments=${arguments//numpy<2/\"numpy<2\"}
    echo "pip install ${arguments//$'\t'/ "&&" pip install }"
    lead="where that cannot be reached:"
  done
  echo "then the project:" >&2
  printf 'pip install --editable %q\n' "$project"
  exit
fi

# Paddle 2.6.2 opens NVIDIA's libraries by names without a version, and searches its own folder.
link_nvidia_libraries() {
  local library name site
  site=$(site_packages)
  for library in "$site"/nvidia/{cudnn,cublas,curand,nccl,cuda_nvrtc}/lib/lib*.so.*; do
    name=${library##*/}
    for name in "$name" "${name%%.so.*}.so"; do
      if [ -e "$library" ] && [ ! -e "$site/paddle/libs/$name" ]; then
        ln -sf "../../${library#"$site"/}" "$site/paddle/libs/$name"
      fi
    done
  done
}

install_paddle() {
  local description arguments further words
  while IFS=$'\t' read -r description arguments further; do
    echo "installing $description" >&2
    read -ra words <<<"$arguments"
    words=(--quiet --retries 2 "${words[@]}")
    if has_module "$python" paddle; then
      # The builds own the same folder. The old one goes only once the new one can be had.
      if ! pip install --dry-run --ignore-installed "${words[@]}"; then
        echo "that build cannot be reached" >&2
        continue
      fi
      pip uninstall --quiet --yes paddlepaddle paddlepaddle-gpu
    fi
    # shellcheck disable=SC2086
    if pip install "${words[@]}" && { [ -z "$further" ] || pip install --quiet $further; }; then
      rm -f "$borrowed"
      return
    fi
    echo "that build cannot be reached or installed; pip says why above" >&2
  done < <(builds)
  die "no build of Paddle could be installed"
}

[ -x "$VENV/bin/pip" ] || "$active" -m venv "$VENV"
borrowed=$(site_packages)/paddle-of-the-active-environment.pth
if [ -z "$reinstall" ] && ! has_module "$python" paddle && has_module "$active" paddle; then
  echo "using the Paddle of the active environment; --reinstall chooses another" >&2
  "$active" -I -c 'import importlib.util as u, pathlib; print(pathlib.Path(u.find_spec("paddle").origin).parents[1])' \
    >"$borrowed"
fi
if [ -n "$reinstall" ] || ! has_module "$python" paddle; then install_paddle; fi
if compgen -G "$(site_packages)/paddlepaddle_gpu-2.6.2*" >/dev/null; then link_nvidia_libraries; fi

stamp=$VENV/installed-$({ cat "$ROOT/pyproject.toml" && echo "$project"; } | cksum | cut -d' ' -f1)
if [ ! -e "$stamp" ]; then
  echo "installing dureader into $VENV" >&2
  pip install --quiet --editable "$project" setuptools # Paddle imports it, and does not ask for it
  touch "$stamp"
fi
