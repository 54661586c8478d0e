"""What a page's own styles do to its text, on a wide screen."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import cssselect
import tinycss2

_FAR_OUTSIDE = r"-(?:9{3,}|\d{5,})px|-\d{3,}r?em"  # a slide show moves its slides less far
# Each property that matters, with the values that have its effect.
_HIDING = {"display": "none", "visibility": "hidden|collapse", "opacity": r"0*\.?0+%?"}
_HIDING |= dict.fromkeys(("left", "top", "text-indent"), _FAR_OUTSIDE)
_STRIKING = dict.fromkeys(("text-decoration", "text-decoration-line"), "line-through")
_NUMBERING = dict.fromkeys(("list-style", "list-style-type"), r"(?:lower|upper|cjk|simp)-[\w-]+")
_EFFECTS = _HIDING | _STRIKING | _NUMBERING
_NAMED = re.compile(rf"(?<![\w-])(?:{'|'.join(_EFFECTS)})\s*:", re.IGNORECASE)
_OWN_STYLE = (1 << 20, 0, 0)  # as a specificity


class Looks(NamedTuple):
    """Elements, each with the value that gives it this look."""

    hidden: dict[Any, str]
    struck: dict[Any, str]
    numbered: dict[Any, str]


def looks_of(root: Any) -> Looks:
    winners: dict[tuple[Any, str], tuple[tuple, str]] = {}
    for elements, specificity, declarations in _rules(root):
        for declaration in declarations:
            name, rank = declaration.lower_name, (declaration.important, specificity)
            words = tinycss2.serialize(declaration.value).lower().split()
            value = next((word for word in words if re.fullmatch(_EFFECTS[name], word)), "")
            for element in elements:
                if (element, name) not in winners or rank >= winners[element, name][0]:
                    winners[element, name] = rank, value

    def having(names: dict[str, str]) -> dict[Any, str]:
        pairs = winners.items()
        return {element: value for (element, name), (_, value) in pairs if value and name in names}

    return Looks(having(_HIDING), having(_STRIKING), having(_NUMBERING))


def _rules(root: Any) -> Iterator[tuple[list[Any], tuple[int, int, int], list[Any]]]:
    """In the order of the page."""
    unshown = root.xpath("//*[@hidden] | //dialog[not(@open)]")
    yield unshown, (-1, 0, 0), _declarations("display: none")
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
        if _NAMED.search(element.get("style")):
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
