"""What a page's own styles do to its text, on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import cssselect
import tinycss2
import tinycss2.color3

from dureader_ask.parsing.selectors import Selecting

_FAR_OUTSIDE = r"-(?:9{3,}|\d{5,})px|-\d{3,}r?em"  # a slide show moves its slides less far
_ZERO = r"0*\.?0+(?:%|[a-z]+)?"
# Each property that matters, with the values that have its effect.
_HIDING = {"display": "none", "opacity": _ZERO, "transform": r"scale[xy]?\(0\)"}
_HIDING |= dict.fromkeys(("left", "top", "text-indent"), _FAR_OUTSIDE)
_SIZES = dict.fromkeys(("height", "max-height", "width", "max-width"), _ZERO)
_UNSEEN = {"visibility": "hidden|collapse", "font-size": _ZERO}  # a child may undo these
_STRIKING = dict.fromkeys(("text-decoration", "text-decoration-line"), "line-through")
_NUMBERING = dict.fromkeys(("list-style", "list-style-type"), r"(?:lower|upper|cjk|simp)-[\w-]+")
_EFFECTS = _HIDING | _SIZES | _UNSEEN | _STRIKING | _NUMBERING
# A white that lies over a picture, or has a shadow, is seen.
_GROUND = ("background", "background-color", "background-image", "position", "text-shadow")
_BESIDE = (
    "overflow",
    "padding-top",
    "padding-bottom",
    "animation",
    "animation-name",
    "color",
    *_GROUND,
)
_NAMED = re.compile(rf"(?<![\w-])(?:{'|'.join([*_EFFECTS, *_BESIDE])})\s*:", re.IGNORECASE)
_OWN_STYLE = (1 << 20, 0, 0)  # as a specificity
_WHITE = tinycss2.color3.parse_color("white")

Style = dict[str, str]  # from a property to its value


class Inherited(NamedTuple):
    unseen: frozenset[str] = frozenset()  # the properties that hide its text
    ink: Any = None  # None where a colour is not known
    ground: Any = _WHITE


class Looks:
    """It follows only what hides for certain."""

    def __init__(self, root: Any) -> None:
        self.styles, self.is_whole = _styles(root), not root.xpath("//link[@rel='stylesheet']")
        in_scripts = set(re.findall(r"[\w-]+", " ".join(root.xpath("//script/text()"))))
        self.moving = {e for e in root.xpath("//*[@id]") if e.get("id") in in_scripts}
        self.hidden, self.struck, self.numbered = set(), set(), {}
        for element, style in self.styles.items():
            if style.get("animation", style.get("animation-name", "none")) != "none":
                self.moving.add(element)
            is_cut = (
                style.get("overflow") == "hidden"
                and not {"padding-top", "padding-bottom"} & style.keys()
            )
            if element not in self.moving and _effect(
                style, _HIDING | _SIZES if is_cut else _HIDING
            ):
                self.hidden.add(element)
            if _effect(style, _STRIKING):
                self.struck.add(element)
            self.numbered[element] = _effect(style, _NUMBERING)
        self._inherited: dict[Any, Inherited] = {None: Inherited()}

    def hides_text_of(self, element: Any) -> bool:
        """Its own text, apart from its children's."""
        unknown = []
        while element not in self._inherited:
            unknown.append(element)
            element = element.getparent()
        state = self._inherited[element]
        for element in reversed(unknown):
            state = self._inherited[element] = self._passed_on(state, element)
        if state.unseen:
            return True
        return self.is_whole and state.ink is not None and state.ink == state.ground

    def _passed_on(self, state: Inherited, element: Any) -> Inherited:
        style = self.styles.get(element, {})
        unseen, ink, ground = state
        if not self.is_whole:  # a style sheet that was not saved may give it a size
            unseen -= {"font-size"}
        for name in _UNSEEN.keys() & style.keys():
            if re.fullmatch(_UNSEEN[name], style[name]):
                unseen |= {name}
            elif not re.fullmatch(r"inherit|[\d.]+(?:em|%)", style[name]):
                unseen -= {name}
        if "color" in style or element.tag == "a":
            ink = tinycss2.color3.parse_color(style.get("color", ""))
        for value in (style[name] for name in _GROUND if name in style):
            if value not in ("none", "transparent", "static", "relative"):
                ground = tinycss2.color3.parse_color(value)
        if "color" in style:  # transparent text may show a background through its shape
            unseen -= {"color"}
            unseen |= {"color"} if style["color"] == "transparent" and ground else set()
        return (
            Inherited(ground=ground) if element in self.moving else Inherited(unseen, ink, ground)
        )


def _effect(style: Style, effects: dict[str, str]) -> str:
    """The first word of a value that has one."""
    words = ((name, word) for name in style if name in effects for word in style[name].split())
    return next((word for name, word in words if re.fullmatch(effects[name], word)), "")


def _styles(root: Any) -> dict[Any, Style]:
    styles: dict[Any, Style] = defaultdict(dict)
    found = [
        (declaration.important, specificity, declaration, elements)
        for elements, specificity, declarations in _rules(root)
        for declaration in declarations
    ]
    for *_, declaration, elements in sorted(found, key=lambda rule: rule[:2]):
        value = tinycss2.serialize(declaration.value).lower().strip()
        for element in elements:
            styles[element][declaration.lower_name] = value
    return dict(styles)


def _rules(root: Any) -> Iterator[tuple[Iterable[Any], tuple[int, int, int], list[Any]]]:
    """In the order of the page."""
    unshown = [*root.xpath("//*[@hidden]"), *root.xpath("//dialog[not(@open)]")]
    yield unshown, (-1, 0, 0), _declarations("display: none")
    for attribute, name in (
        ("color", "color"),
        ("bgcolor", "background"),
        ("background", "background-image"),
    ):
        for element in root.xpath(f"//*[@{attribute}]"):
            yield [element], (-1, 0, 0), _declarations(f"{name}: {element.get(attribute)}")
    selecting = Selecting(root)
    for sheet in root.iter("style"):
        rules = tinycss2.parse_stylesheet(
            sheet.text or "", skip_comments=True, skip_whitespace=True
        )
        for rule in _on_screen(rules) if _is_for_a_screen(sheet.get("media", "")) else ():
            selectors = _that_may_match(rule.prelude, selecting.named)
            if not selectors or not (declarations := _declarations(rule.content)):
                continue
            try:
                for selector in cssselect.parse(",".join(selectors)):
                    if not selector.pseudo_element:
                        found = selecting.matching(selector.parsed_tree)
                        yield found, selector.specificity(), declarations
            except cssselect.SelectorError:  # a browser also skips a rule that it does not know
                continue
    for element in root.xpath("//*[@style]"):
        if _NAMED.search(element.get("style")):
            yield [element], _OWN_STYLE, _declarations(element.get("style"))


def _that_may_match(tokens: list[Any], names: Container[str]) -> list[str]:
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
        entry
        for entry in found
        if entry.type == "declaration" and _NAMED.match(f"{entry.lower_name}:")
    ]
