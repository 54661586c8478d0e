"""Markdown as blocks. The parser gives lines but no columns, so each text is found in its line."""

import re
from collections.abc import Container, Iterator

from lxml.html.defs import tags
from markdown_it import MarkdownIt
from markdown_it.token import Token

from dureader.errors import Unreadable
from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined, stripped, text_of
from dureader_ask.parsing.grid import Grid, GridCell, row_of
from dureader_ask.parsing.html import html_blocks
from dureader_ask.parsing.limits import MOST_CELLS, check_cells
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.plain import paragraphs
from dureader_ask.parsing.tables import table_blocks

_DEEPEST = 200  # the parser drops what lies deeper; a list takes two levels
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough").disable("text_join")
_INLINE.normalizeLink = lambda url: url  # type: ignore[method-assign]  # an address stays as typed
_MARKUP = re.compile(r"[`*_\[<&\\~]")
_SETTING = r"(?:[a-z_][\w.-]* *[:=].*)"
_FRONT_MATTER = re.compile(
    rf"(---|\+\+\+) *\n\s*{_SETTING}\n(?:(?:{_SETTING}|[ \t#\[].*|- .*|)\n){{0,200}}?\1 *(?:\n|\Z)"
)
_TITLE = re.compile(r"""^title *[:=] *["']?(.+?)["']? *$""", re.MULTILINE)
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_OPENING = re.compile(r"<([a-z]\w*)[^<>]*>")
_MAY_HIDE = re.compile(r"^<(?:s|del|strike)\b|\s(?:style|hidden|color)\b", re.IGNORECASE)
_HTML_TAGS = tags | {"details", "summary", "picture", "main"}
_STRUCTURE = {
    *"blockquote center dd details div dl dt li ol p table tbody td th thead tr ul".split()
}
_CONTAINER = re.compile(r":::+ *\w*|\{%[^%]*%\}")  # of VuePress and Hexo
# CommonMark leaves the stars of `**期限：**十五天`, since no space follows them.
_STRAY_BOLD = re.compile(r"(?<![A-Za-z0-9/*])\*\*(?![/*])|(?<![/*])\*\*(?![A-Za-z0-9/*])")
_LINES_AT_ONCE = 2000  # the parser holds many objects for each


def parse_markdown(text: str, notes: list[str]) -> Iterator[Block]:
    first = 0
    if text.count("|") > MOST_CELLS // 2:
        check_cells(sum(row.strip(" |").count("|") + 1 for row in text.split("\n") if "|" in row))
    if front := _FRONT_MATTER.match(text):
        first = front[0].count("\n") + (not front[0].endswith("\n"))
        if title := _TITLE.search(front[0]):
            line = text.count("\n", 0, title.start())
            yield Block("heading", cleaned(title[1], line, title.start(1) - title.start()))
    yield from _Parser(text.split("\n"), notes).blocks(first)


