"""Office's XML by its local names, which are the same in all of its namespaces."""

from collections.abc import Iterator
from typing import Any

import lxml.etree

# Deleted in a revision; a drawing's copy for older programs; the sounds above characters.
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "rt"}


def parsed(data: bytes) -> Any:
    parser = lxml.etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return lxml.etree.fromstring(data, parser)


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def child(element: Any, path: str) -> Any:
    """By a path such as `numPr/ilvl`. None if either is absent."""
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def attribute(element: Any, name: str) -> str | None:
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return None


def value_of(element: Any, path: str) -> str | None:
    """The `val` of a descendant; empty if it is there without one."""
    found = child(element, path)
    return None if found is None else attribute(found, "val") or ""


def is_on(value: str | None) -> bool:
    """A switch that is there without a value is on."""
    return value not in (None, "0", "false", "off")


def shown(parent: Any, *names: str) -> Iterator[Any]:
    """The nearest descendants of these names, through links, controls and accepted changes."""
    for element in parent:
        name = name_of(element)
        if name in names:
            yield element
        elif name not in _NOT_SHOWN:
            yield from shown(element, *names)
