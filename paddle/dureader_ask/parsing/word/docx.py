"""The parts of a .docx file."""

from collections.abc import Callable, Iterator
from typing import Any

from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.office.package import Part
from dureader_ask.parsing.office.trees import attribute, child, is_on, shown, value_of
from dureader_ask.parsing.word.body import Body


def parse_docx(
    document: Part, notes: list[str], parse_chunk: Callable[[str, bytes], Iterator[Block]]
) -> Iterator[Block]:
    """`parse_chunk` reads a file that is embedded whole, by its name and its bytes."""

    def tree(kind: str) -> Any:
        return next((part.tree for part in document.of_kind(kind)), None)

    def related(link: str) -> bytes:
        return document.by_id(link).data

    def embedded(link: str) -> Iterator[Block]:
        return parse_chunk(document.by_id(link).name, related(link))

    body = Body(tree("styles"), tree("numbering"), notes, related, embedded)
    footnotes = [
        _referred_to(tree(f"{kind}s"), kind, document.tree) for kind in ("footnote", "endnote")
    ]
    margins = [document.by_id(link).tree for link in _margins(document.tree, tree("settings"))]
    return body.document(child(document.tree, "body"), footnotes, margins)


def _referred_to(notes: Any, kind: str, document: Any) -> list[Any]:
    """A note whose mark is deleted is not shown."""
    if notes is None:
        return []
    marks = document.iter(f"{{*}}{kind}Reference")
    kept = {
        attribute(mark, "id") for mark in marks if next(mark.iterancestors("{*}del"), None) is None
    }
    return [note for note in shown(notes, kind) if attribute(note, "id") in kept]


def _margins(document: Any, settings: Any) -> Iterator[str]:
    """A file keeps the headers for first and even pages, also where they are switched off."""
    for section in document.iter("{*}sectPr"):
        is_used = {
            "first": is_on(value_of(section, "titlePg")),
            "even": is_on(value_of(settings, "evenAndOddHeaders")),
        }
        for reference in shown(section, "headerReference", "footerReference"):
            if is_used.get(attribute(reference, "type") or "", True):
                yield attribute(reference, "id") or ""