class _Parser:
    def __init__(self, lines: list[str], notes: list[str]) -> None:
        self.lines, self.notes = lines, notes
        self.line = self.column = 0  # how far the source has been matched
        self.html_end = 0  # the line after the HTML that was read last
        self.links: dict[str, object] = {}

    def blocks(self, first: int) -> Iterator[Block]:
        size = _LINES_AT_ONCE
        while first < len(self.lines):
            tokens = _BLOCKS.parse("\n".join(self.lines[first : first + size]), self.links)
            if any(token.level >= _DEEPEST - 1 for token in tokens):
                raise Unreadable(f"its lists or quotes are nested {_DEEPEST // 2} levels deep")
            following = first + size
            if following < len(self.lines) and tokens:  # the last block may go on
                last = max(n for n, token in enumerate(tokens) if token.level == 0 and token.map)
                following, tokens = first + _first_line(tokens[last]), tokens[:last]
            yield from self._of_tokens(tokens, first)
            size = size * 4 if following == first else _LINES_AT_ONCE
            first = following

    def _of_tokens(self, tokens: list[Token], first: int) -> Iterator[Block]:
        grid: Grid = []
        cells: list[GridCell] = []
        depth, number = 0, ""
        for n, token in enumerate(tokens):
            if token.map and first + _first_line(token) != self.line:
                self.line, self.column = first + _first_line(token), 0
            if token.type == "list_item_open":
                depth, number = depth + 1, token.info and f"{token.info}{token.markup} "
            elif token.type == "list_item_close":
                depth -= 1
            elif token.map and self.line < self.html_end:
                continue
            elif token.type in ("fence", "code_block"):
                self.line += token.type == "fence"
                yield Block("code", self._code(token.content))
            elif token.type == "html_block":
                yield from self._html(token.content)
            elif token.type == "tr_close":
                grid.append(row_of(cells))
                cells = []
            elif token.type == "table_close":
                yield from table_blocks(grid)
                grid = []
            elif token.type == "inline":
                lines, parent = self._inline(token.content), tokens[n - 1]
                if parent.tag in ("th", "td"):
                    cells.append(GridCell(joined(lines), is_marked=parent.tag == "th"))
                elif parent.type == "heading_open" and len(lines) == 1:
                    yield Block("heading", lines[0], int(parent.tag[1]))
                elif depth:
                    yield Block("item", [Piece(number), *_unwrapped(lines)])
                    number = ""
                else:
                    yield from paragraphs(lines, always_wrapped=True)

    def _inline(self, source: str) -> list[list[Piece]]:
        """The prose of each line."""
        lines: list[list[Piece]] = [[]]
        tokens = _inline_tokens(source, self.links)
        has_stray_bold = sum(t.content.count("**") for t in tokens if t.type == "text") > 1
        addresses: list[str] = []
        literal: list[bool] = []  # of each open `*` or `~~`: whether it is a character of the text
        struck, unseen = 0, list[str]()
        for token, following in zip(tokens, [*tokens[1:], None], strict=True):
            pieces: list[Piece] = []
            if token.type == "text" and has_stray_bold:
                pieces = [p for part in _STRAY_BOLD.split(token.content) for p in self._found(part)]
            elif token.type in ("text", "text_special", "code_inline"):
                pieces = self._found(token.content)
            elif token.type in ("softbreak", "hardbreak"):
                self.line, self.column = self.line + 1, 0
                lines.append([])
            elif token.type in ("em_open", "strong_open", "s_open"):
                literal.append(_is_a_sign(token, text_of(lines[-1]), following))
                pieces = self._found(token.markup) if literal[-1] else []
                struck += token.type == "s_open" and not literal[-1]
            elif token.type in ("em_close", "strong_close", "s_close"):
                struck -= token.type == "s_close" and not literal[-1]
                pieces = self._found(token.markup) if literal.pop() else []
            elif token.type == "html_inline":
                pieces = self._tag(token.content, source)
                self._track(token.content, source, unseen)
            elif token.type == "link_open":
                addresses.append("" if token.markup == "autolink" else str(token.attrs["href"]))
            elif token.type == "link_close":
                pieces = self._address(addresses.pop(), text_of(lines[-1]))
            elif token.type == "image":
                self._found(str(token.attrs["src"]))
                self.notes.append(PICTURES)
            lines[-1] += [] if struck or unseen else pieces
        return [[] if _CONTAINER.fullmatch(text_of(line)) else stripped(line) for line in lines]

    def _tag(self, tag: str, source: str) -> list[Piece]:
        pieces, name = self._found(tag), _TAG.match(tag)
        if name and not _is_markup(name, source):
            return pieces
        if name and not name[1] and name[2].lower() in ("br", "sup"):
            return [Piece(" " if name[2].lower() == "br" else "^")]
        return []

    def _track(self, tag: str, source: str, unseen: list[str]) -> None:
        """`unseen` has the open tags, from the first that hides its text or strikes it out."""
        if not (name := _TAG.match(tag)):
            return
        if name[1] and name[2] in unseen:
            while unseen.pop() != name[2]:
                pass
        elif not name[1] and f"</{name[2]}>" in source and (unseen or self._takes_text_away(tag)):
            unseen.append(name[2])

    def _takes_text_away(self, tag: str) -> bool:
        shown = html_blocks(f"{tag}字", lambda text: [Piece(text)], self.notes)
        return bool(_MAY_HIDE.search(tag)) and not any(shown)

    def _address(self, address: str, text: str) -> list[Piece]:
        pieces = self._found(address)
        if not address or address.startswith("#") or text.endswith(address):
            return []
        return [Piece("（"), *pieces, Piece("）")]

    def _code(self, source: str) -> list[Piece]:
        pieces: list[Piece] = []
        for text in source.rstrip().split("\n"):
            pieces += [Piece("\n")] * bool(pieces) + self._found(text.rstrip())
            self.line, self.column = self.line + 1, 0
        return pieces

    def _html(self, source: str) -> Iterator[Block]:
        """A table, and what is hidden, go on to their closing tags, though an empty line would
        end a block of HTML."""
        self.html_end = self.line + source.rstrip("\n").count("\n") + 1
        unclosed = {name for name in set(_OPENING.findall(source)) if _depth(name, source) > 0}
        opened = (tag for tag in _OPENING.finditer(source) if tag[1] in unclosed)
        if tag := next((t for t in opened if t[1] == "table" or self._takes_text_away(t[0])), None):
            depth = _depth(tag[1], source)
            for last in range(self.html_end, len(self.lines)):
                if (depth := depth + _depth(tag[1], self.lines[last])) <= 0 or (
                    tag[1] == "div" and last + 1 == len(self.lines)
                ):
                    source += "\n".join(["", *self.lines[self.html_end : last + 1]])
                    self.html_end = last + 1
                    break
        escaped = _TAG.sub(
            lambda t: t[0] if _is_markup(t, source, _STRUCTURE) else f"&lt;{t[0][1:]}", source
        )
        return html_blocks(escaped, self._found_in_html, self.notes)

    def _found_in_html(self, text: str) -> list[Piece]:
        for line in range(self.line, min(self.line + 50, self.html_end)):
            if self.lines[line].find(text, self.column if line == self.line else 0) >= 0:
                self.line, self.column = line, self.column if line == self.line else 0
                break
        return self._found(text)

    def _found(self, text: str) -> list[Piece]:
        if not text:
            return []
        source = self.lines[self.line] if self.line < len(self.lines) else ""
        column = source.find(text, self.column)
        if column < 0:  # an entity, or code that spans lines
            return cleaned(text, self.line, self.column)
        self.column = column + len(text)
        return cleaned(text, self.line, column)


