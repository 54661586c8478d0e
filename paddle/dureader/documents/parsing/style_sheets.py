"""Which elements of a page its own styles hide or strike out, on a wide screen."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import cssselect
import tinycss2

# Each property that matters, with its values that take the text away.
_EFFECTS = {
    "display": ("none",),
    "visibility": ("hidden", "collapse"),
    "opacity": ("0",),
    "text-decoration": ("line-through",),
    "text-decoration-line": ("line-through",),
}
_OWN_STYLE = (1 << 20, 0, 0)  # as a specificity


def hidden_and_struck(root: Any) -> tuple[set[Any], set[Any]]:
    winners: dict[tuple[Any, str], tuple[tuple, bool]] = {}
    for elements, specificity, declarations in _rules(root):
        for declaration in declarations:
            name, rank = declaration.lower_name, (declaration.important, specificity)
            applies = any(
                word in _EFFECTS[name]
                for word in tinycss2.serialize(declaration.value).lower().split()
            )
            for element in elements:
                if (element, name) not in winners or rank >= winners[element, name][0]:
                    winners[element, name] = rank, applies
    found = [key for key, (_, applies) in winners.items() if applies]
    struck = {element for element, name in found if name.startswith("text")}
    return {element for element, name in found if not name.startswith("text")}, struck


def _rules(root: Any) -> Iterator[tuple[list[Any], tuple[int, int, int], list[Any]]]:
    """In the order of the page."""
    yield root.xpath("//*[@hidden]"), (-1, 0, 0), _declarations("display: none")
    translator = cssselect.HTMLTranslator()
    names = set(" ".join(root.xpath("//@class | //@id")).split())
    for sheet in root.iter("style"):
        rules = tinycss2.parse_stylesheet(
            sheet.text or "", skip_comments=True, skip_whitespace=True
        )
        for rule in _on_screen(rules) if _is_for_a_screen(sheet.get("media", "")) else ():
            selectors = _that_may_match(rule.prelude, names)
            if not selectors or not (declarations := _declarations(rule.content)):
                continue
            try:
                for selector in cssselect.parse(",".join(selectors)):
                    if not selector.pseudo_element:
                        found = root.xpath(translator.selector_to_xpath(selector))
                        yield found, selector.specificity(), declarations
            except cssselect.SelectorError:  # a browser also skips a rule that it does not know
                continue
    for element in root.xpath("//*[@style]"):
        if any(name in element.get("style").lower() for name in _EFFECTS):
            yield [element], _OWN_STYLE, _declarations(element.get("style"))


def _that_may_match(tokens: list[Any], names: set[str]) -> list[str]:
    """Each selector costs a search, and most need a class or an id that the page lacks."""
    selectors = [
        list(part) for is_comma, part in groupby(tokens, lambda t: t == ",") if not is_comma
    ]
    return [
        tinycss2.serialize(selector)
        for selector in selectors
        if all(
            token.value in names
            for before, token in zip([None, *selector], selector, strict=False)
            if token.type == "hash" or (before == "." and token.type == "ident")
        )
    ]


def _on_screen(rules: list[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content:
            kind, media = rule.lower_at_keyword, tinycss2.serialize(rule.prelude)
            if kind == "layer" or (kind == "media" and _is_for_a_screen(media)):
                yield from _on_screen(tinycss2.parse_rule_list(rule.content))


def _is_for_a_screen(media: str) -> bool:
    queries = media.lower().split(",")
    return any(not any(word in query for word in ("print", "speech", "max-")) for query in queries)


def _declarations(source: Any) -> list[Any]:
    found = tinycss2.parse_declaration_list(source)
    return [
        entry for entry in found if entry.type == "declaration" and entry.lower_name in _EFFECTS
    ]
