"""A setting of a run or a paragraph: its own, or else that of its styles."""

from functools import cache
from typing import Any

from dureader_ask.parsing.office.trees import attribute, child, name_of, value_of

Settings = dict[str, Any]  # elements by their names, such as `vanish`


class Styles:
    def __init__(self, root: Any) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self.styles = {attribute(style, "styleId"): style for style in styles}
        self._of_style = cache(self._inherited)

    def of_paragraph(self, paragraph: Any) -> Settings:
        own = _settings(child(paragraph, "pPr"))
        return self._of_style(attribute(own.get("pStyle"), "val"), "pPr") | own

    def of_run(self, run: Any, paragraph: Settings) -> Settings:
        own = _settings(child(run, "rPr"))
        styles = (attribute(paragraph.get("pStyle"), "val"), attribute(own.get("rStyle"), "val"))
        return self._of_style(styles[0], "rPr") | self._of_style(styles[1], "rPr") | own

    def name(self, paragraph: Settings) -> str:
        return (value_of(self.styles.get(setting(paragraph, "pStyle")), "name") or "").lower()

    def may_shade(self, table: Any) -> bool:
        """Its style may give some of its cells a colour."""
        sources = child(table, "tblPr"), self.styles.get(value_of(table, "tblPr/tblStyle"))
        return any(own is not None and own.find(".//{*}shd") is not None for own in sources)

    def _inherited(self, name: str | None, kind: str) -> Settings:
        settings: Settings = {}
        for _ in range(20):  # styles may be based on each other in a circle
            if name is None or (style := self.styles.get(name)) is None:
                break
            settings = _settings(child(style, kind)) | settings
            name = value_of(style, "basedOn")
        return settings


def setting(settings: Settings, name: str) -> str | None:
    """Empty if it is there without a value."""
    return (attribute(settings[name], "val") or "") if name in settings else None


def _settings(properties: Any) -> Settings:
    settings = {name_of(element): element for element in (() if properties is None else properties)}
    return settings | _settings(settings["numPr"]) if "numPr" in settings else settings
