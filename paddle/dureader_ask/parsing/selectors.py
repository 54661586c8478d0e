"""Finds the elements that a CSS selector matches, in time that grows as the page does."""

from collections import defaultdict
from typing import Any

import cssselect
import lxml.etree
from cssselect.parser import Class, CombinedSelector, Hash


class Selecting:
    """One XPath for a whole selector would search the page for each class, and for each sibling."""

    def __init__(self, root: Any) -> None:
        self.root, self.translator = root, cssselect.HTMLTranslator()
        self.named: dict[str, list[Any]] = defaultdict(list)  # by a class or an id
        for element in root.xpath("//*[@class or @id]"):
            for name in f"{element.get('class', '')} {element.get('id', '')}".split():
                self.named[name].append(element)
        self._found: dict[str, set[Any]] = {}

    def matching(self, selector: Any) -> set[Any]:
        key = selector.canonical()
        if key not in self._found:
            is_combined = isinstance(selector, CombinedSelector)
            self._found[key] = self._combined(selector) if is_combined else self._simple(selector)
        return self._found[key]

    def _simple(self, selector: Any) -> set[Any]:
        path, part = str(self.translator.xpath(selector)), selector
        while part is not None and not isinstance(part, Class | Hash):
            part = getattr(part, "selector", None)
        if part is None:
            return set(self.root.xpath(f"descendant-or-self::{path}"))
        name = part.id if isinstance(part, Hash) else part.class_name
        return set(filter(lxml.etree.XPath(f"self::{path}"), self.named.get(name, ())))

    def _combined(self, selector: Any) -> set[Any]:
        lefts, rights = self.matching(selector.selector), self.matching(selector.subselector)
        if selector.combinator == " " and len(rights) < 10 * len(lefts):
            return {element for element in rights if not lefts.isdisjoint(element.iterancestors())}
        reached: set[Any] = set()
        for left in lefts:
            following = left.itersiblings("*")
            others = {" ": left.iterdescendants(), ">": left, "~": following}
            for other in others.get(selector.combinator, [next(left.itersiblings("*"), None)]):
                if other in reached and selector.combinator == "~":
                    break
                reached.add(other)
        return reached & rights
