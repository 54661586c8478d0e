"""Finds the text of a slide that is transparent, or is certain to have the colour of its ground."""

from typing import Any

from dureader_ask.parsing.office.package import Part
from dureader_ask.parsing.office.trees import attribute, child, name_of


class Colours:
    def __init__(self, parts: list[Part]) -> None:
        """Of a slide, its layout and its master."""
        themes = [theme.tree for theme in parts[-1].of_kind("theme")]
        self.scheme = child(themes[0], "themeElements/clrScheme") if themes else None
        maps = (
            child(p.tree, path)
            for p in parts
            for path in ("clrMapOvr/overrideClrMapping", "clrMap")
        )
        self.names = next((dict(found.items()) for found in maps if found is not None), {})
        grounds = (child(part.tree, "cSld/bg") for part in parts)
        ground = next((ground for ground in grounds if ground is not None), None)
        plain = (
            child(ground, "bgRef") if attribute(child(ground, "bgRef"), "idx") == "1001" else None
        )
        self.slide = self.of(child(ground, "bgPr/solidFill")) or self.of(plain)

    def of(self, fill: Any) -> str | None:
        """None where it is not known, as when it is made lighter."""
        if fill is None or not len(fill) or len(fill[0]):
            return None
        colour = fill[0]
        if name_of(colour) == "schemeClr":
            return self.of(child(self.scheme, self.names.get(colour.get("val"), colour.get("val"))))
        return str(colour.get("lastClr") or colour.get("val")).upper()

    def unseen_runs(self, shape: Any, is_alone: bool) -> list[Any]:
        """A shape `is_alone` if nothing else lies in its place."""
        is_clear = child(shape, "spPr/noFill") is not None
        ground = self.slide if is_clear and is_alone else self.of(child(shape, "spPr/solidFill"))
        return [
            run
            for run in shape.iterfind("{*}txBody/{*}p/{*}r")
            if self._is_unseen(child(run, "rPr"), ground)
        ]

    def _is_unseen(self, look: Any, ground: str | None) -> bool:
        if any(
            child(look, part) is not None for part in ("ln/solidFill", "highlight", "effectLst/*")
        ):
            return False
        fill = child(look, "solidFill")
        is_clear = (
            child(look, "noFill") is not None or attribute(child(fill, "*/alpha"), "val") == "0"
        )
        return is_clear or (ground is not None and self.of(fill) == ground)
