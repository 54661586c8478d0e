#!/usr/bin/env bash
# Downloads Baidu's DuReader files into data/, or into $DUREADER_DATA. Run it again to go on.
#
#   bash data/download.sh [raw|preprocessed|demo|model|robust|checklist]...   (default: preprocessed)
#
# DUREADER_MIRROR replaces the addresses: each file is fetched as $DUREADER_MIRROR/ITS_NAME.
# DUREADER_CHECKSUMS replaces data/checksums.md5, which has the format of md5sum.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
help_if_asked "$@"
choose_python
data=${DUREADER_DATA:-$ROOT/data}
baidu=https://dataset-bj.cdn.bcebos.com
checksums=${DUREADER_CHECKSUMS:-$ROOT/data/checksums.md5}
[ -f "$checksums" ] || die "$checksums: no such file"
command -v curl >/dev/null || die "curl is needed"

# Fetches the address $1 as the file $2, which appears only when it is whole and checked.
fetch() {
  local name=${1##*/} url=$1 part=$2.part try=0 status
  if [ -f "$2" ]; then return; fi
  if [ -n "${DUREADER_MIRROR:-}" ]; then url=${DUREADER_MIRROR%/}/$name; fi
  mkdir -p "$(dirname "$2")"
  echo "downloading $url" >&2
  # Our own loop, because curl's --retry starts a cut download again from its beginning.
  until curl --fail --location --globoff --progress-bar --connect-timeout 30 --speed-time 60 \
    --retry 2 --continue-at - --output "$part" "$url"; do
    status=$? try=$((try + 1))
    if [ "$status" = 33 ]; then rm -f "$part"; fi # the server cannot resume
    if [ "$status" = 22 ] || [ "$try" -ge 6 ]; then
      die "cannot download $url (curl's code $status); run this again to go on, or set DUREADER_MIRROR"
    fi
    sleep "$try"
  done
  check "$part" "$name"
  mv "$part" "$2"
}

check() {
  local wanted found
  wanted=$(tr -d '\r*' <"$checksums" | awk -v name="$2" \
    '{ sub(/.*\//, "", $2) } $2 == name { print tolower(substr($1, length($1) - 31)); exit }')
  if [ -z "$wanted" ]; then
    echo "$checksums has no checksum for $2, so it is not checked" >&2
    return
  fi
  found=$({ md5sum 2>/dev/null || md5; } <"$1" | cut -c1-32)
  if [ "$found" != "$wanted" ]; then
    rm -f "$1"
    die "the MD5 checksum of $2 is $found, not $wanted; the download is deleted, so run this again"
  fi
}

# Fetches the archive $2, and makes its folder $3 the folder $1 of the data.
fetch_archive() {
  local archive=$data/${2##*/} partial=$data/.$1.partial was_there=""
  if [ -d "$data/$1" ]; then return; fi
  if [ -f "$archive" ]; then was_there=1; fi # perhaps the user's own copy, so it stays
  fetch "$2" "$archive"
  echo "unpacking $archive" >&2
  rm -rf "$partial"
  mkdir "$partial"
  if ! unpack "$archive" "$partial" 2>/dev/null || [ ! -d "$partial/$3" ]; then
    rm -rf "$partial"
    die "cannot unpack $3/ from $archive: the disk is full, or it is damaged and must be deleted"
  fi
  mv "$partial/$3" "$data/$1"
  rm -rf "$partial"
  [ -n "$was_there" ] || rm "$archive"
}

unpack() {
  case $1 in
  *.zip) "$PYTHON" -m zipfile --extract "$1" "$2" ;;
  *) tar -xzf "$1" --no-same-owner -C "$2" ;;
  esac
}

[ $# -gt 0 ] || set -- preprocessed
for what in "$@"; do
  [[ $what =~ ^(raw|preprocessed|demo|model|robust|checklist)$ ]] ||
    die "$what is none of raw, preprocessed, demo, model, robust and checklist" 2
done
for what in "$@"; do
  target=$data/$what
  case $what in
  demo)
    for split in train dev test; do
      file=demo/${split}set/search.$split.json
      fetch "https://raw.githubusercontent.com/baidu/DuReader/master/DuReader-2.0/data/$file" "$data/$file"
    done
    ;;
  model)
    target=$data/baidu-2019-mrc-paddle-baseline.tar
    fetch "https://nlpc-du.cdn.bcebos.com/reading/${target##*/}" "$target"
    ;;
  robust)
    echo "Baidu's terms allow DuReader-robust only for non-commercial research and teaching." >&2
    fetch_archive robust "$baidu/dureader_robust/data/dureader_robust-data.tar.gz" dureader_robust-data
    ;;
  checklist) fetch_archive checklist "$baidu/lic2021/dureader_checklist.dataset.tar.gz" dataset ;;
  *) fetch_archive "$what" "$baidu/dureader/dureader_$what.zip" "$what" ;;
  esac
  echo "$target is ready"
done