def _inline_tokens(source: str, links: dict[str, object]) -> list[Token]:
    if _MARKUP.search(source):
        return _INLINE.parseInline(source, links)[0].children or []
    tokens = []  # most paragraphs have no markup, and the parser is slow
    for line in source.split("\n"):
        tokens += [Token("softbreak", "", 0), Token("text", "", 0, content=line.strip())]
    return tokens[1:]


def _depth(name: str, source: str) -> int:
    return len(re.findall(rf"<{name}\b", source)) - source.count(f"</{name}>")


def _is_markup(tag: re.Match[str], source: str, unclosed: Container[str] = ()) -> bool:
    """The writer of `<user>`, `List<Object>` or a lone `<label>` meant it to be seen."""
    name, rest = tag[2].lower(), tag.string[tag.end() :]
    is_bare = not tag[1] and rest.startswith(">") and name not in ("br", "hr", "wbr")
    return name in _HTML_TAGS and (
        not is_bare or name in unclosed or f"</{name}>" in source.lower()
    )


def _is_a_sign(opening: Token, before: str, following: Token | None) -> bool:
    """The stars of 30*20*10 and 长*宽*高 multiply, and the tildes of 1~~3 give a range."""
    inside = following.content if following else ""
    if opening.markup[0] == "_" or not before[-1:].isalnum():
        return False
    if len(opening.markup) == 2:
        return before[-1].isdigit() and inside[:1].isdigit()
    return before[-1].isascii() or inside[:1].isdigit() or len(inside) == 1


def _first_line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _unwrapped(lines: list[list[Piece]]) -> list[Piece]:
    if len(lines) == 1:
        return lines[0]
    return joined(block.pieces for block in paragraphs(lines, always_wrapped=True))
