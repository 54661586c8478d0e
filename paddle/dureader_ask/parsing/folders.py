"""Finds the files in a user's folders, and says why the others are skipped."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dureader_ask.parsing.formats import is_read, why_not_read
from dureader_ask.parsing.limits import MOST_BYTES, check_bytes
from dureader_ask.parsing.notes import HIDDEN

# What systems and programs leave in a folder. Nobody misses it.
_LITTER = re.compile(
    r"~\$.*|\.~.*|~.*\.tmp|\._.*|\.(?:git\w*|svn|hg|ds_store)|thumbs\.db|desktop\.ini|__macosx",
    re.IGNORECASE,
)


def find_files(paths: Sequence[str], follow_links: bool) -> dict[str, str]:
    """Each path, with the cause if it is skipped. A file that is named may have any suffix."""
    found: dict[str, str] = {}
    for path in paths:
        if os.path.isdir(path):
            for file, cause in _walk(Path(path), Path(path).resolve(), follow_links):
                found.setdefault(file, cause)
        else:
            found[os.path.normpath(path)] = ""
    return found


def read_bytes(source: str | int) -> bytes:
    """Of a path or a file descriptor."""
    with open(source, "rb", closefd=isinstance(source, str)) as file:
        check_bytes(size := os.fstat(file.fileno()).st_size)  # 0 for a pipe
        data = file.read((size or MOST_BYTES) + 1)
    check_bytes(len(data))
    return data


def _walk(folder: Path, root: Path, follow_links: bool) -> Iterator[tuple[str, str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield str(folder), str(error.strerror)
        return
    for entry in (entry for entry in entries if not _LITTER.fullmatch(entry.name)):
        path = folder / entry.name
        if _is_hidden(entry.name):
            yield str(path), HIDDEN
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(path, root, follow_links)
        elif not os.path.isfile(path):
            yield str(path), "not an ordinary file"
        elif entry.is_symlink() and (cause := _fault_of_link(path, root, follow_links)):
            yield str(path), cause
        else:
            yield str(path), "" if is_read(entry.name) else why_not_read(entry.name)


def _fault_of_link(link: Path, root: Path, follow_links: bool) -> str:
    target = link.resolve()
    if not follow_links and not target.is_relative_to(root):
        return "a link that leads out of the folder"
    shared = len(os.path.commonprefix([target.parts, root.parts]))  # the folder may be hidden too
    return "a link to a hidden file" if any(map(_is_hidden, target.parts[shared:])) else ""


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def labels_of(places: Sequence[Path]) -> dict[Path, Path]:
    """The shortest end of each path that tells it from the others. A lone one needs none."""
    labels = {}
    for place in set(places):
        ends = [Path(*place.parts[len(place.parts) - count :]) for count in range(len(place.parts))]
        others = [other.parts for other in places if other != place]
        own = (
            end
            for end in ends
            if not any(parts[len(parts) - len(end.parts) :] == end.parts for parts in others)
        )
        labels[place] = next(own, ends[-1])
    return labels
