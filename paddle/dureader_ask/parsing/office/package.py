"""The container of Office's formats since 2007: a ZIP file whose parts name each other by ids."""

import io
import posixpath
import zipfile
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from dureader_ask.parsing.limits import check_bytes, check_cells
from dureader_ask.parsing.office.trees import parsed


class Part:
    def __init__(self, package: zipfile.ZipFile, name: str, known: dict[str, "Part"]) -> None:
        """`known` has the package's parts so far, so that each is parsed once."""
        self.package, self.name, self.known = package, name, known

    @property
    def data(self) -> bytes:
        return self.package.read(self.name)

    @cached_property
    def tree(self) -> Any:
        data = self.data
        check_cells(data.count(b"</w:tc>") + data.count(b"</a:tc>"))
        return parsed(data)

    def by_id(self, link: str) -> "Part":
        return self._links[link][1]

    def of_kind(self, kind: str) -> list["Part"]:
        """Such as its `styles`."""
        return [part for own, part in self._links.values() if own == kind]

    @cached_property
    def _links(self) -> dict[str, tuple[str, "Part"]]:
        folder, file = posixpath.split(self.name)
        names = {name.lower(): name for name in self.package.namelist()}  # case does not count
        listing = names.get(posixpath.join(folder, "_rels", f"{file}.rels").lower())
        links = {}
        for link in parsed(self.package.read(listing)) if listing else ():
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip(
                "/"
            )
            if name := names.get(target.lower()) or names.get(unquote(target).lower()):
                links[link.get("Id")] = (
                    link.get("Type").rpartition("/")[2],
                    self.known.setdefault(name, Part(self.package, name, self.known)),
                )
        return links


def main_part(data: bytes) -> Part:
    """The document, the workbook or the presentation."""
    package = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(sum(entry.file_size for entry in package.infolist()), "unpacks to")
    return Part(package, "", {}).of_kind("officeDocument")[0]
